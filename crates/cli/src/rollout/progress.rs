//! A bar on a terminal, and plain lines in a log.

use std::io::IsTerminal;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::print::log;

pub struct Progress {
    title: String,
    bar: Option<ProgressBar>,
    shown: Option<(usize, usize)>,
}

impl Progress {
    pub fn new(title: String) -> Self {
        let bar = std::io::stderr().is_terminal().then(|| {
            let style =
                ProgressStyle::with_template("{msg} [{wide_bar}] {human_pos}/{human_len} pods")
                    .expect("the template is valid");
            ProgressBar::new(0)
                .with_style(style.progress_chars("=> "))
                .with_message(title.clone())
                .with_finish(ProgressFinish::AndClear)
        });
        Self { title, bar, shown: None }
    }

    pub fn show(&mut self, done: usize, total: usize) {
        if let Some(bar) = &self.bar {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        } else if self.shown.replace((done, total)) != Some((done, total)) {
            log(&format!("{}: {done} of {total} pods show the new values\n", self.title));
        }
    }
}
