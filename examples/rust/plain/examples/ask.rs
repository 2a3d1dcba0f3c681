//! Runs one prompt, which is what the checks of hosts need.

#[tokio::main(flavor = "current_thread")]
async fn main() -> std::io::Result<()> {
    let prompt = std::env::args().nth(1).unwrap_or_default();
    println!("{}", codex_client::Client::start().await?.ask(&prompt).await?);
    Ok(())
}
