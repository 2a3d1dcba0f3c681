use std::path::{Path, PathBuf};

use super::catalog::{Catalog, FOUND_FOLDER};

/// The ids of the checks that `check-host` has for a protocol, with those in `more` and those that
/// exploration has found.
pub fn check_ids(protocol: &str, more: &[PathBuf]) -> Result<Vec<String>, String> {
    let mut catalog = Catalog::built_in(protocol);
    catalog.add_files(more, Path::new(FOUND_FOLDER)).map_err(|problem| problem.to_string())?;
    Ok(catalog.checks.into_iter().map(|check| check.id).collect())
}
