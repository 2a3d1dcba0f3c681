//! `run --watch`: runs again whenever a file that the run may have read changes.

use super::output::Output;
use sessim_harness::command::{Error, Status, interrupt_flag};
use sessim_harness::files::{ending_in, is_stream};
use sessim_wire::text::plain;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

const POLL: Duration = Duration::from_millis(200);
/// Scenarios, and the files that hold their large values.
const SCENARIO_ENDINGS: &[&str] = &["yaml", "yml", "jsonl"];
const NODE_ENDINGS: &[&str] = &["js", "mjs", "cjs", "ts", "mts", "cts", "yaml"];

/// Each file, with when it last changed and its size.
type Stamps = BTreeMap<PathBuf, (SystemTime, u64)>;

fn stamps(paths: &[PathBuf], has_guest: bool) -> Stamps {
    let mut files = Vec::from_iter(paths.iter().filter(|path| !path.is_dir()).cloned());
    for path in paths {
        // What a scenario builds on is beside it, or under the same `scenarios` folder.
        let own = path.is_dir().then_some(path.as_path());
        files.extend(match path.ancestors().find(|folder| folder.ends_with("scenarios")).or(own) {
            Some(folder) => ending_in(SCENARIO_ENDINGS, folder, usize::MAX),
            None => ending_in(SCENARIO_ENDINGS, &Path::new(".").join(path).with_file_name(""), 1),
        });
    }
    if has_guest {
        files.extend(ending_in(NODE_ENDINGS, Path::new("."), usize::MAX));
    }
    let stamp = |file: PathBuf| {
        let metadata = file.metadata().ok()?;
        Some((
            file.strip_prefix(".").unwrap_or(&file).to_owned(),
            (metadata.modified().ok()?, metadata.len()),
        ))
    };
    files.into_iter().filter_map(stamp).collect()
}

/// Ends at Ctrl-C, with the status of the latest run. `run` gets the flag that Ctrl-C sets.
pub(super) fn watch(
    paths: &[PathBuf],
    has_guest: bool,
    output: &Output,
    run: impl Fn(Arc<AtomicBool>) -> Status,
) -> Status {
    if let Some(stream) = paths.iter().find(|path| is_stream(path)) {
        return Err(Error::BadInput(format!("--watch needs files, and {} is a pipe", stream.display())));
    }
    let interrupted = interrupt_flag()?;
    loop {
        // They are taken first, so that a change during the run is not missed.
        let before = stamps(paths, has_guest);
        let status = run(interrupted.clone()).unwrap_or_else(Error::complain);
        if !interrupted.load(Ordering::Relaxed) {
            output.say("\nWaiting for a change. Ctrl-C stops.\n");
        }
        let changed = loop {
            if interrupted.load(Ordering::Relaxed) {
                return Ok(status);
            }
            std::thread::sleep(POLL);
            let now = stamps(paths, has_guest);
            if let Some(file) =
                now.keys().chain(before.keys()).find(|file| now.get(*file) != before.get(*file))
            {
                break file.clone();
            }
        };
        output.say(&plain(&format!("\n{} has changed.\n\n", changed.display())));
    }
}
