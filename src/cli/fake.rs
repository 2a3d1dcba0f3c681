//! `sessim fake`.

use sessim_conformance::install::{Fake, Folder, Script};
use sessim_harness::command::{Error, Status};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  sessim fake acp --script slow.yaml
  sessim fake opencode --port 4096
  sessim fake install ./bin --script slow.yaml && PATH=$PWD/bin:$PATH npm test")]
pub(super) struct Args {
    #[command(subcommand)]
    which: Which,
}

#[derive(clap::Subcommand)]
enum Which {
    /// An agent that speaks the Agent Client Protocol
    Acp(Launch),
    /// Claude Code, in stream-json unless the arguments say otherwise
    Claude(Launch),
    /// Codex, as `app-server` unless the arguments say otherwise
    Codex(Launch),
    /// `codex exec --json`
    CodexExec(Launch),
    /// OpenCode, as `serve` unless the arguments say otherwise
    Opencode(Launch),
    /// OpenCode 2, as `serve` unless the arguments say otherwise
    Opencode2(Launch),
    /// The code-mode host, which is the same as `sessim cell-host`
    #[cfg(feature = "runtime")]
    CodeMode,
    /// A model server for the OpenAI, Anthropic and Gemini APIs. It prints its URL
    Model(Launch),
    /// An MCP server with no tools, on stdio
    Mcp {
        /// A file to create when a client initializes it
        marker: Option<String>,
    },
    /// Write stand-ins named codex, claude, opencode, opencode2 and acp-agent into a folder
    Install {
        dir: PathBuf,
        /// Copy this script, log or imported scenario there, for all of them
        #[arg(long, value_name = "FILE")]
        script: Option<PathBuf>,
        /// Replace the folder's script even if you wrote or edited it
        #[arg(long, requires = "script")]
        force: bool,
        /// Leave keys and tokens in their journals, for tests that look for made-up ones there
        #[arg(long)]
        keep_secrets: bool,
    },
    /// What an installed stand-in runs
    #[command(hide = true)]
    Launch {
        dir: PathBuf,
        name: String,
        #[arg(last = true)]
        args: Vec<String>,
    },
}

#[derive(clap::Args)]
struct Launch {
    /// What it does: a script in YAML or JSON, a log, or an imported scenario
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// Run as this launch, with no interposer, because the parent is one
    #[arg(long, hide = true)]
    bare_launch: Option<u64>,
    /// The real program's arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<String>,
}

pub(super) fn run(args: Args) -> Status {
    exit_status(args.which).map(|status| status as u8).map_err(Error::BadInput)
}

fn exit_status(which: Which) -> Result<i32, String> {
    let (fake, Launch { script, bare_launch, args }) = match which {
        Which::Acp(launch) => (Fake::Acp, launch),
        Which::Claude(launch) => (Fake::Claude, launch),
        Which::Codex(launch) => (Fake::Codex, launch),
        Which::CodexExec(launch) => (Fake::CodexExec, launch),
        Which::Opencode(launch) => (Fake::Opencode, launch),
        Which::Opencode2(launch) => (Fake::Opencode2, launch),
        Which::Model(launch) => (Fake::Model, launch),
        Which::Mcp { marker } => {
            return Ok(sessim_world::os::run("mcp", Vec::from_iter(marker), sessim_fakes::acp::mcp_main));
        }
        #[cfg(feature = "runtime")]
        Which::CodeMode => {
            return Ok(sessim_world::os::run("cell-host", Vec::new(), sessim_runtime::cells::server::main));
        }
        Which::Install { dir, script, force, keep_secrets } => {
            return install(dir, script, force, keep_secrets);
        }
        Which::Launch { dir, name, args } => return Folder(dir).launch(&name, args),
    };
    match bare_launch {
        Some(launch) => {
            Script::read_again(script.as_deref()).and_then(|script| fake.run_bare(&script, launch, args))
        }
        None => fake.run(script.as_deref(), fake.in_protocol_mode(args)),
    }
}

fn install(dir: PathBuf, script: Option<PathBuf>, force: bool, keep_secrets: bool) -> Result<i32, String> {
    Script::read_if_any(script.as_deref())?.warn();
    let cannot = |cause: String| format!("cannot install in {}: {cause}", dir.display());
    Folder::check_names(&dir).map_err(|error| cannot(error.to_string()))?;
    script.map_or(Ok(()), |script| Folder(dir.clone()).adopt_script(&script, force)).map_err(cannot)?;
    let folder = Folder::install(&dir).map_err(|error| cannot(error.to_string()))?;
    if !keep_secrets {
        folder.redact_journals().map_err(|error| cannot(error.to_string()))?;
    }
    eprintln!(
        "Installed codex, claude, opencode, opencode2 and acp-agent in {}. Put that folder first on PATH.",
        dir.display()
    );
    Ok(0)
}
