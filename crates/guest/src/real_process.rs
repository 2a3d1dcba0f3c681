//! A guest's real process, and the channel to its shim.
//!
//! Every read blocks the simulator's thread on purpose: otherwise its clock would jump while the guest computes.

use crate::call::Request;
use crate::installation::Installation;
use crate::jail;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;
use tempfile::NamedTempFile;

macro_rules! sources {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../shim/", $name)))),*] };
}

const BOOT: &str = include_str!("../shim/boot.cjs");
const SOURCES: &[(&str, &str)] = sources! {
    "actors.js" "channel.js" "children.js" "clock.js" "descriptors.js" "escapes.js" "file-operations.js"
    "file-routing.js" "file-shortcuts.js" "handles.js" "internals.js" "loop.js" "main.js" "network.js"
    "own-process.js" "process-files.js" "random.js" "real-work.js" "standard-streams.js" "terminals.js"
    "watchers.js"
};

/// How long a guest may compute, or wait for something real, between two calls. It is less than the watchdog's time.
const SILENCE_MAX: Duration = Duration::from_secs(25);
const SILENCE_STEP: Duration = Duration::from_millis(500);
const LAST_WORDS_SIZE_MAX: u64 = 1 << 20;

/// Dropping it kills the process.
pub(crate) struct RealProcess {
    child: Child,
    channel: BufReader<UnixStream>,
    /// Its real stdout and stderr. Only Node itself writes there, as it does of an uncaught error.
    native_output: File,
    _boot: NamedTempFile,
}

impl RealProcess {
    /// `hello` is for the shim, which gets `ownOptions` too.
    pub fn start(
        installation: &Installation,
        args: &[String],
        env: &BTreeMap<String, String>,
        mut hello: Value,
    ) -> io::Result<Self> {
        let mut boot = tempfile::Builder::new().prefix("sessim-boot-").suffix(".cjs").tempfile()?;
        boot.write_all(BOOT.as_bytes())?;
        // Node would act on these before the shim has loaded.
        let early = ["NODE_OPTIONS", "NODE_CHANNEL_FD", "NODE_COMPILE_CACHE", "NODE_V8_COVERAGE"];
        let options = env.get("NODE_OPTIONS").and_then(|options| shlex::split(options)).unwrap_or_default();
        let own_options = ["--expose-internals".as_ref(), "--require".as_ref(), boot.path().as_os_str()];
        hello["ownOptions"] = (own_options.len() + options.len()).into();

        let ((ours, theirs), native_output) = (UnixStream::pair()?, tempfile::tempfile()?);
        ours.set_read_timeout(Some(SILENCE_STEP))?;
        let mut command = Command::new(&installation.node);
        command
            .args(own_options)
            .args(options)
            .args(args)
            .current_dir(&installation.project)
            .process_group(0);
        command.env_clear().envs(env.iter().filter(|(key, _)| !early.contains(&key.as_str())));
        // tsx keeps a cache, partly from a thread that has no shim and may not write.
        if args.iter().any(|arg| arg.split(['/', '=']).any(|part| part == "tsx")) {
            command.env("TSX_DISABLE_CACHE", "1");
        }
        command.env("SESSIM_GUEST_BOOT", "1").stdin(OwnedFd::from(theirs));
        jail::confine(command.stdout(native_output.try_clone()?).stderr(native_output.try_clone()?));
        let child = command.spawn()?;
        // It holds the other end, which must close when the process ends.
        drop(command);

        let mut process = Self { child, channel: BufReader::new(ours), native_output, _boot: boot };
        let sources = Value::from_iter(SOURCES.iter().copied());
        process.send(&json!({ "sources": sources, "hello": hello }), &[]);
        Ok(process)
    }

    /// If the process has ended, the next `receive` says so.
    pub fn send(&mut self, message: &Value, bytes: &[u8]) {
        let json = message.to_string();
        let [json_size, size] = [json.len(), bytes.len()].map(|size| (size as u32).to_le_bytes());
        let _ = self.channel.get_mut().write_all(&[&json_size, &size, json.as_bytes(), bytes].concat());
    }

    /// `None` once the process has ended. An error continues a sentence that starts with the guest.
    pub fn receive(&mut self) -> Result<Option<(Request, Vec<u8>)>, String> {
        let Some(sizes) = self.read(8)? else { return Ok(None) };
        let size_at = |at: usize| u32::from_le_bytes([0, 1, 2, 3].map(|byte| sizes[at + byte])) as usize;
        let (Some(json), Some(bytes)) = (self.read(size_at(0))?, self.read(size_at(4))?) else {
            return Ok(None);
        };
        let text = || String::from_utf8_lossy(&json[..json.len().min(200)]);
        let request = serde_json::from_slice(&json)
            .map_err(|_| format!("makes a call that sessim cannot read: {}", text()))?;
        Ok(Some((request, bytes)))
    }

    fn read(&mut self, size: usize) -> Result<Option<Vec<u8>>, String> {
        let (mut bytes, mut filled, mut silence) = (vec![0; size], 0, Duration::ZERO);
        while filled < size {
            match self.channel.read(&mut bytes[filled..]).map_err(|error| error.kind()) {
                Ok(count @ 1..) => filled += count,
                Err(ErrorKind::Interrupted) => {}
                // Counted in steps, so that a suspension of sessim counts as one.
                Err(ErrorKind::WouldBlock | ErrorKind::TimedOut) if silence < SILENCE_MAX => {
                    silence += SILENCE_STEP
                }
                Err(ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                    let time = SILENCE_MAX.as_secs();
                    return Err(format!("has computed, or waited for something real, for {time}s on end"));
                }
                _ => return Ok(None),
            }
        }
        Ok(Some(bytes))
    }

    /// How it ended, and what Node itself printed.
    pub fn finish(&mut self) -> io::Result<(ExitStatus, Vec<u8>)> {
        let (status, mut printed) = (self.child.wait()?, Vec::new());
        self.native_output.rewind()?;
        (&self.native_output).take(LAST_WORDS_SIZE_MAX).read_to_end(&mut printed)?;
        Ok((status, printed))
    }
}

impl Drop for RealProcess {
    fn drop(&mut self) {
        // Both do nothing once it has been waited for.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_file_of_the_shim_is_embedded() {
        let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/shim")).unwrap();
        let mut names = Vec::from_iter(folder.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.retain(|name| name.ends_with(".js"));
        names.sort();
        assert_eq!(names, Vec::from_iter(super::SOURCES.iter().map(|(name, _)| *name)));
    }
}
