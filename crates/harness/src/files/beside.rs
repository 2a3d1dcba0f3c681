//! Values that are too large for a scenario, and lie in a file of JSON lines beside it.

use super::read_up_to;
use serde_json::Value;
use sessim_wire::json_text::{VALUES_MAX, count_values};
use sessim_wire::text::{Origin, Problem, Source};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

/// `{ $file: NAME, line: N }` stands for the value on that line. In a list, `{ $file: NAME }` stands for all of them.
pub const BESIDE: &str = "$file";

const FILE_SIZE_MAX: u64 = 512 << 20;
/// What one document may take from files, with a line counted each time that it is used.
const TAKEN_SIZE_MAX: usize = 1 << 30;
const TAKEN_VALUES_MAX: usize = 8 * VALUES_MAX;

#[derive(Default)]
struct Filler {
    /// Each file's text, and where its lines that are not blank lie.
    files: BTreeMap<String, (Arc<Source>, Vec<std::ops::Range<usize>>)>,
    size: usize,
    values: usize,
}

/// Puts each such value in its place, as if it were written there. Gives the names of the files.
pub fn fill_from_beside(document: &mut Value, source: &Arc<Source>) -> Result<Vec<String>, Problem> {
    let mut filler = Filler::default();
    if source.text.contains(BESIDE) {
        filler.fill(document, &Origin::root(source))?;
    }
    Ok(filler.files.into_keys().collect())
}

impl Filler {
    fn fill(&mut self, value: &mut Value, origin: &Origin) -> Result<(), Problem> {
        if value.get(BESIDE).is_some() {
            let line = value["line"].as_u64().filter(|line| *line > 0);
            let line = line.ok_or_else(|| {
                origin.problem("`$file` takes a `line`, counted from 1, unless it is an item of a list")
            })?;
            let taken = self.take(value, origin, line as usize - 1, 1)?.pop();
            *value = taken.ok_or_else(|| origin.problem(format!("that file has no line {line}")))?;
            return Ok(());
        }
        match value {
            Value::Object(map) => {
                map.iter_mut().try_for_each(|(key, inner)| self.fill(inner, &origin.child(key)))
            }
            Value::Array(items) => {
                std::mem::take(items).into_iter().enumerate().try_for_each(|(at, mut item)| {
                    match item.get(BESIDE).is_some() && item.get("line").is_none() {
                        true => {
                            self.take(&item, &origin.child(at), 0, usize::MAX).map(|all| items.extend(all))
                        }
                        false => self.fill(&mut item, &origin.child(at)).map(|()| items.push(item)),
                    }
                })
            }
            _ => Ok(()),
        }
    }

    fn take(
        &mut self,
        reference: &Value,
        origin: &Origin,
        first: usize,
        count: usize,
    ) -> Result<Vec<Value>, Problem> {
        // A scenario from elsewhere must not read the user's other files.
        let name = reference[BESIDE].as_str().filter(|name| !name.contains('/') && name.ends_with(".jsonl"));
        let name =
            name.ok_or_else(|| origin.problem("`$file` takes the name of a .jsonl file in the same folder"))?;
        if !self.files.contains_key(name) {
            let path = Path::new(&origin.source.path).with_file_name(name);
            if !path.symlink_metadata().is_ok_and(|file| file.is_file()) {
                return Err(origin.problem(format!(
                    "there is no plain file {}; keep it beside the scenario",
                    path.display()
                )));
            }
            let file = read_up_to(&path, FILE_SIZE_MAX)?;
            let lines = file
                .text
                .split_inclusive('\n')
                .scan(0, |end, line| Some(std::mem::replace(end, *end + line.len())..*end));
            let lines = lines.filter(|line| !file.text[line.clone()].trim().is_empty()).collect();
            self.files.insert(name.to_owned(), (file, lines));
        }
        let (file, lines) = &self.files[name];
        let parse = |(at, line): (usize, &std::ops::Range<usize>)| {
            let json = &file.text[line.clone()];
            (self.size, self.values) = (self.size + json.len(), self.values + count_values(json.as_bytes()));
            if self.size > TAKEN_SIZE_MAX || self.values > TAKEN_VALUES_MAX {
                return Err(origin.problem(format!(
                    "values from files pass the limit of 1 GiB, or of {TAKEN_VALUES_MAX} values"
                )));
            }
            serde_json::from_str(json)
                .map_err(|error| origin.problem(format!("line {} of {name} is not JSON: {error}", at + 1)))
        };
        lines.iter().enumerate().skip(first).take(count).map(parse).collect()
    }
}
