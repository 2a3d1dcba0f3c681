//! A confined run against decoys that each case makes: a folder, a process and a server.

use crate::probe::{ProbeOrder, errno};
use crate::rig::{self, Rig};
use libtest_mimic::Trial;
use sessim_world::fs::OpenOptions;
use sessim_world::process::{Command, ProcessId};
use std::fs;
use std::net::{SocketAddr, TcpListener};
use std::process::{self, Stdio};

pub fn trials() -> Vec<Trial> {
    vec![
        rig::os_trial("confined::no_operation_reaches_outside", no_operation_reaches_outside),
        rig::os_trial("confined::strangers_seem_absent", strangers_seem_absent),
        rig::os_trial("confined::only_the_runs_own_ports_answer", only_the_runs_own_ports_answer),
    ]
}

fn no_operation_reaches_outside() {
    let outside = tempfile::tempdir().unwrap();
    let path = outside.path().canonicalize().unwrap();
    fs::write(path.join("file"), "decoy").unwrap();
    fs::create_dir(path.join("folder")).unwrap();
    let refusals = rig::confine(|rig: Rig| {
        Box::pin(async move {
            let fs = rig.world.fs();
            fs.write("own", "").await.unwrap();
            fs.symlink(&path, "out").await.unwrap();
            fs.symlink("out/new", "dangling").await.unwrap();
            let climb = "../".repeat(rig.machine.root().components().count());
            let errors = [
                errno(fs.read(path.join("file")).await),
                errno(fs.read(format!("{climb}{}/file", path.display())).await),
                errno(fs.open("out/file", OpenOptions::Append(0o644)).await),
                errno(fs.write("dangling", "").await),
                errno(fs.rename("out/file", "taken").await),
                errno(fs.rename("own", "out/file").await),
                errno(fs.remove_file("out/file").await),
                errno(fs.remove_dir("out/folder").await),
                errno(fs.make_dir("out/new").await),
                errno(fs.list_dir("out").await),
                errno(fs.sync_dir("out").await),
                errno(fs.metadata("out").await),
                errno(fs.link_metadata("out/file").await),
                errno(fs.read_link("out/file").await),
                errno(fs.canonicalize("out").await),
                errno(fs.symlink("own", "out/new").await),
                errno(fs.hard_link("out/file", "taken").await),
                errno(fs.hard_link("own", "out/new").await),
                errno(fs.set_mode("out/file", 0o777).await),
                errno(rig.machine.install(&rig.machine.root().join("out/new"), "")),
                errno(Command::new("probe").current_dir("out").spawn(&rig.world).await),
            ];
            assert_eq!(errors, ["EACCES"; 21]);
            let (_child, probe) = rig.probe().await;
            let written = rig.try_tell(probe, ProbeOrder::Write("out/file".into(), String::new())).await;
            assert_eq!(written, Err("EACCES".into()));
            fs.remove_all("out").await.unwrap();
        })
    });
    assert_eq!(refusals.len(), 22, "{refusals:#?}");
    assert!(refusals[21].starts_with("probe may not write /"), "{}", refusals[21]);
    assert_eq!(fs::read(outside.path().join("file")).unwrap(), b"decoy");
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 2);
}

fn strangers_seem_absent() {
    let mut decoy = process::Command::new("cat").env("DECOY", "1").stdin(Stdio::piped()).spawn().unwrap();
    let pid = decoy.id();
    let id: ProcessId =
        rig::supervise(|rig| Box::pin(async move { rig.world.process(pid).await.unwrap().unwrap().id }));
    let refusals = rig::confine(|rig| {
        Box::pin(async move {
            assert!(rig.world.process(pid).await.unwrap().is_none());
            assert_eq!(errno(rig.world.process_env(pid, "DECOY").await), "ESRCH");
            assert!(rig.world.open_process(id).unwrap().is_none());
            // The driver's process is the tester's, with the user's variables.
            assert_eq!(errno(rig.world.process_env(process::id(), "DECOY").await), "ESRCH");
            let (_child, own) = rig.probe().await;
            assert!(rig.is_alive(own).await && rig.world.open_process(own).unwrap().is_some());
        })
    });
    assert!(refusals.is_empty() && decoy.wait().unwrap().success());
}

fn only_the_runs_own_ports_answer() {
    let decoy = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = decoy.local_addr().unwrap();
    let refusals = rig::confine(|rig| {
        Box::pin(async move {
            assert_eq!(errno(rig.world.connect(address).await), "ECONNREFUSED");
            // Linux would take this address for the decoy's.
            let everywhere = SocketAddr::from(([0, 0, 0, 0], address.port()));
            assert_eq!(errno(rig.world.connect(everywhere).await), "EACCES");
            assert_eq!(errno(rig.world.listen(everywhere).await), "EACCES");
            let (_child, probe) = rig.probe().await;
            let own = serde_json::from_value(rig.tell(probe, ProbeOrder::Serve).await).unwrap();
            rig.world.connect(own).await.unwrap();
        })
    });
    decoy.set_nonblocking(true).unwrap();
    assert!(decoy.accept().is_err());
    assert!(refusals.len() == 2 && refusals.iter().all(|refusal| refusal.ends_with("is not loopback")));
}
