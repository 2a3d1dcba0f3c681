//! Every version of every file of the user's and the sandboxes', as the trace shows them.

use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

#[derive(Clone)]
pub(super) struct Node {
    /// For a link, its target.
    pub bytes: Rc<[u8]>,
    pub mode: u32,
    pub is_link: bool,
}

impl Node {
    /// Whether they are the same in what travels: contents, and the right to execute.
    pub fn is_like(&self, other: &Self) -> bool {
        self.bytes == other.bytes
            && self.is_link == other.is_link
            && (self.is_link || (self.mode ^ other.mode) & 0o100 == 0)
    }

    pub fn quoted(node: Option<&Self>) -> String {
        node.map_or("nothing".to_owned(), |node| {
            let kind = if node.is_link { "a link to " } else { "" };
            format!("{kind}{}", crate::invariants::view::quote(&String::from_utf8_lossy(&node.bytes)))
        })
    }
}

pub(super) fn are_alike(one: Option<&Node>, other: Option<&Node>) -> bool {
    one.zip(other).map_or(one.is_none() && other.is_none(), |(one, other)| one.is_like(other))
}

/// A file that the runtime removed, wrote over or put in place.
pub(super) struct Deed<'a> {
    pub at: usize,
    /// The last name that it had, other than a draft's.
    pub path: &'a str,
    pub node: Node,
}

