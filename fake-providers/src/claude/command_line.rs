//! The command line: its grammar, and what the real program refuses before it starts a session.

use crate::flags::{Command, Ending, Flags, Style};

const SHOWN: &str = "--add-dir <directories...>
    --agent <agent>
    --agents <json-or-file>
    --allow-account-switch
    --allow-dangerously-skip-permissions
    --allowedTools --allowed-tools <tools...>
    --append-system-prompt <prompt>
    --autocompact <auto|tokens>
    --ax-screen-reader
    --bg --background
    --bare
    --betas <betas...>
    --brief
    --chrome
    --cloud [description|session_id|url]
    -c --continue
    --dangerously-skip-permissions
    -d --debug [filter]
    --debug-file <path>
    --desktop
    --disable-slash-commands
    --disallowedTools --disallowed-tools <tools...>
    --effort <level>
    --environment <environment_id>
    --exclude-dynamic-system-prompt-sections
    --fallback-model <model>
    --file <specs...>
    --fork-session
    --forward-subagent-text
    --from-pr [value]
    --ide
    --include-hook-events
    --include-partial-messages
    --input-format <format> =text|stream-json
    --json-schema <schema>
    --max-budget-usd <amount>
    --mcp-config <configs...>
    --model <model>
    -n --name <name>
    --no-chrome
    --no-session-persistence
    --output-format <format> =text|json|stream-json
    --permission-mode <mode>
    --permission-prompts <target> =host|none
    --plugin-dir <path>
    --plugin-url <url>
    -p --print
    --prompt-suggestions [value] =true|false|1|0|yes|no|on|off
    --remote-control [name]
    --remote-control-session-name-prefix <prefix>
    --replay-user-messages
    --restricted
    -r --resume [value]
    --safe-mode
    --session-id <uuid>
    --setting-sources <sources>
    --settings <file-or-json>
    --strict-mcp-config
    --system-prompt <prompt>
    --system-prompt-snapshot <on|off> =on|off
    --teleport [session]
    --tmux
    --tools <tools...>
    --verbose
    -v --version
    -w --worktree [name]";

const HIDDEN: &str = "--advisor <model> hidden
    --agent-color <color> hidden
    --agent-id <id> hidden
    --agent-name <name> hidden
    --agent-type <type> hidden
    --append-subagent-system-prompt <prompt> hidden
    --append-subagent-system-prompt-file <file> hidden
    --append-system-prompt-file <file> hidden
    --attach-serve <session_id> hidden
    --await-claim hidden
    --await-initialize hidden
    --channels <servers...> hidden
    --checkout-stand-in <checkout-and-folder...> hidden
    --client-data-url <url> hidden
    --correlation-id <id> hidden
    --dangerously-load-development-channels <servers...> hidden
    --debug-to-stderr hidden
    --deep-link-cwd-b64 <value> hidden
    --enable-auth-status hidden
    --enable-auto-mode hidden
    --forward-home-settings <true|false> hidden
    --init hidden
    --init-only hidden
    --initialize-fields <names> hidden
    --maintenance hidden
    --managed-settings <json> hidden
    --managed-settings-in-initialize hidden
    --max-thinking-tokens <tokens> hidden
    --max-turns <turns> hidden
    --messaging-socket-path <path> hidden
    --metadata <value> hidden
    --on-branch <branch> hidden
    --parent-session-id <id> hidden
    --permission-prompt-tool <tool> hidden
    --plan-mode-required hidden
    --plugin-dir-no-mcp <path> hidden
    --pool <value> hidden
    --prefill <text> hidden
    --prefill-b64 <value> hidden
    --proactivity <level> hidden
    --project-config-root <dir> hidden
    --rc [name] hidden
    --ref <ref> hidden
    --remote [description|session_id|url] hidden
    --resume-drops-turn <value> hidden
    --resume-session-at <value> hidden
    --rewind-files <user-message-id> hidden
    --sdk-url <url> hidden
    --session-mirror hidden
    --system-prompt-file <file> hidden
    --task-budget <tokens> hidden
    --team-name <name> hidden
    --teammate-mode <mode> =auto|tmux|iterm2|in-process hidden
    --thinking <mode> =enabled|adaptive|disabled hidden
    --thinking-display <display> =summarized|omitted|highlights hidden
    --tree-ready-file <file> hidden
    --workload <value> hidden
    -V hidden";

/// With any of these the real program does something other than a session here and now.
const ELSEWHERE: &str = "--attach-serve --await-claim --bg --cloud --desktop --environment --from-pr --init-only \
    --remote --rewind-files --sdk-url --teleport --worktree";

const fn subcommand(name: &'static str, about: &'static str) -> Command {
    Command { name, about, operands: "[args...]", ..Command::EMPTY }
}

const CLAUDE: Command = Command {
    name: "claude",
    about: "Claude Code - starts an interactive session by default, use -p/--print for non-interactive output",
    flags: &[SHOWN, HIDDEN],
    operands: "[prompt...]",
    commands: &[
        subcommand("accept-program", "Accept a program that has moved"),
        subcommand("agents", "Manage background agents"),
        subcommand("attach", "Open a background session"),
        Command {
            name: "auth",
            about: "Manage authentication",
            commands: &[
                subcommand("login", "Sign in"),
                subcommand("logout", "Sign out"),
                Command { flags: &["--json\n--text"], ..subcommand("status", "Show authentication status") },
            ],
            ..Command::EMPTY
        },
        subcommand("auto-mode", "Inspect auto mode"),
        subcommand("doctor", "Check the installation"),
        subcommand("gateway", "Run the gateway"),
        subcommand("import", "Import another agent's settings"),
        subcommand("install", "Install the native build"),
        subcommand("logs", "Print a background session's output"),
        subcommand("mcp", "Manage MCP servers"),
        subcommand("plugin plugins", "Manage plugins"),
        subcommand("purge", "Delete a project's data"),
        subcommand("respawn", "Restart a background session"),
        subcommand("rm", "Remove a background session"),
        subcommand("setup-token", "Set up a long-lived token"),
        subcommand("stop kill", "Stop a background session"),
        subcommand("ultrareview", "Review a branch in the cloud"),
        subcommand("update upgrade", "Install an update"),
    ],
};

