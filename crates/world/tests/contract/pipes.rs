use crate::probe::{Grouping, ProbeOrder, errno};
use crate::rig::{Rig, cases};
use sessim_world::process::{Command, Signal, Stdio};
use sessim_world::trace::{EventKind, Stream};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

cases! {
    Both: a_pipe_holds_64_kib, a_read_gives_what_is_there, much_data_arrives_in_order,
        writing_with_no_reader_is_epipe, an_inherited_pipe_stays_open, written_bytes_survive_a_kill,
        the_null_device_is_empty, writes_of_over_half_a_page_fill_it_at_half;
}

async fn a_pipe_holds_64_kib(rig: Rig) {
    let (child, _) = rig.probe().await;
    let mut stdin = child.stdin.unwrap();
    let writer = rig.world.spawn(async move { stdin.write_all(&[b'x'; 100 * 1024]).await });
    rig.machine.settle().await;
    let sizes = rig.events().into_iter().filter_map(|event| match event.kind {
        EventKind::PipeWrite { text, .. } => Some(text.len()),
        _ => None,
    });
    assert_eq!(sizes.sum::<usize>(), 64 * 1024);
    assert!(!writer.is_finished());
    child.process.signal(Signal::Kill).await.unwrap();
    assert_eq!(errno(writer.await.unwrap()), "EPIPE");
}

async fn writes_of_over_half_a_page_fill_it_at_half(rig: Rig) {
    let (child, _) = rig.probe().await;
    let mut stdin = child.stdin.unwrap();
    for _ in 0..16 {
        stdin.write_all(&[b'x'; 2049]).await.unwrap();
    }
    let one_more = rig.world.spawn(async move { stdin.write(&[b'x'; 2049]).await });
    rig.machine.settle().await;
    assert!(!one_more.is_finished());
}

async fn a_read_gives_what_is_there(rig: Rig) {
    let (mut child, id) = rig.probe().await;
    child.stdin.as_mut().unwrap().write_all(b"abc").await.unwrap();
    let mut read = String::new();
    while read.len() < 3 {
        read += rig.tell(id, ProbeOrder::Read).await.as_str().unwrap();
    }
    assert_eq!(read, "abc");
    child.stdin.take();
    assert_eq!(rig.tell(id, ProbeOrder::Read).await, "");
}

async fn much_data_arrives_in_order(rig: Rig) {
    rig.install("copy", &["cat"]);
    let child = rig.start(Command::new("copy").piped()).await;
    let sent: Vec<u8> = (0..40_000).flat_map(|n| format!("{n} ").into_bytes()).chain([0xff, 0]).collect();
    let (mut stdin, input, mut received) = (child.stdin.unwrap(), sent.clone(), Vec::new());
    rig.world.spawn(async move { stdin.write_all(&input).await.unwrap() });
    child.stdout.unwrap().read_to_end(&mut received).await.unwrap();
    assert!(received == sent);
    // No byte is read before it is written, whichever processes do the two.
    let mut unread = std::collections::BTreeMap::<String, usize>::new();
    for event in rig.events() {
        match event.kind {
            EventKind::PipeWrite { pipe, text, .. } => {
                *unread.entry(pipe.name.clone()).or_default() += text.len()
            }
            EventKind::PipeRead { pipe, size, .. } => {
                let unread = unread.get_mut(&pipe.name).unwrap();
                *unread = unread.checked_sub(size).expect("a read precedes its write");
            }
            _ => {}
        }
    }
    assert_eq!(unread, [("copy.stdin".to_owned(), 0), ("copy.stdout".to_owned(), 0)].into());
}

async fn writing_with_no_reader_is_epipe(rig: Rig) {
    let (mut child, id) = rig.probe().await;
    rig.tell(id, ProbeOrder::Close(Stream::Stdin)).await;
    child.stdout.take();
    // A fork on another thread holds copies of our descriptors until it has called `exec`.
    let refusal = rig.until(async || rig.try_tell(id, ProbeOrder::Print("x".into())).await.err()).await;
    assert_eq!(refusal, "EPIPE");
    let mut stdin = child.stdin.unwrap();
    assert_eq!(
        rig.until(async || stdin.write(b"x").await.err()).await.kind(),
        std::io::ErrorKind::BrokenPipe
    );
}

async fn an_inherited_pipe_stays_open(rig: Rig) {
    let (child, id) = rig.probe().await;
    let heir = rig.child_of(id, Grouping::Session).await;
    let mut stdout = child.stdout.unwrap();
    let output = rig.world.spawn(async move {
        let mut text = String::new();
        stdout.read_to_string(&mut text).await.map(|_| text)
    });
    rig.machine.signal(id, Signal::Kill).unwrap();
    rig.tell(heir, ProbeOrder::Print("still here".into())).await;
    rig.machine.settle().await;
    assert!(!output.is_finished());
    rig.tell(heir, ProbeOrder::Close(Stream::Stdout)).await;
    assert_eq!(output.await.unwrap().unwrap(), "still here");
    let is_its_parents =
        |kind: &EventKind| matches!(kind, EventKind::PipeWrite { pipe, .. } if pipe.owner.id == id);
    assert!(rig.events().iter().any(|event| event.process.id == heir && is_its_parents(&event.kind)));
}

async fn written_bytes_survive_a_kill(rig: Rig) {
    let (child, id) = rig.probe().await;
    rig.tell(id, ProbeOrder::Print("last words".into())).await;
    rig.machine.signal(id, Signal::Kill).unwrap();
    let mut text = String::new();
    child.stdout.unwrap().read_to_string(&mut text).await.unwrap();
    assert_eq!(text, "last words");
}

async fn the_null_device_is_empty(rig: Rig) {
    let id = rig.start(Command::new("probe").stdio(Stdio::Null, Stdio::Null, Stdio::Null)).await.process.id();
    assert_eq!(rig.tell(id, ProbeOrder::Read).await, "");
    rig.tell(id, ProbeOrder::Print("x".repeat(100 * 1024))).await;
    assert!(rig.story(id).is_empty());
}
