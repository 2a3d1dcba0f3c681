//! The commands and flags of the real Codex.

use crate::flags::{Command, Flags, Style};

const SETTINGS: &str = "-c --config <key=value> global repeats
    --enable <FEATURE> global repeats
    --disable <FEATURE> global repeats";

const REMOTE: &str = "--remote <ADDR> global
    --remote-auth-token-env <ENV_VAR> global
    --cloud global
    --env <ENV_ID> global";

/// `exec` takes these before its subcommand only.
const SESSION: &str = "-i --image <FILE>... repeats
    --oss
    --local-provider <OSS_PROVIDER>
    -p --profile <CONFIG_PROFILE_V2>
    -s --sandbox <SANDBOX_MODE> =read-only|workspace-write|danger-full-access
    --approve-for-me
    -C --cd <DIR>
    --add-dir <DIR> repeats
    -V --version";

const INTERACTIVE: &str = "--remote <ADDR>
    --remote-auth-token-env <ENV_VAR>
    --strict-config
    --cloud
    --env <ENV_ID>
    -m --model <MODEL>
    --dangerously-bypass-approvals-and-sandbox --yolo
    --dangerously-bypass-hook-trust
    --worktree
    -a --ask-for-approval <APPROVAL_POLICY> =on-request|never
    --search
    --no-alt-screen
    --no-daemon";

const PICKING: &str = "--last
    --all";

const EXEC: Command = Command {
    name: "exec e",
    about: "Run Codex non-interactively",
    flags: &[
        SESSION,
        REMOTE,
        "--strict-config global
        -m --model <MODEL> global
        --dangerously-bypass-approvals-and-sandbox --yolo global
        --dangerously-bypass-hook-trust global
        --worktree global
        --thread-source <SOURCE> global
        --cyber-access-program <PROGRAM> =standard|daybreak_blue|daybreak_red global
        --skip-git-repo-check global
        --trust global
        --ephemeral global
        --ignore-user-config global
        --ignore-rules global
        --output-schema <FILE> global
        --color <COLOR> =always|never|auto
        --json --experimental-json global
        -o --output-last-message <FILE> global",
    ],
    operands: "[PROMPT]",
    commands: &[
        Command {
            name: "resume",
            about: "Go on with a session",
            flags: &[PICKING, "-i --image <FILE> repeats"],
            operands: "[SESSION_ID] [PROMPT]",
            ..Command::EMPTY
        },
        Command {
            name: "fork",
            about: "Go on with a copy of a session",
            flags: &["-i --image <FILE> repeats"],
            operands: "<SESSION_ID> [PROMPT]",
            ..Command::EMPTY
        },
        lacking("review"),
    ],
};

const APP_SERVER: Command = Command {
    name: "app-server",
    about: "Run the app server",
    flags: &["--startup-sign-out
        --startup-oauth
        --print-startup-config
        --startup-client-info <STARTUP_CLIENT_INFO>
        --cloud-skills-snapshot <PATH>
        --code-mode-host <URL>
        --strict-config
        --listen <URL>
        --stdio
        --analytics-default-enabled
        --ws-auth <MODE> =capability-token|signed-bearer-token
        --ws-token-file <PATH>
        --ws-token-sha256 <HEX>
        --ws-shared-secret-file <PATH>
        --ws-issuer <ISSUER>
        --ws-audience <AUDIENCE>
        --ws-max-clock-skew-seconds <SECONDS>"],
    commands: &[lacking("daemon"), lacking("proxy"), lacking("generate-ts"), lacking("generate-json-schema")],
    ..Command::EMPTY
};

const LOGIN: Command = Command {
    name: "login",
    about: "Manage login",
    flags: &["--with-api-key
        --with-access-token
        --device-auth
        --api-key [API_KEY] hidden"],
    commands: &[Command { name: "status", about: "Show login status", ..Command::EMPTY }],
    ..Command::EMPTY
};

const fn reopening(name: &'static str, about: &'static str) -> Command {
    let flags = &[PICKING, "--include-non-interactive", SESSION, INTERACTIVE];
    Command { name, about, flags, operands: "[SESSION_ID] [PROMPT]", ..Command::EMPTY }
}

/// A command that the fake only knows by name.
const fn lacking(name: &'static str) -> Command {
    Command { name, about: LACKING, ..Command::EMPTY }
}

const LACKING: &str = "Not in sessim's fake";

pub(super) const CODEX: Command = Command {
    name: "codex",
    about: "Codex CLI",
    flags: &[SETTINGS, SESSION, INTERACTIVE],
    operands: "[PROMPT]",
    commands: &[
        EXEC,
        LOGIN,
        Command { name: "logout", about: "Remove the stored login", ..Command::EMPTY },
        APP_SERVER,
        reopening("resume", "Go on with a session in the terminal"),
        reopening("fork", "Go on with a copy of a session in the terminal"),
        lacking("agents"),
        lacking("review"),
        lacking("mcp"),
        lacking("plugin"),
        lacking("remote-control"),
        lacking("completion"),
        lacking("update"),
        lacking("doctor"),
        lacking("sandbox"),
        lacking("debug"),
        lacking("queue"),
        lacking("archive"),
        lacking("delete"),
        lacking("migrate-rollouts"),
        lacking("migrate-nfs-db"),
        lacking("unarchive"),
        lacking("exec-server"),
        lacking("features"),
    ],
};

/// Flags that exclude each other, as the error shows them.
pub(super) const CONFLICTS: [(&str, &str); 5] = [
    ("--stdio", "--listen <URL>"),
    ("--dangerously-bypass-approvals-and-sandbox", "--ask-for-approval <APPROVAL_POLICY>"),
    ("--approve-for-me", "--sandbox <SANDBOX_MODE>"),
    ("--approve-for-me", "--ask-for-approval <APPROVAL_POLICY>"),
    ("--approve-for-me", "--dangerously-bypass-approvals-and-sandbox"),
];

/// Flags that would change what Codex does in a way that the fake cannot follow.
pub(super) const FLAGS_LACKING: [&str; 8] = [
    "--remote",
    "--cloud",
    "--worktree",
    "--oss",
    "--startup-sign-out",
    "--startup-oauth",
    "--print-startup-config",
    "--code-mode-host",
];

/// The command, if the arguments name one that the fake only knows by name. What follows it is not judged.
pub(super) fn lacking_command(args: &[String]) -> Option<String> {
    let all = || CODEX.commands.iter().flat_map(|command| command.commands.iter().chain([command]));
    let is_lacking = |name: &str| all().any(|command| command.name == name && command.about == LACKING);
    (0..args.len()).filter(|at| is_lacking(&args[*at])).find_map(|at| {
        let command = Flags::read(&args[..=at], &CODEX, Style::Clap).ok()?.command;
        (command.last() == Some(&args[at].as_str())).then(|| command.join(" "))
    })
}
