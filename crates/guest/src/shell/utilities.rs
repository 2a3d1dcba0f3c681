//! The small programs of a Linux machine that hosts start. A use that is not known here is an escape.

use super::process_list;
use crate::call::Refusal;
use crate::files::normalised;
use crate::session::{Context, Escape};
use crate::state::Guest;
use crate::{children, executable};
use std::io;
use std::path::PathBuf;
use std::time::Duration;
use tokio::io::AsyncWriteExt;

pub(super) struct Utility<'a> {
    pub own: &'a Guest,
    pub context: &'a Context,
}

impl Utility<'_> {
    /// Gives its status.
    pub async fn run(&self, name: &str, args: &[String]) -> Result<i32, Escape> {
        let status = self.run_known(name, &Vec::from_iter(args.iter().map(String::as_str))).await?;
        status.ok_or_else(|| {
            format!("runs `{name} {}`, which is more than the simulated {name} knows", args.join(" ")).into()
        })
    }

    async fn run_known(&self, name: &str, args: &[&str]) -> Result<Option<i32>, Escape> {
        let (Guest { world, overlay, .. }, Context { env, cwd, .. }) = (self.own, self.context);
        let is_plain =
            |words: &[&str]| words.iter().all(|word| !word.starts_with('-') && !word.contains('\\'));
        let (text, has_succeeded) = match (name, args) {
            ("true" | "false", _) => (String::new(), name == "true"),
            ("echo", ["-n", said @ ..]) if is_plain(said) => (said.join(" "), true),
            ("echo", said) if is_plain(said) => (said.join(" ") + "\n", true),
            ("printf", [format, values @ ..]) => match printf(format, values) {
                Some(text) => (text, true),
                None => return Ok(None),
            },
            ("pwd", []) => (format!("{}\n", cwd.display()), true),
            ("env" | "printenv", []) => {
                (env.iter().map(|(key, value)| format!("{key}={value}\n")).collect(), true)
            }
            ("printenv", [key]) => {
                env.get(*key).map(|value| (format!("{value}\n"), true)).unwrap_or_default()
            }
            ("which", [program]) | ("command", ["-v", program]) if is_plain(&[program]) => {
                let Ok(file) = executable::locate(overlay, program, env, cwd) else {
                    return Ok(Some(if name == "which" { 1 } else { super::NOT_FOUND }));
                };
                (format!("{}\n", file.display()), true)
            }
            ("test", words) | ("[", [words @ .., "]"]) => {
                return Ok(self.test(words).map(|it| i32::from(!it)));
            }
            ("sleep", [seconds]) => {
                let time = seconds.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
                match time {
                    Some(time) => world.sleep(time).await,
                    None if *seconds == "infinity" => std::future::pending().await,
                    None => return Ok(None),
                }
                (String::new(), true)
            }
            ("cat", []) => {
                let copied = tokio::io::copy(&mut world.stdin(), &mut world.stdout()).await;
                (String::new(), copied.is_ok())
            }
            ("cat", files) if is_plain(files) => return self.cat(files).await,
            ("kill", ["-s", signal, pids @ ..]) => return self.kill(signal, pids).await,
            ("kill", [signal, pids @ ..]) if signal.starts_with('-') => return self.kill(signal, pids).await,
            ("kill", pids) => return self.kill("TERM", pids).await,
            ("ps", _) => match process_list::ps(&world.processes().await?, world.unix_ms(), args) {
                Some(listed) => listed,
                None => return Ok(None),
            },
            ("pgrep" | "pkill", _) => {
                let is_signal =
                    |word: &str| word.starts_with('-') && word != "-P" && word == word.to_uppercase();
                let (signal, args) = match args {
                    [signal, rest @ ..] if name == "pkill" && is_signal(signal) => (*signal, rest),
                    _ => ("TERM", args),
                };
                let all = world.processes().await?;
                let Some(pids) = process_list::pgrep(&all, world.id().pid, args) else { return Ok(None) };
                if name == "pkill" && !pids.is_empty() {
                    return self.kill(signal, &Vec::from_iter(pids.iter().map(String::as_str))).await;
                }
                (pids.iter().map(|pid| format!("{pid}\n")).collect(), !pids.is_empty())
            }
            _ => return Ok(None),
        };
        let is_written = world.stdout().write_all(text.as_bytes()).await.is_ok();
        Ok(Some(i32::from(!(has_succeeded && is_written))))
    }

    fn place(&self, path: &str) -> PathBuf {
        normalised(&self.context.cwd.join(path))
    }

    /// From either disk.
    pub async fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let path = self.place(path);
        if self.own.overlay.is_simulated(&path) {
            self.own.world.fs().read(path).await
        } else {
            std::fs::read(path)
        }
    }

    /// Prints a line on stderr, and gives `status`.
    pub async fn fail(&self, message: &str, status: i32) -> i32 {
        let _ = self.own.world.stderr().write_all(format!("{message}\n").as_bytes()).await;
        status
    }

    pub async fn complain(&self, name: &str, target: &str, error: io::Error, status: i32) -> i32 {
        let error = error.to_string();
        let cause = error.split(" (os error").next().unwrap_or_default();
        self.fail(&format!("{name}: {target}: {cause}"), status).await
    }

    async fn cat(&self, files: &[&str]) -> Result<Option<i32>, Escape> {
        let mut status = 0;
        for file in files {
            if ["/proc", "/dev", "/sys"].iter().any(|live| self.place(file).starts_with(live)) {
                return Ok(None);
            }
            match self.read(file).await {
                Ok(bytes) => status |= i32::from(self.own.world.stdout().write_all(&bytes).await.is_err()),
                Err(error) => status = self.complain("cat", file, error, 1).await,
            }
        }
        Ok(Some(status))
    }

    fn test(&self, words: &[&str]) -> Option<bool> {
        Some(match *words {
            [one, "=", other] => one == other,
            [one, "!=", other] => one != other,
            ["!", ref rest @ ..] => !self.test(rest)?,
            ["-n", text] => !text.is_empty(),
            ["-z", text] => text.is_empty(),
            [test @ ("-e" | "-f" | "-d" | "-s" | "-S" | "-x"), path] if !path.starts_with("/proc") => {
                self.own.overlay.look(&self.place(path)).is_some_and(|found| match test {
                    "-f" => found.kind.is_file(),
                    "-d" => found.kind.is_dir(),
                    "-s" => found.size > 0,
                    "-S" => found.kind.is_socket(),
                    "-x" => found.mode & 0o111 != 0,
                    _ => true,
                })
            }
            _ => return None,
        })
    }

    async fn kill(&self, signal: &str, pids: &[&str]) -> Result<Option<i32>, Escape> {
        let name = signal.trim_start_matches('-').trim_start_matches("SIG");
        let name = name.parse().map_or_else(|_| name.to_owned(), sessim_world::os::signal_name);
        let (name, mut status) = (if name.is_empty() { "TERM".into() } else { name }, None);
        for pid in pids.iter().filter(|pid| **pid != "--") {
            let Ok(number) = pid.parse() else { return Ok(None) };
            *status.get_or_insert(0) |=
                match children::kill(self.own, number, Some(name.clone()).filter(|it| it != "0")).await {
                    Ok(()) => 0,
                    Err(Refusal::Error(error)) => self.complain("kill", pid, error, 1).await,
                    Err(escape) => return Err(escape.into()),
                };
        }
        Ok(status)
    }
}

/// For a format with no more than `\n`, and one `%s` for each value.
fn printf(format: &str, values: &[&str]) -> Option<String> {
    let format = format.replace("\\n", "\n");
    let pieces = Vec::from_iter(format.split("%s"));
    let is_known = pieces.len() == values.len() + 1 && pieces.iter().all(|it| !it.contains(['%', '\\']));
    let filled = pieces.iter().zip(values.iter().chain([&""])).flat_map(|(piece, value)| [*piece, *value]);
    is_known.then(|| filled.collect())
}