/// What a command line asks for.
pub(super) enum Wish {
    Version,
    Session(Flags),
    AuthStatus { as_text: bool },
    Logout,
    Unimplemented(String),
}

pub(super) fn refusal(text: impl Into<String>) -> Ending {
    Ending { text: text.into(), status: 1 }
}

pub(super) fn read(args: &[String]) -> Result<Wish, Ending> {
    let unimplemented = |words: &[String]| Ok(Wish::Unimplemented(format!("`claude {}`", words.join(" "))));
    let is_command =
        |word: &str| CLAUDE.commands.iter().any(|it| it.name.split(' ').any(|name| name == word));
    // The flags of these are not declared.
    match args {
        [first, ..] if ["-v", "-V", "--version"].contains(&first.as_str()) => return Ok(Wish::Version),
        [first, second, ..] if first == "auth" && second == "login" => return unimplemented(&args[..2]),
        [first, ..] if first != "auth" && is_command(first) => return unimplemented(&args[..1]),
        _ => {}
    }
    let flags = Flags::read(args, &CLAUDE, Style::Commander)?;
    Ok(match flags.command[..] {
        _ if flags.has("--version -V") => Wish::Version,
        [] => {
            check_values(&flags).and_then(|()| check_together(&flags)).map_err(refusal)?;
            match ELSEWHERE.split_whitespace().find(|flag| flags.has(flag)) {
                Some(flag) => Wish::Unimplemented(format!("`claude {flag}`")),
                None => Wish::Session(flags),
            }
        }
        ["auth"] => {
            let help = Flags::read(&["auth".into(), "--help".into()], &CLAUDE, Style::Commander);
            return Err(refusal(help.err().map(|help| help.text).unwrap_or_default()));
        }
        ["auth", "status"] => Wish::AuthStatus { as_text: flags.has("--text") },
        ["auth", "logout"] => Wish::Logout,
        _ => Wish::Unimplemented(format!("`claude {}`", flags.command.join(" "))),
    })
}

pub(super) fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

pub(super) fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}

fn check_values(flags: &Flags) -> Result<(), String> {
    let check = |flag: &str, is_valid: fn(&str) -> bool, demand: &str| {
        let name = flag.split(' ').next().unwrap_or_default();
        let wrong = flags.values(name).find(|value| !is_valid(value));
        wrong.map_or(Ok(()), |value| {
            Err(format!("error: option '{flag}' argument '{value}' is invalid. {demand}"))
        })
    };
    check(
        "--permission-mode <mode>",
        |mode| super::permissions::mode_named(mode).is_some(),
        "Allowed choices are acceptEdits, auto, bypassPermissions, manual, dontAsk, plan.",
    )?;
    check("--max-turns <turns>", |text| number(text).is_some(), "must be a number")?;
    check("--max-thinking-tokens <tokens>", |text| number(text).is_some(), "must be a number")?;
    check(
        "--max-budget-usd <amount>",
        |text| number(text).is_some_and(|amount| amount > 0.0),
        "--max-budget-usd must be a number greater than 0",
    )?;
    check(
        "--task-budget <tokens>",
        |text| text.parse().is_ok_and(|tokens: u64| tokens > 0),
        "--task-budget must be a positive integer",
    )?;
    check(
        "--autocompact <auto|tokens>",
        |text| {
            let size = number(text.trim_end_matches(['k', 'K', 'm', 'M']));
            text == "auto" || size.is_some_and(|size| size >= 100.0 || text.ends_with(['m', 'M']))
        },
        "It must be 'auto', or at least 100k (e.g. 500k, 200000, or 200 as shorthand)",
    )
}

fn check_together(flags: &Flags) -> Result<(), String> {
    let [takes_stream, gives_stream] =
        ["--input-format", "--output-format"].map(|flag| flags.value(flag) == Some("stream-json"));
    let id = flags.value("--session-id");
    let faults = [
        (flags.has("--tmux") && !flags.has("--worktree"), "--tmux requires --worktree"),
        (
            id.is_some() && flags.has("--continue --resume") && !flags.has("--fork-session"),
            "--session-id with --continue or --resume also needs --fork-session.",
        ),
        (id.is_some_and(|id| !is_uuid(id)), "Invalid session ID. Must be a valid UUID."),
        (
            flags.has("--await-initialize") && !takes_stream,
            "--await-initialize requires --input-format=stream-json.",
        ),
        (takes_stream && !gives_stream, "--input-format=stream-json requires output-format=stream-json."),
        (
            flags.has("--replay-user-messages") && !takes_stream,
            "--replay-user-messages requires both --input-format=stream-json and --output-format=stream-json.",
        ),
        (
            flags.has("--include-partial-messages") && !gives_stream,
            "--include-partial-messages requires --print and --output-format=stream-json.",
        ),
        (flags.has("--resume-session-at") && !flags.has("--resume"), "--resume-session-at requires --resume"),
        (
            gives_stream && !flags.has("--verbose"),
            "When using --print, --output-format=stream-json requires --verbose",
        ),
    ];
    faults.iter().find(|(is_so, _)| *is_so).map_or(Ok(()), |(_, fault)| Err(format!("Error: {fault}")))
}
