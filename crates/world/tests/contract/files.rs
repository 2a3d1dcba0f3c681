//! Files across processes and crashes. [`crate::model`] covers what one process sees.

use crate::probe::{ProbeOrder, errno};
use crate::rig::{Rig, cases};
use sessim_world::fs::{Edit, OpenOptions};
use sessim_world::process::Signal;

cases! {
    Both: a_rename_replaces_the_name_and_not_the_file, a_link_is_followed_or_replaced,
        a_lock_lasts_as_long_as_its_holder, a_kill_keeps_what_was_written, a_new_name_changes_its_folders_time,
        a_file_is_edited_in_place, a_time_of_change_can_be_set;
    Sim: a_power_loss_keeps_what_was_synced, a_free_inode_is_reused_at_once;
}

async fn a_rename_replaces_the_name_and_not_the_file(rig: Rig) {
    let fs = rig.world.fs();
    fs.write("a", "old").await.unwrap();
    let old = fs.open("a", OpenOptions::Read).await.unwrap();
    fs.open("draft", OpenOptions::CreateNew(0o600)).await.unwrap().write_all(b"new").await.unwrap();
    fs.rename("draft", "a").await.unwrap();
    assert_eq!([old.read_all().await.unwrap(), fs.read("a").await.unwrap()], [b"old", b"new"]);
    let (before, after) = (old.metadata().unwrap(), fs.metadata("a").await.unwrap());
    assert_eq!((before.mode, after.mode), (0o644, 0o600));
    assert_ne!(before.inode, after.inode);
}

async fn a_file_is_edited_in_place(rig: Rig) {
    let fs = rig.world.fs();
    let open = async |path: &str, edit: Edit| fs.open(path, OpenOptions::Edit(edit)).await;
    let new = Edit { create: Some(0o600), exclusive: true, ..Edit::default() };
    assert_eq!(errno(open("a", Edit::default()).await.map(drop)), "ENOENT");
    assert_eq!(errno(open(".", Edit::default()).await.map(drop)), "EISDIR");
    open("a", new).await.unwrap().write_all(b"abcdef").await.unwrap();
    assert_eq!(errno(open("a", new).await.map(drop)), "EEXIST");

    let file = open("a", Edit::default()).await.unwrap();
    file.write_at(1, b"X").await.unwrap();
    file.set_len(3).await.unwrap();
    file.write_at(4, b"Y").await.unwrap();
    assert_eq!(file.read_all().await.unwrap(), b"aXc\0Y");
    open("a", Edit { append: true, ..Edit::default() }).await.unwrap().write_at(0, b"Z").await.unwrap();
    assert_eq!(file.read_at(4, 9).await.unwrap(), b"YZ");
    open("a", Edit { empty: true, ..Edit::default() }).await.unwrap();
    assert_eq!(file.metadata().map(|found| (found.size, found.mode)).unwrap(), (0, 0o600));
}

async fn a_time_of_change_can_be_set(rig: Rig) {
    let fs = rig.world.fs();
    fs.make_dir("folder").await.unwrap();
    fs.set_modified("folder", 1_234_567).await.unwrap();
    assert_eq!(fs.metadata("folder").await.unwrap().modified, 1_234_567);
    assert_eq!(errno(fs.set_modified("absent", 0).await), "ENOENT");
}

async fn a_link_is_followed_or_replaced(rig: Rig) {
    let fs = rig.world.fs();
    fs.symlink("target", "link").await.unwrap();
    fs.write("link", "through").await.unwrap();
    assert_eq!(fs.canonicalize("link").await.unwrap(), rig.machine.root().join("target"));
    fs.write("draft", "over").await.unwrap();
    fs.rename("draft", "link").await.unwrap();
    assert_eq!(fs.read("target").await.unwrap(), b"through");
    assert_eq!(errno(fs.read_link("link").await), "EINVAL");
}

