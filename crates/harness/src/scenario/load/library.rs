//! The scenarios that one can build on with `like` or `after`.

use crate::files;
use serde_json::Value;
use sessim_wire::template::as_text;
use sessim_wire::text::{Origin, Problem, Source, nearest};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

const ANCESTORS_MAX: usize = 32;

/// A parsed file.
pub(super) struct Document {
    pub source: Arc<Source>,
    pub value: Arc<Value>,
}

impl Document {
    fn id(&self) -> Option<String> {
        self.value.get("id").map(as_text)
    }
}

/// Documents by id.
type Shelf = BTreeMap<String, Rc<Document>>;

pub(super) struct Library<'a> {
    built_in: &'a [(String, &'static str)],
    /// By folder. The folder `None` is the built-in set.
    shelves: RefCell<BTreeMap<Option<PathBuf>, Shelf>>,
    loading: Shelf,
}

impl<'a> Library<'a> {
    pub fn new(built_in: &'a [(String, &'static str)]) -> Self {
        Self { built_in, shelves: RefCell::default(), loading: Shelf::new() }
    }

    pub fn built_in(&self) -> impl Iterator<Item = Arc<Source>> {
        self.built_in.iter().map(|(path, text)| Source::new(path, text))
    }

    /// Takes in a document that is being loaded, unless another has its id.
    pub fn add(&mut self, document: Rc<Document>) -> Result<Rc<Document>, Problem> {
        let Some(id) = document.id() else { return Ok(document) };
        match self.loading.entry(id.clone()).or_insert_with(|| document.clone()) {
            first if Rc::ptr_eq(first, &document) => Ok(document),
            first => Err(Origin::root(&document.source)
                .child("id")
                .problem(format!("{} also has the id {id}", first.source.path))),
        }
    }

    /// What a document builds on, farthest first, each with whether its steps are taken.
    pub fn ancestors(&self, document: &Document) -> Result<Vec<(Rc<Document>, bool)>, Problem> {
        let mut chain: Vec<(Rc<Document>, bool)> = Vec::new();
        loop {
            let (child, with_steps) =
                chain.last().map_or((document, true), |(child, with_steps)| (child, *with_steps));
            let root = Origin::root(&child.source);
            let (key, id) = match (child.value.get("like"), child.value.get("after")) {
                (None, None) => return Ok(chain.into_iter().rev().collect()),
                (Some(id), None) => ("like", as_text(id)),
                (None, Some(id)) => ("after", as_text(id)),
                _ => return Err(root.child("after").key_problem("give `like` or `after`, not both")),
            };
            if chain.iter().any(|(ancestor, _)| ancestor.id().as_ref() == Some(&id)) {
                return Err(root.child(key).problem("scenarios build on each other in a circle"));
            }
            if chain.len() == ANCESTORS_MAX {
                let cause = format!("it builds on more than the limit of {ANCESTORS_MAX} scenarios");
                return Err(Origin::root(&document.source).child("id").problem(cause));
            }
            let unknown = || {
                let shelves = self.shelves.borrow();
                let known = self.loading.keys().chain(shelves.values().flat_map(|shelf| shelf.keys()));
                format!("no scenario has the id {id}{}", nearest(&id, known.map(String::as_str)))
            };
            let parent = self.find(&id, &child.source).ok_or_else(|| root.child(key).problem(unknown()))?;
            chain.push((parent, with_steps && key == "after"));
        }
    }

    /// The scenario called `id`: among those being loaded, beside `from`, under the same
    /// `scenarios` folder, or built in.
    fn find(&self, id: &str, from: &Source) -> Option<Rc<Document>> {
        let path = Path::new(&from.path);
        let beside = path.parent().map(|folder| Path::new(".").join(folder)).filter(|_| path.is_file());
        let tree =
            beside.iter().flat_map(|folder| folder.ancestors()).find(|folder| folder.ends_with("scenarios"));
        let shelves = [beside.clone().map(Some), tree.map(|tree| Some(tree.to_owned())), Some(None)];
        let from_shelf = |shelf: Option<PathBuf>| {
            let mut shelves = self.shelves.borrow_mut();
            shelves.entry(shelf.clone()).or_insert_with(|| self.read_shelf(shelf.as_deref())).get(id).cloned()
        };
        self.loading.get(id).cloned().or_else(|| shelves.into_iter().flatten().find_map(from_shelf))
    }

    fn read_shelf(&self, folder: Option<&Path>) -> Shelf {
        let sources: Vec<Arc<Source>> = match folder {
            Some(folder) => {
                let depth = if folder.ends_with("scenarios") { usize::MAX } else { 1 };
                files::ending_in(files::YAML, folder, depth)
                    .iter()
                    .flat_map(|file| files::read(file))
                    .collect()
            }
            None => self.built_in().collect(),
        };
        let documents = sources.into_iter().filter_map(|source| {
            let mut value = source.parse().ok()?;
            files::fill_from_beside(&mut value, &source).ok()?;
            Some(Document { value: value.into(), source })
        });
        documents.filter_map(|document| Some((document.id()?, Rc::new(document)))).collect()
    }
}
