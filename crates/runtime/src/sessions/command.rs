//! Starts a provider: the checked executable, a scrubbed environment, a group of its own.

use super::Session;
use super::record::{Options, Provider, SPAWN_TOKEN};
use crate::secrets::secrets_in;
use crate::{Error, Result, Settings};
use serde_json::json;
use sessim_world::World;
use sessim_world::fs::{File, OpenOptions};
use sessim_world::process::{Child, Command};
use sha2::{Digest, Sha256};
use std::io;

impl Provider {
    /// What errors call its program.
    pub(super) fn program(self) -> &'static str {
        match self {
            Self::Opencode => "proxy",
            Self::Codex => "codex",
        }
    }
}

impl Session {
    /// The secrets among the variables that its provider gets.
    pub(super) fn secrets(&self, options: &Options) -> Vec<String> {
        let settings = &self.shared.settings;
        let passed = settings.pass_env.iter().filter_map(|key| Some((key, self.world().var(key)?)));
        let given = settings.executable(options.provider).env.iter().chain(&options.env);
        let variables = passed.chain(given.map(|(key, value)| (key, value.as_str())));
        variables.flat_map(|(key, value)| secrets_in(key, &value.into())).collect()
    }

    pub(super) async fn spawn_provider(&self, options: &Options, token: &str) -> Result<Child> {
        let world = self.world();
        let executable = self.shared.settings.executable(options.provider);
        let mut leading = match options.provider {
            _ if !executable.command.is_empty() => executable.command.clone(),
            Provider::Opencode => self.shared.context.own_program("proxy"),
            Provider::Codex => vec!["codex".to_owned()],
        };
        let program = &leading.remove(0);
        let passed = self.shared.settings.pass_env.iter().filter_map(|key| Some((key, world.var(key)?)));
        let command = Command::new(program).args(leading).env_clear().envs(passed);
        let command = match options.provider {
            Provider::Codex => command.arg("app-server"),
            Provider::Opencode => {
                let directory = self.shared.context.directory.join("opencode");
                let settings = world.var(Settings::VARIABLE).map(|path| world.current_dir().join(path));
                let settings = settings.map(|path| (Settings::VARIABLE, path.to_string_lossy().into_owned()));
                command.arg("--dir").arg(directory.to_string_lossy()).envs(settings)
            }
        };
        let mut command = (command.envs(&executable.env).envs(&options.env))
            .envs([("SESSIM_SESSION", self.name.as_str()), (SPAWN_TOKEN, token)])
            .current_dir(&options.workspace)
            .piped()
            .new_group();
        if let Some(pinned) = &executable.sha256 {
            command = command.executable(&open_pinned(world, program, pinned).await?);
        }
        command.spawn(world).await.map_err(|error| {
            Error::new("spawn-failed", format!("cannot start {program} in {}: {error}", options.workspace))
        })
    }
}

/// The open file is what runs, so nothing that is put at its path after the check can.
async fn open_pinned(world: &World, program: &str, pinned: &str) -> Result<File> {
    let unreadable = |error| Error::new("spawn-failed", format!("cannot read {program}: {error}"));
    let (path, file) = find(world, program).await.map_err(unreadable)?;
    let found = sha256(&file).await.map_err(unreadable)?;
    if !found.eq_ignore_ascii_case(pinned) {
        world.warn("an executable is not the pinned one", json!({ "path": path, "sha256": found }));
        let cause = format!("{path} has the SHA-256 {found}, not the pinned {pinned}");
        return Err(Error::new("pin-mismatch", cause));
    }
    Ok(file)
}

async fn find(world: &World, program: &str) -> io::Result<(String, File)> {
    if program.contains('/') {
        return Ok((program.to_owned(), world.fs().open(program, OpenOptions::Read).await?));
    }
    for folder in world.var("PATH").unwrap_or_default().split(':').filter(|folder| !folder.is_empty()) {
        let path = format!("{folder}/{program}");
        if let Ok(file) = world.fs().open(&path, OpenOptions::Read).await {
            return Ok((path, file));
        }
    }
    Err(io::Error::new(io::ErrorKind::NotFound, "it is not on PATH"))
}

async fn sha256(file: &File) -> io::Result<String> {
    // Providers run to hundreds of megabytes.
    const PIECE: usize = 1 << 20;
    let mut hash = Sha256::new();
    for offset in (0..).step_by(PIECE) {
        let piece = file.read_at(offset, PIECE).await?;
        hash.update(&piece);
        if piece.len() < PIECE {
            break;
        }
    }
    Ok(format!("{:x}", hash.finalize()))
}
