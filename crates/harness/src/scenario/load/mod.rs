//! From files to checked scenarios.

mod check;
mod document;
mod fields;
mod sweep;

pub use super::walk::{files_under, natural_order};
pub use document::{GIVEN_KEYS, HEADER};
pub use fields::{Field, Shape};

use super::Scenario;
use super::steps::StepKind;
use super::walk::files_in;
use crate::Subject;
use serde_json::Value;
use sessim_wire::text::{Origin, Problem, Source};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// A parsed file.
struct Document {
    source: Arc<Source>,
    value: Arc<Value>,
}

impl Document {
    fn id(&self) -> Option<String> {
        self.value.get("id").map(sessim_wire::template::as_text)
    }
}

/// Changes a document between parsing and checking.
type Rewrite<'a> = &'a dyn Fn(&mut Value) -> Result<(), String>;

/// Steps and variables that a caller's scenarios have beside those of every subject.
#[derive(Clone, Copy, Default)]
pub struct Extension {
    pub steps: &'static [&'static [StepKind]],
    pub variables: &'static [&'static str],
}

/// Documents by id.
type Shelf = BTreeMap<String, Rc<Document>>;

/// Reads scenarios for one subject, and finds those that they build on.
pub struct Loader<'a> {
    subject: &'a Subject,
    /// Top-level keys that the caller reads for itself.
    extra_keys: &'a [&'a str],
    rewrite: Rewrite<'a>,
    extension: Extension,
    /// By folder. The folder `None` is the subject's built-in set.
    shelves: RefCell<BTreeMap<Option<PathBuf>, Shelf>>,
    loading: Shelf,
}

impl<'a> Loader<'a> {
    pub fn new(subject: &'a Subject) -> Self {
        Self {
            subject,
            extra_keys: &[],
            rewrite: &|_| Ok(()),
            extension: Extension::default(),
            shelves: RefCell::default(),
            loading: BTreeMap::new(),
        }
    }

    pub fn allowing(self, extra_keys: &'a [&'a str]) -> Self {
        Self { extra_keys, ..self }
    }

    pub fn extended(self, extension: Extension, rewrite: Rewrite<'a>) -> Self {
        Self { extension, rewrite, ..self }
    }

    /// The scenarios in these files and folders; with no path, the subject's built-in ones.
    pub fn paths(self, paths: &[PathBuf]) -> Result<Vec<Scenario>, Vec<Problem>> {
        if paths.is_empty() {
            let built_in = self.subject.scenarios.iter().map(|(path, text)| Ok(Source::new(path, text)));
            return self.sources(built_in.collect());
        }
        let mut sources = Vec::new();
        let mut seen = BTreeSet::new();
        for path in paths {
            let files = if path.is_dir() { files_under(path) } else { vec![path.clone()] };
            if files.is_empty() {
                let folder = Origin::root(&Source::new(path.display().to_string(), ""));
                sources.push(Err(folder.problem("this folder holds no .yaml or .yml file")));
            }
            let unseen = files
                .iter()
                .filter(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| (*file).clone())));
            sources.extend(unseen.map(|file| Source::read(file)));
        }
        self.sources(sources)
    }

    /// All the scenarios in order of id, or all the problems.
    pub fn sources(self, sources: Vec<Result<Arc<Source>, Problem>>) -> Result<Vec<Scenario>, Vec<Problem>> {
        let (mut scenarios, mut problems) = (Vec::new(), Vec::new());
        for loaded in self.each(sources) {
            match loaded {
                Ok(scenario) => scenarios.push(scenario),
                Err(more) => problems.extend(more),
            }
        }
        scenarios.sort_by_cached_key(|scenario| natural_order(&scenario.id));
        if problems.is_empty() { Ok(scenarios) } else { Err(problems) }
    }

    /// One result for each source, in the same order.
    pub fn each(mut self, sources: Vec<Result<Arc<Source>, Problem>>) -> Vec<Result<Scenario, Vec<Problem>>> {
        let mut register = |source: Arc<Source>| {
            let mut value = source.parse()?;
            (self.rewrite)(&mut value).map_err(|cause| Origin::root(&source).problem(cause))?;
            let document = Rc::new(Document { value: value.into(), source });
            let Some(id) = document.id() else { return Ok(document) };
            match self.loading.entry(id.clone()).or_insert_with(|| document.clone()) {
                first if Rc::ptr_eq(first, &document) => Ok(document),
                first => Err(Origin::root(&document.source)
                    .child("id")
                    .problem(format!("{} also has the id {id}", first.source.path))),
            }
        };
        let documents: Vec<_> = sources.into_iter().map(|source| source.and_then(&mut register)).collect();
        documents
            .into_iter()
            .map(|document| self.build(&*document.map_err(|problem| vec![problem])?))
            .collect()
    }

    /// A scenario that was generated rather than written.
    pub fn value(&self, name: &str, value: Value) -> Result<Scenario, Vec<Problem>> {
        self.build(&Document { source: Source::new(name, ""), value: value.into() })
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
                let files =
                    if folder.ends_with("scenarios") { files_under(folder) } else { files_in(folder) };
                files.iter().filter_map(|file| Source::read(file).ok()).collect()
            }
            None => self.subject.scenarios.iter().map(|(path, text)| Source::new(path, text)).collect(),
        };
        let documents = sources
            .into_iter()
            .filter_map(|source| Some(Document { value: source.parse().ok()?.into(), source }));
        documents.filter_map(|document| Some((document.id()?, Rc::new(document)))).collect()
    }
}

/// A map's entries. Anything else has none.
fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}
