//! As much of `sh -c` as starts and probes Node programs. Anything more is an escape.

mod words;

use crate::call::Refusal;
use crate::children;
use crate::executable::{self, Kind};
use crate::files::normalised;
use crate::installation::Installation;
use crate::network::is_socket;
use crate::session::{self, Context, Escape};
use crate::state::Guest;
use sessim_world::World;
use sessim_world::backstage::Backstage;
use sessim_world::fs::FileKind;
use std::rc::Rc;
use std::time::Duration;
use tokio::io::AsyncWriteExt;
use words::{Condition, next_command};

/// The statuses of a shell for a command that it cannot run, or cannot find.
const CANNOT_RUN: i32 = 126;
const NOT_FOUND: i32 = 127;
const KEYWORDS: [&str; 14] = [
    "if", "for", "while", "until", "case", "trap", "set", "export", "command", "wait", "eval", "read", ".",
    "!",
];

pub(crate) struct Shell<'a> {
    installation: &'a Installation,
    own: Rc<Guest>,
    context: Context,
}

impl<'a> Shell<'a> {
    pub fn new(
        installation: &'a Installation,
        world: &World,
        backstage: Backstage,
        context: Context,
    ) -> Self {
        Self {
            installation,
            own: Guest::new(world, backstage, tokio::sync::mpsc::unbounded_channel().0),
            context,
        }
    }

    /// Takes the arguments of `sh`.
    pub async fn interpret(&mut self, args: &[String]) -> Result<i32, Escape> {
        let [flag, line, positional @ ..] = args else { return Err("is a shell script".to_owned().into()) };
        if flag != "-c" {
            return Err(format!("is a shell with the argument {flag}").into());
        }
        let refusal =
            |what: String| Escape::from(format!("runs `{line}`, and the simulated shell has no `{what}`"));
        let (mut rest, mut condition, mut status) = (line.trim().chars().peekable(), Condition::Always, 0);
        while rest.peek().is_some() {
            let mut variables = self.context.env.clone();
            variables
                .extend(positional.iter().enumerate().map(|(at, value)| (at.to_string(), value.clone())));
            let (words, next) =
                next_command(&mut rest, &variables).map_err(|unknown| refusal(unknown.into()))?;
            let skipped = if status == 0 { Condition::IfFailed } else { Condition::IfSucceeded };
            if std::mem::replace(&mut condition, next) == skipped {
                continue;
            }
            let is_name = |name: &str| name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
            let assigned =
                words.iter().map_while(|word| word.split_once('=').filter(|(name, _)| is_name(name)));
            let mut context = self.context.clone();
            context.env.extend(assigned.clone().map(|(name, value)| (name.to_owned(), value.to_owned())));
            let argv = &words[assigned.count()..];
            status = match Vec::from_iter(argv.iter().map(String::as_str))[..] {
                [] if words.is_empty() => status,
                [] => return Err(refusal("=".into())),
                [keyword, ..] if KEYWORDS.contains(&keyword) => return Err(refusal(keyword.into())),
                ["exit"] => return Ok(status),
                ["exit", code] => return Ok(code.parse().unwrap_or(2)),
                ["exec", _, ..] => return self.execute(&argv[1..], context, true).await,
                ref words => match self.built_in(words).await? {
                    Some(has_succeeded) => i32::from(!has_succeeded),
                    None => self.execute(argv, context, rest.peek().is_none()).await?,
                },
            };
        }
        Ok(status)
    }

