//! An HTTP peer that sends without end gets an error, from the proxy and from the fake model.

use serde_json::{Value, json};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use tempfile::tempdir;

const SESSIM: &str = env!("CARGO_BIN_EXE_sessim");

fn flood(stream: &mut TcpStream, bytes: usize) -> io::Result<()> {
    let piece = vec![b'x'; 1 << 20];
    (0..bytes)
        .step_by(piece.len())
        .try_for_each(|sent| stream.write_all(&piece[..piece.len().min(bytes - sent)]))
}

/// Plays OpenCode, but for one request, whose answer is a line of `size` bytes.
fn serve(mut stream: TcpStream, flooded: &str, size: usize) -> io::Result<()> {
    let head: Vec<_> =
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    stream.write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n")?;
    if head[0].starts_with(flooded) {
        flood(&mut stream, size)?;
        stream.write_all(b"\n\n")?;
    } else if head[0].starts_with("GET /event") {
        stream.write_all(b"data: {}\n\n")?;
    }
    stream.shutdown(std::net::Shutdown::Write)?;
    io::copy(&mut stream, &mut io::sink()).map(drop)
}

#[test]
fn the_proxy_gives_up_on_an_event_or_an_answer_past_its_limit() {
    for (flooded, limit, complaint) in [
        ("GET /event", 64 << 20, "an event is over 67108864 bytes"),
        ("POST /session", 256 << 20, "POST /session failed: length limit exceeded"),
    ] {
        let (folder, listener) = (tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
        let banner = format!("opencode server listening on http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            listener.incoming().take(3).for_each(|stream| drop(serve(stream.unwrap(), flooded, limit + 1)));
        });
        let command = ["sh", "-c", &format!("echo {banner}; exec sleep 600")];
        let settings = json!({ "proxy": { "command": command, "call_timeout": "10m" } });
        std::fs::write(folder.path().join("settings.json"), settings.to_string()).unwrap();
        let mut proxy = Command::new(SESSIM);
        proxy.args(["proxy", "--dir", "d"]).current_dir(&folder).env("SESSIM_SETTINGS", "settings.json");
        let mut proxy = proxy.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        for (id, method) in ["initialize", "thread/start"].into_iter().enumerate() {
            let request = json!({ "id": id, "method": method, "params": {} });
            writeln!(proxy.stdin.as_mut().unwrap(), "{request}").unwrap();
        }
        let reply = BufReader::new(proxy.stdout.as_mut().unwrap()).lines().nth(1).unwrap().unwrap();
        proxy.wait().unwrap();
        assert!(reply.contains(complaint), "{reply}");
    }
}

#[test]
fn the_fake_model_refuses_a_request_past_its_limits() {
    let mut model = Command::new(SESSIM).args(["fake", "model"]).stdout(Stdio::piped()).spawn().unwrap();
    let announced = BufReader::new(model.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let url = serde_json::from_str::<Value>(&announced).unwrap()["url"].take();
    let status = |commas: usize, filler: usize| -> io::Result<String> {
        let mut stream = TcpStream::connect(url.as_str().unwrap().trim_start_matches("http://"))?;
        let length = commas + filler;
        write!(stream, "POST /nowhere HTTP/1.1\r\ncontent-length: {length}\r\n\r\n{}", ",".repeat(commas))?;
        flood(&mut stream, filler)?;
        io::read_to_string(stream.take("HTTP/1.1 200".len() as u64))
    };
    let statuses = [status(500_000, 0), status(500_001, 0), status(0, (128 << 20) + 1)];
    model.kill().unwrap();
    model.wait().unwrap();
    assert_eq!(statuses.map(Result::unwrap), ["HTTP/1.1 404", "HTTP/1.1 413", "HTTP/1.1 413"]);
}
