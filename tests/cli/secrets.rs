//! No output holds a secret, and all else stays as it was.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};
use sessim_world::Rng;
use tempfile::TempDir;

use crate::support::sessim;

/// Secrets are spelt in these alone. Nothing else in an output has three of them in a row.
const LETTERS: [char; 4] = ['Q', 'X', 'Z', 'J'];
/// It is in the environment, and nothing else gives it away.
const FROM_ENVIRONMENT: &str = "QZXJ/JXQZ+ZZXQ\"JJXZ";

/// A text that holds a secret.
fn secret(rng: &mut Rng) -> String {
    let mut word = |length| String::from_iter((0..length).map(|_| *rng.pick(&LETTERS)));
    let all = [
        format!("sk-{}", word(24)),
        format!("ghp_{}", word(36)),
        format!("AKIA{}", word(16)),
        format!("eyJ{}.{}.{}", word(20), word(30), word(20)),
        format!("redis://:{}@host:6379", word(18)),
        format!("postgres://ann:{}@host/db", word(31)),
        format!("Authorization: Bearer {}", word(24)),
        format!("DB_PASSWORD={}", word(12)),
        format!("MY_SECRET=\"two {}\"", word(12)),
        format!("run --api-key {}", word(20)),
        format!("https://host/x?access_token={}&page=2", word(20)),
        format!("\x1b[31msk-{}\x1b[0m", word(24)),
        format!("-----BEGIN PRIVATE KEY-----\n{}\n{}\n-----END PRIVATE KEY-----", word(64), word(40)),
        json!({ "credentials": { "user": "ann", "pass": word(14) } }).to_string(),
        json!({ "env": [{ "name": "NPM_TOKEN", "value": word(18) }] }).to_string(),
        format!("const apiKey: string = \"{}\";", word(20)),
        format!("db:\n  password: |\n    {}\n", word(20)),
        format!("db:\n  password:\n    {}\n", word(20)),
        format!("<password>{}</password>", word(14)),
        format!("curl -s -u ann:{} https://host", word(14)),
        format!("machine host login ann password {}", word(14)),
        json!({ "acme": { "type": "oauth", "refresh": word(14), "access": word(22) } }).to_string(),
        FROM_ENVIRONMENT.to_owned(),
    ];
    format!("before {} after", rng.pick(&all))
}

fn escaped(rng: &mut Rng, mut text: String) -> String {
    for _ in 0..*rng.pick(&[0, 0, 1, 1, 2, 3]) {
        let is_plain = char::is_ascii_alphanumeric;
        text = match *rng.pick(&["string", "url", "unicode"]) {
            "string" => json!({ "inner": text }).to_string(),
            "url" => text
                .chars()
                .map(|c| if is_plain(&c) { c.into() } else { format!("%{:02x}", c as u8) })
                .collect(),
            _ => text
                .chars()
                .map(|c| if is_plain(&c) { c.into() } else { format!("\\u{:04x}", c as u8) })
                .collect(),
        };
    }
    text
}

fn nested(rng: &mut Rng, mut value: Value) -> Value {
    for _ in 0..*rng.pick(&[0, 1, 2, 5, 20]) {
        value = if *rng.pick(&[true, false]) { json!([1, value]) } else { json!({ "a": value }) };
    }
    json!({ "method": "note", "params": value })
}

/// The pieces of a reply as one of the providers streams them, with another stream in between.
fn streamed(rng: &mut Rng, text: &str) -> Vec<Value> {
    let (form, size_max) = (rng.below(8), *rng.pick(&[1, 5, 20, 60]));
    let (mut messages, mut at) = (Vec::new(), 0);
    while at < text.len() {
        let end = text.len().min(at + 1 + rng.below(size_max));
        let piece = &text[std::mem::replace(&mut at, end)..end];
        let update =
            json!({ "sessionUpdate": "agent_message_chunk", "content": { "type": "text", "text": piece } });
        messages.push(match form {
            0 => json!({ "method": "item/agentMessage/delta", "params": { "itemId": "i", "delta": piece } }),
            1 => json!({ "type": "stream_event", "event": { "delta": { "type": "text_delta", "text": piece } } }),
            2 => json!({ "method": "session/update", "params": { "sessionId": "s", "update": update } }),
            3 => json!({ "method": "log", "params": { "chunk": piece } }),
            4 => json!({ "candidates": [{ "content": { "parts": [{ "text": piece }] } }] }),
            5 => json!({ "part": { "id": "p" }, "delta": piece }),
            6 => json!({ "session_id": "s", "delta": piece }),
            _ => json!({ "properties": { "partID": "p", "delta": piece } }),
        });
        match rng.pick(&[0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4]) {
            1 => messages.push(json!({ "params": { "itemId": "other", "delta": "é " } })),
            2 => messages.push(json!({ "method": "tick" })),
            3 => messages.push(json!({ "part": { "id": "other" }, "delta": "é " })),
            4 => messages.push(json!({ "session_id": "other", "delta": "é " })),
            _ => {}
        }
    }
    messages
}

