//! Puts a login in the user's file without losing one that the user writes at that moment.
//!
//! Not every writer takes the lock. So the draft is exchanged with the user's file, not renamed over
//! it, and what comes out is judged again. If that should have stayed, it is exchanged back, in as many
//! rounds as the user keeps writing. Before each round, an empty *marker* file is named after what goes in.
//! So the files alone say which of the two logins is the user's latest, wherever the work is cut short.

use super::credential::Credential;
use crate::files::{is_unsupported, read_whole, unless_absent};
use sessim_world::World;
use sessim_world::fs::OpenOptions;
use std::io;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Only the lock's holder writes it, so one name will do, and a crash's leftover is found by it.
const DRAFT: &str = "auth.json.draft";
const MARKER: &str = "auth.json.installing-";
pub(super) const PRIVATE: u32 = 0o600;

pub(super) struct Installer<'a> {
    world: &'a World,
    shared: &'a Path,
    draft: PathBuf,
}

/// Round 0 puts in our own login.
fn marker_of(bytes: &[u8], round: usize) -> String {
    format!("{MARKER}{:016x}", xxh3_64_with_seed(bytes, round as u64))
}

impl<'a> Installer<'a> {
    /// The caller holds the lock.
    pub fn new(world: &'a World, shared: &'a Path) -> Self {
        Self { world, shared, draft: shared.with_file_name(DRAFT) }
    }

    /// Installs `bytes` if `wins` says so once they are on disk, and returns whether they stayed.
    pub async fn install(
        &self,
        bytes: &[u8],
        wins: impl AsyncFnOnce() -> io::Result<bool>,
    ) -> io::Result<bool> {
        self.clear_leftovers().await?;
        let installed = self.try_install(bytes, wins).await;
        if installed.is_err() {
            // The first error is the one to report.
            let _ = self.clear_leftovers().await;
        }
        installed
    }

    async fn try_install(
        &self,
        bytes: &[u8],
        wins: impl AsyncFnOnce() -> io::Result<bool>,
    ) -> io::Result<bool> {
        let (world, fs) = (self.world, self.world.fs());
        let mode = if world.planted("copyback-default-mode") { 0o644 } else { PRIVATE };
        let file = fs.open(&self.draft, OpenOptions::CreateNew(mode)).await?;
        file.write_all(bytes).await?;
        file.sync().await?;
        if !wins().await? {
            return fs.remove_file(&self.draft).await.map(|()| false);
        }
        if world.planted("copyback-in-place") {
            fs.open(self.shared, OpenOptions::Replace(PRIVATE)).await?.write_all(bytes).await?;
            return fs.remove_file(&self.draft).await.map(|()| true);
        }
        let marker = self.mark(bytes, 0).await?;
        let placed = match fs.exchange(&self.draft, self.shared).await {
            Err(error) if is_unsupported(&error) => fs.rename(&self.draft, self.shared).await.map(Some),
            // The file is absent if the user has just logged out.
            exchanged => unless_absent(exchanged),
        }?;
        let was_undone = self.settle(vec![marker]).await?;
        Ok(placed.is_some() && !was_undone)
    }

    async fn mark(&self, bytes: &[u8], round: usize) -> io::Result<String> {
        let marker = marker_of(bytes, round);
        self.world.fs().open(self.shared.with_file_name(&marker), OpenOptions::CreateNew(PRIVATE)).await?;
        Ok(marker)
    }

    async fn clear_leftovers(&self) -> io::Result<()> {
        let names = self.world.fs().list_dir(self.shared.parent().unwrap_or(self.shared)).await?;
        let markers = Vec::from_iter(names.iter().filter(|name| name.starts_with(MARKER)).cloned());
        if !markers.is_empty() {
            self.settle(markers).await?;
        }
        if names.iter().any(|name| name == DRAFT) {
            self.world.mark("credential-draft-left-by-crash");
            unless_absent(self.world.fs().remove_file(&self.draft).await)?;
        }
        Ok(())
    }

    /// Finishes the rounds that `markers` stand for, and returns whether that took out what was in place.
    async fn settle(&self, mut markers: Vec<String>) -> io::Result<bool> {
        let fs = self.world.fs();
        let read = async |path| unless_absent(read_whole(self.world, path).await);
        let round_of = |bytes: &[u8], markers: &[String]| {
            (0..markers.len()).rfind(|round| markers.contains(&marker_of(bytes, *round)))
        };
        let mut is_undone = false;
        while let Some(displaced) = read(&self.draft).await?.filter(|it| round_of(it, &markers) != Some(0))
            && let Some(placed) = read(self.shared).await?
            && let Some(round) = round_of(&placed, &markers)
            && round_of(&displaced, &markers).is_none_or(|its| its > round)
            && (round > 0
                || !Credential::parse(&placed).supersedes(&Credential::parse(&displaced), self.world))
            && !self.world.planted("decide-before-lock")
        {
            if round_of(&displaced, &markers).is_none() {
                markers.push(self.mark(&displaced, markers.len()).await?);
            }
            is_undone |= unless_absent(fs.exchange(&self.draft, self.shared).await)?.is_some();
        }
        unless_absent(fs.remove_file(&self.draft).await)?;
        for marker in markers {
            fs.remove_file(self.shared.with_file_name(marker)).await?;
        }
        Ok(is_undone)
    }
}
