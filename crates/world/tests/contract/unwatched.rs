//! The OS world seen from outside a run.

use crate::rig::{self, Rig};
use libtest_mimic::Trial;
use serde_json::{Value, json};
use sessim_world::launcher;
use sessim_world::process::Command;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{self, Stdio};
use tokio::io::{AsyncBufReadExt, BufReader};

pub fn trials() -> Vec<Trial> {
    vec![
        rig::os_trial("unwatched::streams_may_be_files", streams_may_be_files),
        rig::os_trial("unwatched::shared_streams_stay_blocking", shared_streams_stay_blocking),
        rig::os_trial("unwatched::a_run_takes_its_daemons_with_it", a_run_takes_its_daemons_with_it),
    ]
}

fn cat(folder: &Path) -> process::Command {
    fs::write(folder.join("cat"), launcher::write("/unused", &["cat".into(), "leading".into()])).unwrap();
    let mut command = process::Command::new(std::env::current_exe().unwrap());
    command.arg(launcher::FLAG).arg(folder.join("cat")).arg("rest").stderr(Stdio::piped());
    command
}

fn streams_may_be_files() {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("in"), folder.path().join("out"));
    fs::write(&input, "text").unwrap();
    let mut command = cat(folder.path());
    let ended =
        command.stdin(File::open(input).unwrap()).stdout(File::create(&output).unwrap()).output().unwrap();
    assert_eq!((ended.status.code(), fs::read(output).unwrap()), (Some(0), b"text".to_vec()));
    let logged: Value = serde_json::from_slice(&ended.stderr).unwrap();
    assert_eq!(
        logged,
        json!({ "level": "info", "message": "copying", "fields": { "args": ["leading", "rest"] } })
    );
}

fn shared_streams_stay_blocking() {
    let socket = || UnixStream::pair().map(|(a, b)| (OwnedFd::from(a), OwnedFd::from(b))).unwrap();
    let pipe = || std::io::pipe().map(|(a, b)| (OwnedFd::from(a), OwnedFd::from(b))).unwrap();
    for ((stdin, feed), (drain, stdout)) in [(socket(), socket()), (pipe(), pipe())] {
        let folder = tempfile::tempdir().unwrap();
        let mut child = cat(folder.path())
            .stdin(stdin.try_clone().unwrap())
            .stdout(stdout.try_clone().unwrap())
            .spawn()
            .unwrap();
        let feeder = std::thread::spawn(|| File::from(feed).write_all(&vec![7; 1 << 20]).unwrap());
        let mut copied = vec![0; 1 << 20];
        File::from(drain).read_exact(&mut copied).unwrap();
        feeder.join().unwrap();
        assert!(child.wait().unwrap().success() && copied.iter().all(|byte| *byte == 7));
        for shared in [stdin, stdout] {
            assert!(!rustix::fs::fcntl_getfl(shared).unwrap().contains(rustix::fs::OFlags::NONBLOCK));
        }
    }
}

/// Starts a process with no parent, group or environment to tell where it came from.
async fn daemon(rig: &Rig) -> u32 {
    let script = "(setsid env -i /bin/sh -c 'echo $$; exec sleep 600' &)";
    let child = rig.start(Command::new("/bin/sh").args(["-c", script]).piped()).await;
    child.process.exited().await;
    BufReader::new(child.stdout.unwrap()).lines().next_line().await.unwrap().unwrap().parse().unwrap()
}

fn a_run_takes_its_daemons_with_it() {
    rig::supervise(|rig| {
        Box::pin(async move {
            let ours = daemon(&rig).await;
            let other_run = || rig::supervise(|rig| Box::pin(async move { daemon(&rig).await }));
            let theirs = std::thread::spawn(other_run).join().unwrap();
            assert!(rig.world.process(theirs).await.unwrap().is_none());
            assert!(rig.world.process(ours).await.unwrap().is_some());
        })
    });
}
