use sessim_wire::text::{Problem, Source};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

/// A file that a person wrote, of up to 4 MiB.
pub fn read(path: &Path) -> Result<Arc<Source>, Problem> {
    read_up_to(path, 4 << 20)
}

pub fn read_up_to(path: &Path, limit: u64) -> Result<Arc<Source>, Problem> {
    let mut bytes = Vec::new();
    let cause = match std::fs::File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
    {
        Ok(size) if size as u64 <= limit => return Source::from_bytes(path.display().to_string(), &bytes),
        Ok(_) => format!("the file is over the limit of {} MiB", limit >> 20),
        Err(error) => format!("cannot read it: {error}"),
    };
    Err(Problem::at_path(path.display(), cause))
}
