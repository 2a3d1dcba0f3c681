//! The stand-ins for OpenCode 1 and 2, as a host sees them. Each expectation was seen on the real program.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{list, text};

const SESSIM: &str = env!("CARGO_BIN_EXE_sessim");
/// `opencode:secret`
const SIGNED: &str = "authorization: Basic b3BlbmNvZGU6c2VjcmV0\r\n";

struct Home(TempDir);

impl Home {
    fn new(script: &str, settings: Value) -> Self {
        let home = Self(TempDir::new().unwrap());
        home.write("script.yaml", script);
        home.write("opencode.jsonc", &format!("\u{feff}// As people save it.\r\n{settings:#}"));
        let mut install = Command::new(SESSIM);
        install.current_dir(&home.0).args(["fake", "install", "bin", "--script", "script.yaml"]);
        assert!(install.output().unwrap().status.success());
        home
    }

    fn write(&self, path: &str, content: &str) {
        let path = self.0.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = Command::new(self.0.path().join("bin").join(words.next().unwrap()));
        command.args(words).env_clear().env("HOME", self.0.path()).current_dir(&self.0);
        command
    }

    /// Requires this exit status, and gives stdout and then stderr.
    #[track_caller]
    fn run(&self, line: &str, expected: i32) -> String {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        let said = String::from_utf8([stdout, stderr].concat()).unwrap();
        assert_eq!(status.code(), Some(expected), "{line}: {said}");
        said
    }

    fn serve(self) -> Server {
        let mut serve = self.command("opencode serve --port 0");
        serve.env("OPENCODE_SERVER_PASSWORD", "secret").stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = serve.spawn().unwrap();
        let banner = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Server { address: banner.split("http://").nth(1).unwrap().to_owned(), child, home: self }
    }
}

struct Server {
    address: String,
    child: Child,
    home: Home,
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

impl Server {
    /// In HTTP/1.0, whose answers are not chunked.
    fn send(&self, call: &str, headers: &str, body: &Value) -> TcpStream {
        let (mut stream, body) = (TcpStream::connect(&self.address).unwrap(), body.to_string());
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let head = format!("host: x\r\nconnection: close\r\ncontent-length: {}\r\n{headers}", body.len());
        write!(stream, "{call} HTTP/1.0\r\n{head}\r\n{body}").unwrap();
        stream
    }

    /// The whole response, with its head.
    fn raw(&self, call: &str, headers: &str, body: &Value) -> String {
        let mut response = String::new();
        self.send(call, headers, body).read_to_string(&mut response).unwrap();
        response
    }

    #[track_caller]
    fn call(&self, call: &str, body: Value, status: u16) -> Value {
        let response = self.raw(call, SIGNED, &body);
        assert!(response.starts_with(&format!("HTTP/1.0 {status}")), "{call}: {response}");
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap_or_default()
    }

    fn get(&self, path: &str) -> Value {
        self.call(&format!("GET {path}"), json!({}), 200)
    }

    fn listen(&self, path: &str) -> Events {
        let mut events = Events(BufReader::new(self.send(&format!("GET {path}"), SIGNED, &json!({}))));
        events.until("server.connected");
        events
    }

    /// The path of a new session.
    fn session(&self) -> String {
        format!("/session/{}", text(&self.call("POST /session", json!({}), 200)["id"]))
    }

    fn prompt(&self, session: &str, words: &str) -> Value {
        self.call(&format!("POST {session}/message"), saying(words), 200)
    }
}

struct Events(BufReader<TcpStream>);

impl Events {
    /// The events up to and with the first that holds `words`.
    fn until(&mut self, words: &str) -> Vec<Value> {
        let mut events = Vec::new();
        for line in (&mut self.0).lines().map(Result::unwrap) {
            events
                .extend(line.strip_prefix("data: ").map(|data| serde_json::from_str::<Value>(data).unwrap()));
            if line.starts_with("data: ") && line.contains(words) {
                return events;
            }
        }
        panic!("no {words} in {events:?}")
    }

