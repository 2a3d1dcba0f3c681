use tokio::io::{AsyncReadExt, AsyncWriteExt};
use turmoil::net::{TcpListener, TcpStream};

fn simulation<'a>() -> turmoil::Sim<'a> {
    let mut sim = turmoil::Builder::new().rng_seed(1).build();
    sim.host("opencode", || async {
        let listener = TcpListener::bind(("0.0.0.0", 4096)).await?;
        let accept = async || Ok(listener.accept().await?.0);
        Ok(sessim_world::sim::mount(sessim_fakes::opencode::main, &["serve"], accept).await?)
    });
    sim
}

async fn call(method: &str, path: &str, body: &str) -> std::io::Result<String> {
    let mut stream = TcpStream::connect(("opencode", 4096)).await?;
    let headers = format!("host: opencode\r\nconnection: close\r\ncontent-length: {}", body.len());
    stream.write_all(format!("{method} {path} HTTP/1.1\r\n{headers}\r\n\r\n{body}").as_bytes()).await?;
    let mut response = String::new();
    stream.read_to_string(&mut response).await?;
    Ok(response)
}

#[test]
fn a_client_talks_to_the_fake_and_turmoil_can_crash_it() -> turmoil::Result {
    let mut sim = simulation();
    sim.client("before", async {
        assert!(call("POST", "/session", r#"{"title":"mounted"}"#).await?.starts_with("HTTP/1.1 200"));
        assert!(call("GET", "/session", "").await?.contains("mounted"));
        Ok(())
    });
    sim.run()?;

    sim.bounce("opencode");
    sim.client("after", async {
        // Its disk goes with it.
        assert!(call("GET", "/session", "").await?.ends_with("[]"));
        Ok(())
    });
    sim.run()
}