    /// Says whether it succeeded, if it is a command of the shell's own.
    async fn built_in(&mut self, words: &[&str]) -> Result<Option<bool>, Escape> {
        let Guest { world, overlay, .. } = &*self.own;
        let place = |path: &str| normalised(&self.context.cwd.join(path));
        Ok(Some(match *words {
            ["true" | ":", ..] => true,
            ["false", ..] => false,
            ["echo", ref said @ ..]
                if !said.iter().any(|word| word.starts_with('-') || word.contains('\\')) =>
            {
                world.stdout().write_all(format!("{}\n", said.join(" ")).as_bytes()).await.is_ok()
            }
            ["sleep", seconds] => {
                let time = seconds.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
                let Some(time) = time else { return Ok(None) };
                (world.sleep(time).await, true).1
            }
            ["cd", folder] => {
                let folder = place(folder);
                let found =
                    overlay.mirror(&folder).ok().and_then(|()| overlay.disk.metadata(&folder, true).ok());
                let is_folder = found.is_some_and(|found| found.kind == FileKind::Dir);
                if is_folder {
                    self.context.env.insert("PWD".into(), folder.display().to_string());
                    self.context.cwd = folder;
                }
                is_folder
            }
            ["test", test, path] | ["[", test, path, "]"] if overlay.is_simulated(&place(path)) => {
                let found = world.fs().metadata(place(path)).await;
                match test {
                    "-e" => found.is_ok(),
                    "-f" => found.is_ok_and(|found| found.kind == FileKind::File && !is_socket(&found)),
                    "-d" => found.is_ok_and(|found| found.kind == FileKind::Dir),
                    "-s" => found.is_ok_and(|found| found.size > 0),
                    "-S" => found.is_ok_and(|found| is_socket(&found)),
                    _ => return Ok(None),
                }
            }
            ["test", "-e" | "-f" | "-s" | "-S", path] | ["[", "-e" | "-f" | "-s" | "-S", path, "]"]
                if !place(path).exists() =>
            {
                false
            }
            ["kill", pid] => self.kill("-TERM", pid).await?,
            ["kill", signal, pid] | ["kill", "-s", signal, pid] => self.kill(signal, pid).await?,
            _ => return Ok(None),
        }))
    }

    async fn kill(&self, signal: &str, pid: &str) -> Result<bool, Escape> {
        let name = signal.trim_start_matches('-').trim_start_matches("SIG");
        let name = name.parse().map_or_else(|_| name.to_owned(), sessim_world::os::signal_name);
        let Ok(pid) = pid.parse() else { return Ok(false) };
        match children::kill(&self.own, pid, Some(name).filter(|name| name != "0")).await {
            Err(Refusal::Escape(what)) => Err(what.into()),
            sent => Ok(sent.is_ok()),
        }
    }

    /// Runs a program. If `is_last` and it is a guest, it takes this process over, as with `exec`.
    pub async fn execute(&self, argv: &[String], context: Context, is_last: bool) -> Result<i32, Escape> {
        let (Guest { world, backstage, overlay, .. }, [program, args @ ..]) = (&*self.own, argv) else {
            return Ok(0);
        };
        let kind = match executable::find(overlay, program, &context.env, &context.cwd) {
            Ok(Kind::Node(leading)) if is_last => {
                return session::run(self.installation, world, backstage, [&leading, args].concat(), context)
                    .await;
            }
            Ok(Kind::Shell) if is_last => {
                let mut inner = Shell::new(self.installation, world, backstage.clone(), context);
                return Box::pin(inner.interpret(args)).await;
            }
            Ok(kind) => kind,
            Err(Refusal::Escape(what)) => return Err(what.into()),
            Err(Refusal::Error(error)) => {
                let _ = world.stderr().write_all(format!("sh: {program}: {error}\n").as_bytes()).await;
                return Ok(if error.kind() == std::io::ErrorKind::NotFound { NOT_FOUND } else { CANNOT_RUN });
            }
        };
        let command = kind.command(overlay, program).args(args).env_clear().envs(context.env);
        let Ok(child) = command.current_dir(context.cwd).spawn(world).await else { return Ok(CANNOT_RUN) };
        let status = child.process.exited().await;
        let is_fatal = |number: &i32| Some(sessim_world::os::signal_name(*number)) == status.signal;
        Ok(status.code.unwrap_or_else(|| 128 + (1..=64).find(is_fatal).unwrap_or(0)))
    }
}