/// JSON lines with so many secrets, each at some depth, under some escapes, whole or in pieces.
fn session(seed: u64, secrets: usize) -> String {
    let (rng, mut messages) = (&mut Rng::new(seed, "secrets"), Vec::new());
    for _ in 0..secrets {
        let text = secret(rng);
        let text = escaped(rng, text) + "\n";
        match rng.pick(&[true, false]) {
            true => messages.push(nested(rng, text.into())),
            false => messages.extend(streamed(rng, &text)),
        }
    }
    messages.iter().map(|message| format!("{message}\n")).collect()
}

/// Pieces are put together again by dropping all that is between them.
#[track_caller]
fn assert_clean(what: &str, output: &str) {
    assert!(output.contains("[redacted]"), "{what} shows nothing: {output}");
    let mut run = 0;
    for line in output.lines() {
        let longest = line.split(|c| !LETTERS.contains(&c)).map(str::len).max().unwrap_or(0);
        run = if longest > 0 && line.len() < 400 { run + longest } else { longest };
        assert!(run < 3, "{what} holds part of a secret: {}", &line[..line.floor_char_boundary(3000)]);
    }
}

fn read(folder: &Path, name: &str) -> String {
    assert_eq!(folder.join(name).metadata().unwrap().permissions().mode() & 0o777, 0o600, "{name}");
    fs::read_to_string(folder.join(name)).unwrap()
}

/// The recording of a provider that says these lines.
fn record(folder: &Path, lines: &str) -> String {
    fs::write(folder.join("said"), lines).unwrap();
    let mut wrap = sessim(folder, "wrap --record session.jsonl -- cat said");
    wrap.env("ACME_TOKEN", FROM_ENVIRONMENT).assert().success().stdout(lines.to_owned());
    read(folder, "session.jsonl")
}