#[derive(Default)]
pub(super) struct Files<'a> {
    /// By path: when it changed, and what it then held.
    history: BTreeMap<&'a str, Vec<(usize, Option<Node>)>>,
    pub losses: Vec<Deed<'a>>,
    /// The runtime's own drafts, as each got its first real name.
    pub arrivals: Vec<Deed<'a>>,
    pub removed_folders: Vec<(usize, &'a str)>,
    names: BTreeMap<&'a str, usize>,
    /// Each with its last name other than a draft's.
    inodes: Vec<(Node, Option<&'a str>)>,
    drafted: BTreeSet<usize>,
    /// The names whose file has been given another. Removing one only completes a move.
    linked: BTreeSet<&'a str>,
    /// A write names the path that its file was opened as.
    handles: BTreeMap<(ProcessId, &'a str), usize>,
}

pub(super) fn is_draft(path: &str) -> bool {
    path.contains(".sessim-")
}

fn is_tracked(path: &str) -> bool {
    !["runtime/store", "runtime/opencode", "scripts/", "bin/"].iter().any(|start| path.starts_with(start))
        && !path.contains("/sessions/")
}

impl<'a> Files<'a> {
    pub fn follow(&mut self, at: usize, event: &'a Event) {
        let by_runtime = super::is_runtimes(event);
        let node = |bytes: &[u8], mode: u32, is_link: bool| Node { bytes: bytes.into(), mode, is_link };
        match &event.kind {
            EventKind::FileOpen { path, mode: Some(mode), emptied, error: None } if is_tracked(path) => {
                let real = self.resolve(path, at);
                match self.names.get(real).copied() {
                    Some(inode) if *emptied => {
                        self.lose(at, inode, by_runtime);
                        self.change(at, inode, |node| node.bytes = Rc::default());
                    }
                    Some(_) => {}
                    None => self.create(at, real, node(&[], mode & !0o022, false)),
                }
                self.handles.insert((event.process.id, path), self.names[real]);
            }
            EventKind::FileWrite { path, text, error: None } => {
                if let Some(&inode) = self.handles.get(&(event.process.id, path)) {
                    self.change(at, inode, |node| node.bytes = [&node.bytes[..], &text[..]].concat().into());
                }
            }
            EventKind::SetMode { path, mode, error: None } => {
                if let Some(&inode) = self.names.get(self.resolve(path, at)) {
                    self.change(at, inode, |node| node.mode = *mode);
                }
            }
            EventKind::Link { path, to, symbolic: true, error: None } if is_tracked(path) => {
                self.create(at, path, node(to.as_bytes(), 0o777, true))
            }
            EventKind::Link { path, to, symbolic: false, error: None } if is_tracked(path) => {
                self.name(at, path, self.names.get(to.as_str()).copied());
                self.linked.insert(to);
            }
            EventKind::Remove { path, error: None } if self.linked.contains(path.as_str()) => {
                self.name(at, path, None);
            }
            EventKind::Rename { from, to, error: None } if is_tracked(to) => {
                let moved = self.name(at, from, None);
                self.name(at, to, moved).into_iter().for_each(|old| self.lose(at, old, by_runtime));
            }
            EventKind::Exchange { from, to, error: None } if is_tracked(to) => {
                let displaced = self.name(at, to, self.names.get(from.as_str()).copied());
                self.name(at, from, displaced);
            }
            EventKind::Remove { path, error: None } if is_tracked(path) => match self.name(at, path, None) {
                Some(old) => self.lose(at, old, by_runtime),
                None => self.removed_folders.push((at, path)),
            },
            EventKind::Disk { path, text: Some(text), mode } if is_tracked(path) => {
                self.create(at, path, node(text, *mode, false))
            }
            EventKind::Disk { path, .. } if is_tracked(path) => _ = self.name(at, path, None),
            _ => {}
        }
    }

    fn create(&mut self, at: usize, path: &'a str, node: Node) {
        self.drafted.extend(path.ends_with(".sessim-draft").then_some(self.inodes.len()));
        self.inodes.push((node, None));
        self.name(at, path, Some(self.inodes.len() - 1));
    }

    /// Gives a name another file, and returns the one that it had.
    fn name(&mut self, at: usize, path: &'a str, inode: Option<usize>) -> Option<usize> {
        self.linked.remove(path);
        self.history.entry(path).or_default().push((at, inode.map(|inode| self.inodes[inode].0.clone())));
        let Some(inode) = inode else { return self.names.remove(path) };
        if !is_draft(path) {
            let (node, home) = &mut self.inodes[inode];
            if home.replace(path).is_none() && self.drafted.remove(&inode) {
                self.arrivals.push(Deed { at, path, node: node.clone() });
            }
        }
        self.names.insert(path, inode)
    }

    fn change(&mut self, at: usize, inode: usize, change: impl FnOnce(&mut Node)) {
        let (node, home) = &mut self.inodes[inode];
        change(node);
        let at_home = home.filter(|home| self.names.get(home) == Some(&inode));
        if let Some(path) =
            at_home.or_else(|| self.names.iter().find(|(_, it)| **it == inode).map(|(path, _)| *path))
        {
            self.history.entry(path).or_default().push((at, Some(node.clone())));
        }
    }

    fn lose(&mut self, at: usize, inode: usize, by_runtime: bool) {
        let (node, home) = &self.inodes[inode];
        self.losses.extend(home.filter(|_| by_runtime).map(|path| Deed { at, path, node: node.clone() }));
    }

    /// The file that `path` was, or linked to, at that time.
    pub fn resolve<'b>(&self, path: &'b str, at: usize) -> &'b str
    where
        'a: 'b,
    {
        let link = self
            .at(path, at)
            .filter(|node| node.is_link)
            .and_then(|node| std::str::from_utf8(&node.bytes).ok());
        let beside =
            |target: &str| format!("{}/{target}", path.rsplit_once('/').map_or("", |(folder, _)| folder));
        let found = link.and_then(|target| {
            self.history.get_key_value(target).or_else(|| self.history.get_key_value(beside(target).as_str()))
        });
        found.map_or(path, |(path, _)| *path)
    }

    /// What `path` held just after that event.
    pub fn at(&self, path: &str, at: usize) -> Option<&Node> {
        let history = self.history.get(path)?;
        history[..history.partition_point(|(when, _)| *when <= at)].last()?.1.as_ref()
    }

    /// The changes of `path` in that time.
    pub fn changes(
        &self,
        path: &str,
        from: usize,
        to: usize,
    ) -> impl Iterator<Item = &(usize, Option<Node>)> {
        self.history.get(path).into_iter().flatten().filter(move |(at, _)| (from..=to).contains(at))
    }

    /// Every path that there has been with this start.
    pub fn paths(&self, start: &str) -> Vec<&'a str> {
        let from =
            self.history.range::<str, _>((std::ops::Bound::Included(start), std::ops::Bound::Unbounded));
        from.map(|(path, _)| *path).take_while(|path| path.starts_with(start)).collect()
    }

    /// The files under a folder, by their names within it.
    pub fn folder(&self, folder: &str, at: usize) -> BTreeMap<&'a str, Node> {
        let start = format!("{folder}/");
        self.paths(&start)
            .into_iter()
            .filter_map(|path| Some((&path[start.len()..], self.at(path, at)?.clone())))
            .collect()
    }
}
