//! What makes a port short: seeded dependencies, and tokio's helpers on a `World`.

use sessim::Library;
use sessim::world::process::Command;
use sessim::world::{TaskSet, World};
use std::collections::HashSet;
use std::io::Result;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use tokio::io::AsyncWriteExt;

/// Each run is made twice, and the two traces are compared.
fn run<R: Into<serde_json::Value>>(
    step: &str,
    work: impl AsyncFn(&World) -> R + Send + Sync + 'static,
) -> std::result::Result<sessim::Passed, sessim::Failed> {
    let library =
        Library::stateless("host").request("go", async move |world, ()| Result::Ok(work(world).await.into()));
    sessim::run(library.subject(), &format!("format: 1\nid: it\nsteps: [{{ go: {{}}, {step} }}]"))
}

#[test]
#[cfg(target_os = "linux")]
fn a_hash_maps_order_follows_the_seed() {
    run("ok: $any", async |_| Vec::from_iter(HashSet::<u32>::from_iter(0..30))).unwrap();
}

#[test]
fn randomness_that_cannot_be_seeded_is_named() {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    let clock = run("ok: $any", async |_| std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64);
    assert!(clock.unwrap_err().to_string().contains("likely source: the real clock"));
    let counter = run("ok: $any", async |_| CALLS.fetch_add(1, Ordering::Relaxed));
    assert!(counter.unwrap_err().to_string().contains("likely source: a counter in a static"));
    let id = run("ok: $any", async |_| {
        format!("0{:x}", sessim::world::Rng::new(CALLS.fetch_add(1, Ordering::Relaxed), "id").next_u64())
    });
    assert!(id.unwrap_err().to_string().contains("likely source: a random id"));
}

#[test]
fn a_set_gives_tasks_as_they_end_and_select_takes_the_first() {
    let passed = run("ok: [1, 2, 3]", async |_| {
        let (mut tasks, mut ended) = (TaskSet::new(), Vec::new());
        for seconds in [3, 1, 9, 2] {
            tasks.spawn(
                async move { (World::current().sleep(Duration::from_secs(seconds)).await, seconds).1 },
            );
        }
        loop {
            sessim::world::select! {
                Some(seconds) = tasks.join_next() => ended.push(seconds),
                () = tokio::time::sleep(Duration::from_secs(2)) => break ended,
            }
        }
    });
    passed.unwrap();
}

#[test]
fn a_send_stream_works_at_home_and_fails_elsewhere() {
    let passed = run("ok: [true, false]", async |world| {
        let mut stdin = Command::new("puppet").piped().spawn(world).await.unwrap().stdin.unwrap().into_send();
        let at_home = stdin.write_all(b"{}\n").await.is_ok();
        let runtime = || tokio::runtime::Builder::new_current_thread().build().unwrap();
        let away =
            std::thread::scope(|scope| scope.spawn(|| runtime().block_on(stdin.write_all(b"{}\n"))).join());
        [at_home, away.unwrap().is_ok()]
    });
    passed.unwrap();
}
