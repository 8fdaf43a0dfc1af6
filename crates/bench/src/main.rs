//! Prints each speed goal as a ratio from interleaved runs. A missed goal is reported, not failed.

mod admission;
mod native;
mod policy;
mod repository;
mod sizes;

use std::time::{Duration, Instant};

/// The median time of each contender. They take turns in a shifting order, so that drift and
/// caches favour none.
fn race(rounds: usize, contenders: usize, mut run: impl FnMut(usize)) -> Vec<Duration> {
    let mut times = vec![Vec::new(); contenders];
    let warm_up = rounds.div_ceil(10);
    for round in 0..warm_up + rounds {
        for turn in 0..contenders {
            let (contender, started) = ((round + turn) % contenders, Instant::now());
            run(contender);
            times[contender].push(started.elapsed());
        }
    }
    let median = |mut times: Vec<Duration>| *times[warm_up..].select_nth_unstable(rounds / 2).1;
    times.into_iter().map(median).collect()
}

fn row(work: &str, result: &str, goal: &str, met: bool) {
    println!("| {work} | {result} | {goal} | {} |", if met { "met" } else { "MISSED" });
}

fn ratio(work: &str, ours: Duration, theirs: Duration, goal: Option<f64>) {
    let ratio = ours.div_duration_f64(theirs);
    let result = format!("{ratio:.3} ({ours:.2?} / {theirs:.2?})");
    match goal {
        Some(goal) => row(work, &result, &format!("at most {goal:.2}"), ratio <= goal),
        None => println!("| {work} | {result} | | |"),
    }
}

fn main() {
    println!("| Work | Result | Goal | |\n|---|---|---|---|");
    // With arguments, only those parts run.
    let wanted: Vec<_> = std::env::args().skip(1).collect();
    for (name, part) in [
        ("sizes", sizes::run as fn()),
        ("policy", policy::run),
        ("admission", admission::run),
        ("native", native::run),
        ("repository", repository::run),
    ] {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            part();
        }
    }
}
