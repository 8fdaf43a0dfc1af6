//! A workload that loads its settings once, at start-up.

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let loaded = bootc_config_loader::Loader::new().flags(std::env::args().skip(1)).load().await?;
    println!("polling every {:?}", loaded.daemon.bootc_poll_interval);
    Ok(())
}