async fn a_lock_lasts_as_long_as_its_holder(rig: Rig) {
    let (_child, holder) = rig.probe().await;
    assert_eq!(rig.tell(holder, ProbeOrder::Lock("lock".into())).await, true);
    let ours = rig.world.fs().open("lock", OpenOptions::Read).await.unwrap();
    assert!(!ours.try_lock().unwrap());
    rig.machine.signal(holder, Signal::Kill).unwrap();
    assert!(ours.try_lock().unwrap() && ours.try_lock().unwrap());
    let again = rig.world.fs().open("lock", OpenOptions::Read).await.unwrap();
    assert!(!again.try_lock().unwrap());
    drop(ours);
    rig.until(async || again.try_lock().unwrap().then_some(())).await;
}

async fn a_kill_keeps_what_was_written(rig: Rig) {
    let (_child, id) = rig.probe().await;
    rig.tell(id, ProbeOrder::Write("a".into(), "unsynced".into())).await;
    rig.machine.signal(id, Signal::Kill).unwrap();
    assert_eq!(rig.world.fs().read("a").await.unwrap(), b"unsynced");
}

async fn a_new_name_changes_its_folders_time(rig: Rig) {
    let fs = rig.world.fs();
    let before = fs.metadata("bin").await.unwrap().modified;
    rig.world.sleep(std::time::Duration::from_millis(30)).await;
    fs.write("bin/a", "").await.unwrap();
    assert!(fs.metadata("bin").await.unwrap().modified > before);
}

/// As on ext4. Other filesystems may wait.
async fn a_free_inode_is_reused_at_once(rig: Rig) {
    let fs = rig.world.fs();
    let inode_of_new =
        async |path| fs.open(path, OpenOptions::CreateNew(0o600)).await.unwrap().metadata().unwrap().inode;
    let first = inode_of_new("a").await;
    let open = fs.open("a", OpenOptions::Read).await.unwrap();
    fs.remove_file("a").await.unwrap();
    assert_ne!(inode_of_new("b").await, first);
    drop(open);
    assert_eq!(inode_of_new("c").await, first);
}

/// Under some seeds, and not under the fixed one, the sync of one folder does nothing for another.
pub fn folders_may_reach_the_disk_apart() {
    let is_kept = |seed| {
        crate::rig::simulate(seed, |rig| {
            Box::pin(async move {
                let (_child, id) = rig.probe().await;
                for (path, sync_dir) in [("bin/earlier", false), ("later", true)] {
                    rig.tell(id, ProbeOrder::Save { path: path.into(), text: "text".into(), sync_dir }).await;
                }
                rig.machine.power_loss().unwrap();
                rig.world.fs().read("later").await.unwrap();
                rig.world.fs().read("bin/earlier").await.is_ok()
            })
        })
    };
    assert!(is_kept(0) && !(1..40).all(is_kept));
}

async fn a_power_loss_keeps_what_was_synced(rig: Rig) {
    let (_child, id) = rig.probe().await;
    rig.tell(id, ProbeOrder::Save { path: "safe".into(), text: "kept".into(), sync_dir: true }).await;
    rig.tell(id, ProbeOrder::Save { path: "nameless".into(), text: "whole".into(), sync_dir: false }).await;
    rig.machine.power_loss().unwrap();
    assert!(!rig.is_alive(id).await);
    assert_eq!(rig.world.fs().read("safe").await.unwrap(), b"kept");
    assert!(rig.world.fs().read("nameless").await.map_or(true, |text| text == b"whole"));

    // What was not synced is lost sooner or later.
    for round in 0.. {
        let ((_child, id), path) = (rig.probe().await, format!("unsynced-{round}"));
        rig.tell(id, ProbeOrder::Write(path.clone(), "text".into())).await;
        rig.machine.power_loss().unwrap();
        if rig.world.fs().read(path).await.ok().as_deref() != Some(b"text") {
            break;
        }
        assert!(round < 50, "a power loss never loses anything");
    }
}