    /// The subject of the next event that holds `words`, in either version.
    fn next(&mut self, words: &str) -> Value {
        let event = self.until(words).pop().unwrap();
        event.get("data").unwrap_or(&event["properties"]).clone()
    }
}

fn saying(words: &str) -> Value {
    json!({ "parts": [{ "type": "text", "text": words }] })
}

fn said(message: &Value) -> String {
    list(&message["parts"])
        .iter()
        .filter(|part| part["type"] == "text")
        .map(|part| text(&part["text"]))
        .collect()
}

#[test]
fn command_lines_are_read_as_the_real_program_reads_them() {
    let home = Home::new("otherwise: echo", json!({}));
    for (line, status, words) in [
        ("opencode", 1, "does not implement OpenCode's terminal interface"),
        ("opencode --port 4096", 1, "does not implement OpenCode's terminal interface"),
        ("opencode stats", 1, "does not implement `opencode stats`"),
        ("opencode --help", 0, "serve"),
        ("opencode serve --nope", 1, "nope"),
        ("opencode run --format xml hi", 1, "xml"),
        ("opencode run", 1, "You must provide a message"),
        ("opencode run --fork hi", 1, "--fork requires --continue or --session"),
        ("opencode run -s ses_x hi", 1, "Session not found"),
        ("opencode run hi -f absent.md", 1, "File not found: absent.md"),
        ("opencode run --agent nobody hi", 0, "agent \"nobody\" not found"),
        ("opencode --log-level DEBUG run --title Mine one two", 0, "one two\n"),
        ("opencode session list --format json -n 1", 0, "\"title\": \"Mine\""),
        ("opencode models nobody", 1, "Provider not found: nobody"),
        ("opencode2 --version", 0, "opencode v2.2.5"),
        ("opencode2 serve --nope", 1, "--nope"),
        ("opencode2 run --format json hi", 0, "\"text\":\"hi\""),
        ("opencode2 run -m no/such hi", 1, "Model unavailable: no/such"),
    ] {
        let output = home.run(line, status);
        assert!(output.contains(words), "{line}: {output}");
    }
}

#[test]
fn a_model_needs_a_login_or_a_key() {
    let home = Home::new("", json!({}));
    let run = "opencode run -m anthropic/claude-sonnet-4-5 hi";
    assert!(home.run("opencode auth list", 0).contains("0 credentials"));
    assert!(!home.run("opencode models", 0).contains("anthropic/"));
    home.run(run, 1);
    assert!(home.command(run).env("ANTHROPIC_API_KEY", "made-up").output().unwrap().status.success());
    home.write(".local/share/opencode/auth.json", r#"{ "anthropic": { "type": "api", "key": "made-up" } }"#);
    assert!(home.run("opencode auth list", 0).contains("Anthropic"));
    home.run(run, 0);
    home.run("opencode run -m anthropic/sonnet hi", 1);
}

#[test]
fn turns_go_on_in_a_session_that_is_continued() {
    for program in ["opencode", "opencode2"] {
        let home = Home::new("turns: [{ say: first }, { say: second }]", json!({}));
        assert!(home.run(&format!("{program} run a"), 0).starts_with("first\n"));
        assert!(home.run(&format!("{program} run --continue b"), 0).starts_with("second\n"));
    }
}

#[test]
fn the_server_refuses_what_the_real_one_refuses_and_names_what_it_lacks() {
    let server = Home::new("", json!({ "agent": { "mine": {} } })).serve();
    assert!(server.raw("GET /session", "", &json!({})).starts_with("HTTP/1.0 401"));
    let (mut events, session) = (server.listen("/event"), server.session());
    let prompt = format!("POST {session}/message");
    for (body, message) in [
        (json!({}), "Missing key\n  at [\"parts\"]"),
        (json!({ "parts": [], "model": "a/b" }), "Expected object | null, got \"a/b\"\n  at [\"model\"]"),
        (json!({ "parts": [{ "type": "file", "url": "x" }] }), "Missing key\n  at [\"parts\"][0][\"mime\"]"),
    ] {
        let refusal = json!({ "name": "BadRequest", "data": { "message": message, "kind": "Payload" } });
        assert_eq!(server.call(&prompt, body, 400), refusal);
    }
    server.call(&prompt, json!({ "parts": [], "agent": "mine" }), 200);
    server.call(&prompt, json!({ "parts": [], "agent": "nobody" }), 500);
    events.until("Available agents: build, explore, general, mine, plan");
    server.call(&prompt, json!({ "parts": [], "model": { "providerID": "no", "modelID": "such" } }), 500);
    events.until("Model not found: no/such.");
    let lacking = server.call(&format!("POST {session}/revert"), json!({}), 501);
    assert_eq!(
        lacking["message"],
        "sessim's fake does not implement OpenCode's `POST /session/{sessionID}/revert`"
    );
    assert!(server.raw("GET /no/such", SIGNED, &json!({})).contains("text/html"));
}

#[test]
fn paging_folders_and_the_options_of_a_prompt_are_honoured() {
    let server = Home::new("turns: [{ when: build, do: [{ shell: make }, echo-result] }]", json!({})).serve();
    server.home.write("other/file", "");
    let (mut here, mut there) = (server.listen("/event"), server.listen("/event?directory=other"));
    let theirs = server.call("POST /session?directory=other", json!({}), 200);
    let session = server.session();
    assert_eq!(there.next("session.created")["info"], theirs);
    assert_ne!(here.next("session.created")["info"], theirs);
    assert_eq!(server.get("/session?directory=other"), json!([theirs]));

    let mut silent = saying("a note");
    (silent["noReply"], silent["tools"]) = (json!(true), json!({ "bash": false }));
    assert_eq!(server.call(&format!("POST {session}/message"), silent, 200)["info"]["role"], "user");
    assert!(said(&server.prompt(&session, "build")).contains("unavailable tool"));

    let page = server.raw(&format!("GET {session}/message?limit=3"), SIGNED, &json!({}));
    let cursor = page.lines().find_map(|line| line.strip_prefix("x-next-cursor: ")).unwrap();
    let rest = server.get(&format!("{session}/message?limit=3&before={cursor}"));
    assert_eq!(Vec::from_iter(list(&rest).iter().map(said)), ["a note"]);
}

#[test]
fn what_a_script_injects_is_not_lost_to_a_password_or_to_a_recorded_folder() {
    let script = "
      session: ses_1
      events: [{ event: { type: session.updated, properties: { info: { id: ses_1, directory: /recorded } } } }]
      faults:
        on: { host: { path: /vcs } }
        do: { to-provider: { method: PATCH, path: /session/ses_1, body: { title: Injected } } }";
    let server = Home::new(script, json!({})).serve();
    let (mut events, session) = (server.listen("/event"), server.session());
    server.prompt(&session, "hi");
    events.until("/recorded");
    let _unanswered = server.send("GET /vcs", SIGNED, &json!({}));
    events.until("Injected");
}

#[test]
fn failures_are_retried_and_named_as_by_the_real_server() {
    let script = "turns:
      - [{ fail: { status: 500, times: 1 } }, { say: Late }]
      - { fail: 429 }
      - { fail: 401 }
      - [{ say: Half }, cut-off]
      - [{ say: Half }, { fail: 400 }]
      - { stop: refusal }
      - { stop: max-tokens }";
    let server = Home::new(script, json!({})).serve();
    let (mut events, session) = (server.listen("/event"), server.session());
    for (at, (retries, error, finish)) in [
        (1, "", "stop"),
        (5, "APIError", ""),
        (0, "APIError", ""),
        (5, "APIError", ""),
        (0, "UnknownError", ""),
        (0, "ContentFilterError", "content-filter"),
        (0, "", "length"),
    ]
    .into_iter()
    .enumerate()
    {
        let info = &server.prompt(&session, &format!("turn {at}"))["info"];
        events.until(&format!("turn {at}"));
        let statuses = events
            .until("session.idle")
            .into_iter()
            .filter(|it| it["properties"]["status"]["type"] == "retry");
        let [named, ended] =
            [&info["error"]["name"], &info["finish"]].map(|it| it.as_str().unwrap_or_default());
        assert_eq!((statuses.count(), named, ended), (retries, error, finish), "turn {at}");
    }
}

const ACTS: &str = "turns:
  - { when: both, do: [{ parallel: [{ shell: echo a }, { shell: echo b }] }, { shell: echo c }, echo-result] }
  - { when: ask, do: [{ ask: Go on? }, echo-result] }
  - { when: delegate, do: [{ subagent: { prompt: Look, do: [{ say: Found it }] } }, echo-result] }
  - { when: files, do: [{ write: { path: a/b.txt, text: walrus } }, { read: a/b.txt }, echo-result] }
  - { when: fill, do: [compact, { read: absent }, { say: Compacted }] }
  - { when: spill, do: [overflow, { say: Recovered }] }
  - { when: detach, do: [{ background: echo z }, { say: Started }] }
  - { when: picture, do: [list-attachments] }
";

#[test]
fn version_1_plays_each_act_with_its_events() {
    let server = Home::new(ACTS, json!({ "permission": { "bash": { "echo *": "ask" } } })).serve();
    let (mut events, session) = (server.listen("/event"), server.session());
    let begin = |words| server.call(&format!("POST {session}/prompt_async"), saying(words), 204);

    begin("both");
    let asked = [events.next("permission.asked"), events.next("permission.asked")];
    server.call(
        &format!("POST /permission/{}/reply", text(&asked[0]["id"])),
        json!({ "reply": "always" }),
        200,
    );
    let rest = json!(events.until("session.idle")).to_string();
    assert!(rest.matches("permission.replied").count() == 2 && !rest.contains("permission.asked"), "{rest}");
    assert!(rest.contains("\"delta\":\"c\\n\""), "{rest}");

    begin("ask");
    let question = events.next("question.asked");
    assert_eq!(server.get("/question"), json!([question]));
    server.call(
        &format!("POST /question/{}/reply", text(&question["id"])),
        json!({ "answers": [["No"]] }),
        200,
    );
    assert!(text(&events.next("part.delta")["delta"]).contains("\"Go on?\"=\"No\""));

    for (words, answer, event) in [
        ("delegate", "<task_result>\nFound it", "(@general subagent)"),
        ("files", "1: walrus", "file.edited"),
        ("fill", "Compacted", "session.compacted"),
        ("spill", "Recovered", "ContextOverflowError"),
        ("detach", "Started", ">/dev/null 2>&1 &"),
    ] {
        assert!(said(&server.prompt(&session, words)).contains(answer), "{words}");
        events.until(event);
    }
    let image = json!({ "type": "file", "mime": "image/png", "url": "data:image/png;base64,AAAA" });
    let picture = json!({ "parts": [image, { "type": "text", "text": "picture" }] });
    assert_eq!(said(&server.call(&format!("POST {session}/message"), picture, 200)), "image/png, 3 bytes");
}

#[test]
fn version_2_plays_the_same_acts_with_its_events() {
    let script = format!("opencode-version: 2\n{ACTS}");
    let server = Home::new(&script, json!({ "permission": { "bash": { "echo *": "ask" } } })).serve();
    server.call("POST /session", json!({}), 405);
    let id = server.call("POST /api/session", json!({}), 200)["data"]["id"].take();
    let (mut events, session) = (server.listen("/api/event"), format!("/api/session/{}", text(&id)));
    let begin = |words: &str| server.call(&format!("POST {session}/prompt"), json!({ "text": words }), 200);

    begin("both");
    let asked = events.next("permission.asked");
    let reply = format!("POST {session}/permission/{}/reply", text(&asked["id"]));
    server.call(&reply, json!({ "decision": "always" }), 204);
    assert_eq!(events.next("text.ended")["text"], "c\n");

    begin("ask");
    let reply = format!("POST {session}/form/{}/reply", text(&events.next("form.created")["form"]["id"]));
    server.call(&reply, json!({ "answer": { "q0": "No" } }), 204);
    assert!(text(&events.next("text.ended")["text"]).contains("\"Go on?\"=\"No\""));
    server.call(&reply, json!({ "answer": {} }), 409);

    for (words, signs) in [
        ("delegate", ["parentID", "state=\\\"completed\\\">\\nFound it", "text.ended"]),
        ("files", ["Created file successfully", "1: walrus", "text.ended"]),
        ("fill", ["compaction.ended", "Compacted", "text.ended"]),
        ("spill", ["compaction.ended", "Recovered", "text.ended"]),
        ("detach", ["moved to the background", "<shell id=", "execution.succeeded"]),
    ] {
        begin(words);
        signs.into_iter().for_each(|sign| drop(events.until(sign)));
    }
    assert!(
        text(&server.call("GET /api/pty", json!({}), 501)["message"]).contains("OpenCode 2's `GET /api/pty`")
    );
}

#[test]
fn version_2_makes_up_a_password() {
    let home = Home::new("", json!({}));
    let mut child = home.command("opencode2 serve --port 0").stdout(Stdio::piped()).spawn().unwrap();
    let lines =
        Vec::from_iter(BufReader::new(child.stdout.as_mut().unwrap()).lines().take(2).map(Result::unwrap));
    let address = lines[0].strip_prefix("server listening on http://").unwrap().to_owned();
    let server = Server { address, child, home };
    assert_eq!(lines[1].strip_prefix("server password ").unwrap().len(), 43);
    assert_eq!(server.call("GET /api/info", json!({}), 401)["_tag"], "UnauthorizedError");
}

#[test]
fn check_tells_the_versions_apart() {
    let sessim = |line: &str| {
        let words = line.split(' ').map(|word| if word == "SESSIM" { SESSIM } else { word });
        let Output { status, stdout, stderr } = Command::new(SESSIM).args(words).output().unwrap();
        (status.code().unwrap(), String::from_utf8([stdout, stderr].concat()).unwrap())
    };
    for (line, expected, words) in [
        ("check opencode --only *-TURN-2 -- SESSIM fake opencode2", 0, "OPENCODE2-TURN-2"),
        ("check opencode --only OPENCODE2-TURN-2 -- SESSIM fake opencode2", 0, "OPENCODE2-TURN-2"),
        ("check opencode2 -- SESSIM fake opencode", 3, "the server is OpenCode 1"),
    ] {
        let (status, output) = sessim(line);
        assert!(status == expected && output.contains(words), "{line}: {status} {output}");
    }
}

#[test]
fn the_manuals_example_works() {
    let page =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/fakes/opencode.md")).unwrap();
    let block =
        |language: &str| page.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap();
    let home = Home::new(block("yaml"), json!({}));
    let line = block("sh").lines().last().unwrap().strip_prefix("bin/").unwrap();
    assert!(home.run(line, 0).starts_with(block("text")));
}