#[test]
fn no_recording_journal_or_import_holds_a_secret_however_it_is_nested_escaped_or_split() {
    for seed in 1..=3 {
        let (folder, lines) = (TempDir::new().unwrap(), session(seed, 64));
        let folder = folder.path();
        let run = |line: &str, input: &str| {
            let mut command = sessim(folder, line);
            command.env("ACME_TOKEN", FROM_ENVIRONMENT).env("HOME", folder).write_stdin(input);
            String::from_utf8(command.assert().success().get_output().stdout.clone()).unwrap()
        };
        let recording = record(folder, &lines);
        assert_clean("a recording", &recording);
        assert_eq!(recording.matches("\"from\"").count(), lines.lines().count());

        run("fake install bin", "");
        run("fake launch bin codex -- app-server", &lines);
        assert_clean("a journal", &read(folder, "bin/codex.journal.jsonl"));

        run("fake install bin --keep-secrets", "");
        run("fake launch bin codex -- app-server", &lines);
        let journal = read(folder, "bin/codex.journal.jsonl");
        let sent = journal
            .lines()
            .filter_map(|line| line.split_once(r#""from":"host","json":"#)?.1.strip_suffix('}'));
        assert!(sent.eq(lines.lines()));
        assert_clean("an import", &run("import bin/codex.journal.jsonl", ""));
    }
}

#[test]
fn a_secret_that_grows_in_the_text_so_far_is_removed() {
    let reply = "It is AKIAQXZJQXZJQXZJQXZJ, I think.";
    let line = |end: usize| {
        json!({ "part": { "text": &reply[..end] }, "delta": &reply[end - 1..end] }).to_string() + "\n"
    };
    assert_clean(
        "a recording",
        &record(TempDir::new().unwrap().path(), &String::from_iter((1..=reply.len()).map(line))),
    );
}

#[test]
fn the_first_value_of_a_repeated_key_is_no_hiding_place() {
    let recording = record(TempDir::new().unwrap().path(), "{\"a\":\"sk-QXZJQXZJQXZJQXZJ\",\"a\":1}\n");
    assert!(!recording.contains("QXZJ"), "{recording}");
}

#[test]
fn what_is_no_secret_stays_as_it_is_whole_or_in_pieces() {
    let texts = [
        "src/pages/home/index.tsx and https://host.test/home/about",
        "token = get_token_from_env()\npassword: string;\nconst apiKey = process.env.API_KEY;",
        "password = HTTPPasswordStore.find(realm)\nuser_pass = '%s:%s' % pair",
        "Authorization: Bearer ${token}\nexport TOKEN=$K8S_TOKEN\n--api-key <your key>",
        "fn check(secret: &str, key: Option<Key>) -> Result<Token> { self.token = other.token.clone(); }",
        "The task-0123456789abcdef at http://127.0.0.1:4096/tokens, the bearer of bad news, 世界.",
        "git@host.test:me/x.git, ssh://git@host.test:22/x, 100%25 of sk-learn; passes: 12345678 tests",
        "if not password:\n    continue\nsecret:\n  sha256sum: x\nVec<Token>, the login with password reset, sk-learn-pipeline-x",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b, id 5f5777c5-0000-4000-8000-000000000001",
    ];
    let mut lines = vec![
        json!({ "progressToken": "abc", "nextPageToken": "p2", "cache_key": "k", "usage": { "input_tokens": 12345678 } }),
        json!({ "token": "Hello", "next": { "token": "," } }),
        json!({ "files": { "/home/ann/a.txt": "A", "/home/bob/a.txt": "B" } }),
        json!({ "properties": { "password": { "type": "string", "description": "What you sign in with" } } }),
    ];
    for text in texts {
        lines.push(json!({ "text": text }));
        lines.extend(format!("{text}\n").chars().map(|piece| json!({ "delta": piece })));
    }
    let said = String::from_iter(lines.iter().map(|line| format!("{line}\n")));
    let recording = record(TempDir::new().unwrap().path(), &said);
    let entries = recording.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let recorded = Vec::from_iter(entries.filter_map(|entry| entry.get("json").cloned()));
    assert_eq!(recorded.len(), lines.len());
    recorded.iter().zip(&lines).for_each(|(recorded, said)| assert_eq!(recorded, said, "{recording}"));
}

#[test]
fn a_login_goes_and_a_default_password_costs_no_other_word() {
    let said = [
        json!({ "acme": { "type": "api", "key": "QXZJQXZJ" } }),
        json!({ "credentials": { "data": "ZZQQZZQQ" } }),
        json!({ "POSTGRES_PASSWORD": "postgres", "then": "start postgres" }),
    ];
    let recording = record(TempDir::new().unwrap().path(), &said.map(|line| format!("{line}\n")).concat());
    assert_clean("a recording", &recording);
    assert!(recording.contains("start postgres"), "{recording}");
}

#[test]
fn only_the_secret_goes() {
    let said = |secret: &str| {
        let colours = format!("\x1b[31m{secret}\x1b[0m");
        json!({ "colours": colours, "credentials": { "user": "ann", "pass": secret }, "url": format!("pg://ann:{secret}@db/x") })
    };
    let recording = record(TempDir::new().unwrap().path(), &format!("{}\n", said("sk-QXZJQXZJQXZJQXZJ")));
    assert!(recording.contains(&said("[redacted]").to_string()), "{recording}");
}

const SESSIM: &str = env!("CARGO_BIN_EXE_sessim");

/// Runs a command that fails, looks at every form of its result, and gives the JSON.
#[track_caller]
fn clean_reports(folder: &Path, args: &str, trailing: &[&str], status: i32) -> Value {
    let mut command = sessim(folder, &format!("{args} --json --junit out.xml --report out.html"));
    let output = command.args(trailing).assert().code(status).get_output().clone();
    let [json, text] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let [junit, page] = ["out.xml", "out.html"].map(|name| fs::read_to_string(folder.join(name)).unwrap());
    for (what, output) in [("JSON", &json), ("text", &text), ("JUnit", &junit), ("HTML", &page)] {
        assert!(output.contains("[redacted]"), "{what} shows nothing: {output}");
        let leak =
            output.as_bytes().windows(3).position(|run| run.iter().all(|it| LETTERS.contains(&(*it).into())));
        assert!(
            leak.is_none(),
            "{what}: {:?}",
            leak.map(|at| String::from_utf8_lossy(&output.as_bytes()[at.saturating_sub(200)..at + 3]))
        );
    }
    serde_json::from_str(&json).unwrap()
}

#[test]
fn no_report_on_a_provider_holds_a_secret_and_its_replay_command_takes_them_from_variables() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    fs::write(folder.join("profile.yaml"), "format: 1\nenv: { ACME_API_KEY: QQXXZZJJ-QXZJ }").unwrap();
    // The end of a line that is too long is quoted too.
    let long = format!("{} sk-{} {}", "a".repeat(400), "QZ".repeat(30), "b".repeat(60));
    fs::write(folder.join("said"), session(9, 12).replace("method", "m") + &long + "\n").unwrap();
    let agent = "echo \"$KEY $2\" >> given; cat said >&2; echo bad $ACME_API_KEY $KEY $2 >&2; read line; \
        echo '{\"jsonrpc\":\"2.0\",\"id\":99,\"result\":{}}'; cat > /dev/null";
    fs::write(folder.join("agent.sh"), agent).unwrap();
    let args = format!(
        "check acp --timeout 2s --profile profile.yaml --env KEY=sk-JJZZXXQQJJZZXXQQ --env A_TOKEN={FROM_ENVIRONMENT}"
    );
    let report = clean_reports(folder, &args, &["--", "sh", "agent.sh", "--api-key", "ZZQQZZQQ"], 1);

    let replay = report["results"][0]["replay"].as_str().unwrap();
    assert!(
        replay.contains(r#"--env KEY="$KEY""#) && replay.ends_with(r#"--api-key "$API_KEY""#),
        "{replay}"
    );
    let mut again = assert_cmd::Command::new("sh");
    again
        .args(["-c", &format!("\"$0\" {}", &replay[replay.find("check acp").unwrap()..]), SESSIM])
        .current_dir(folder)
        .envs([("KEY", "one"), ("API_KEY", "two")])
        .assert()
        .code(1);
    assert!(fs::read_to_string(folder.join("given")).unwrap().ends_with("one two\n"));

    fs::write(folder.join("agent.sh"), "echo bad $ACME_API_KEY >&2; exit 1").unwrap();
    clean_reports(folder, &args, &["--", "sh", "agent.sh"], 3);
}

#[test]
fn no_report_on_a_host_holds_a_secret() {
    let host = "\"$1\" -p --append-system-prompt \"use $ACME_TOKEN\" \"$2\" > /dev/null; echo $ACME_TOKEN >&2; exit 1";
    let args = "check-host claude --env ACME_TOKEN=QQXXZZJJQQXXZZJJ";
    clean_reports(
        TempDir::new().unwrap().path(),
        args,
        &["--", "sh", "-c", host, "sh", "{provider}", "{prompt}"],
        1,
    );
}

#[test]
fn no_report_on_a_scenario_holds_a_secret_that_it_was_written_with() {
    let folder = TempDir::new().unwrap();
    let scenario = "format: 1\nid: KEY-1\ngiven: { scripts: { codex: { otherwise: [echo] } } }\nsteps:
  - open-session: { session: s, provider: codex, env: { ACME_TOKEN: QQXXZZJJQQXXZZJJ } }
  - prompt: { session: s, text: use QQXXZZJJQQXXZZJJ }
  - expect: { event: { notice: { method: turn/ended, params: { status: QQXXZZJJQQXXZZJJ } } } }\n";
    fs::write(folder.path().join("key.yaml"), scenario).unwrap();
    clean_reports(folder.path(), "run key.yaml", &[], 1);
    fs::write(folder.path().join("key.yaml"), scenario.replace("open-session", "open-sesion")).unwrap();
    clean_reports(folder.path(), "run key.yaml", &[], 2);
}

#[test]
fn no_report_on_a_scenario_holds_a_secret_that_it_swept_over_or_streamed() {
    let folder = TempDir::new().unwrap();
    let scenario = "format: 1\nid: KEY-2\nsweep: { key: [sk-QQXXZZJJQQXXZZJJ] }
given: { scripts: { codex: { otherwise: [{ say: 'It is ' }, { stream: { text: '${key}', chunk: 4 } }] } } }\nsteps:
  - open-session: { session: s, provider: codex }
  - prompt: { session: s, text: go }
  - expect: { event: { notice: { method: turn/ended, params: { status: failed } } } }\n";
    fs::write(folder.path().join("key.yaml"), scenario).unwrap();
    let report = clean_reports(folder.path(), "run key.yaml", &[], 1);
    assert!(!report["results"][0]["replay"].as_str().unwrap().contains("--variant"));
}

#[test]
fn a_mistake_on_the_command_line_is_not_quoted_with_its_secret() {
    let output = sessim(Path::new("/"), "check acp --env sk-QXZJQXZJQXZJQXZJ -- true").assert().code(2);
    assert_clean("an error", &String::from_utf8_lossy(&output.get_output().stderr));
}
