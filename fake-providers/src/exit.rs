//! A fake's last words: a line on stdout, or an error on stderr.

use sessim_world::World;
use tokio::io::AsyncWriteExt;

/// The exit status in `outcome`, or 1 once its error is on stderr behind `prefix`.
pub(crate) async fn status(world: &World, prefix: &str, outcome: Result<i32, impl std::fmt::Display>) -> i32 {
    match outcome {
        Ok(status) => status,
        Err(error) => complain(world, &format!("{prefix}{error}"), 1).await,
    }
}

/// Puts the line on stderr, and returns `status`.
pub(crate) async fn complain(world: &World, line: &str, status: i32) -> i32 {
    world.stderr().write_all(format!("{line}\n").as_bytes()).await.ok();
    status
}

pub(crate) async fn print(world: &World, line: &str) -> Result<(), String> {
    let written = world.stdout().write_all(format!("{line}\n").as_bytes()).await;
    written.map_err(|error| format!("cannot write to stdout: {error}"))
}
