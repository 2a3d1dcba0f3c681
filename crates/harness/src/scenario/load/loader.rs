//! Reads files and folders of scenarios.

use super::build::Builder;
use super::library::{Document, Library};
use super::scope::Extension;
use crate::Subject;
use crate::files::{self, natural_order};
use crate::scenario::Scenario;
use serde_json::Value;
use sessim_wire::template::as_text;
use sessim_wire::text::{Origin, Problem, Source};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

/// Changes a document between parsing and checking.
type Rewrite<'a> = &'a dyn Fn(&mut Value) -> Result<(), String>;

/// Reads scenarios for one subject, and finds those that they build on.
pub struct Loader<'a> {
    builder: Builder<'a>,
    rewrite: Rewrite<'a>,
}

impl<'a> Loader<'a> {
    pub fn new(subject: &'a Subject) -> Self {
        Self::extended(subject, Extension::default(), &|_| Ok(()))
    }

    pub fn extended(subject: &'a Subject, extension: Extension, rewrite: Rewrite<'a>) -> Self {
        Self { builder: Builder { subject, extension, library: Library::new(&subject.scenarios) }, rewrite }
    }

    /// The scenarios in these files and folders; with no path, the subject's built-in ones.
    pub fn paths(self, paths: &[PathBuf]) -> Result<Vec<Scenario>, Vec<Problem>> {
        if paths.is_empty() {
            let built_in = self.builder.library.built_in().map(Ok).collect();
            return self.sources(built_in);
        }
        let mut sources = Vec::new();
        let mut seen = BTreeSet::new();
        for path in paths {
            let files = if path.is_dir() { files::yaml_under(path) } else { vec![path.clone()] };
            if files.is_empty() {
                sources
                    .push(Err(Problem::at_path(path.display(), "this folder holds no .yaml or .yml file")));
            }
            let unseen = files
                .iter()
                .filter(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| (*file).clone())));
            sources.extend(unseen.map(|file| files::read(file)));
        }
        self.sources(sources)
    }

    /// The built-in scenarios that hold one of these texts, and those that they build on. Checking all of
    /// them takes longer than running a few.
    pub fn built_in_holding(self, mut texts: Vec<String>) -> Result<Vec<Scenario>, Vec<Problem>> {
        let (mut rest, mut chosen) = (Vec::from_iter(self.builder.library.built_in()), Vec::new());
        while let Some(text) = texts.pop() {
            for source in rest.extract_if(.., |source| source.text.contains(&text)) {
                let document = source.parse().unwrap_or_default();
                texts.extend(["like", "after"].iter().filter_map(|key| document.get(key)).map(as_text));
                chosen.push(Ok(source));
            }
        }
        self.sources(chosen)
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
            files::fill_from_beside(&mut value, &source)?;
            (self.rewrite)(&mut value).map_err(|cause| Origin::root(&source).problem(cause))?;
            self.builder.library.add(Rc::new(Document { value: value.into(), source }))
        };
        let documents: Vec<_> = sources.into_iter().map(|source| source.and_then(&mut register)).collect();
        documents
            .into_iter()
            .map(|document| self.builder.build(&*document.map_err(|problem| vec![problem])?))
            .collect()
    }

    /// A scenario that was generated rather than written.
    pub fn value(&self, name: &str, value: Value) -> Result<Scenario, Vec<Problem>> {
        self.builder.build(&Document { source: Source::new(name, ""), value: value.into() })
    }
}
