//! A file's `sweep`: every combination of some variables' values, each with a label.

use super::scope::{PROBLEMS_MAX, entries};
use serde_json::Value;
use sessim_wire::template::{Growth, Variables};
use sessim_wire::text::{Origin, Problem, brief};
use std::collections::BTreeSet;

const COMBINATIONS_MAX: usize = 10_000;

struct Axis<'a> {
    name: &'a str,
    values: &'a [Value],
    labels: Vec<String>,
    origin: Origin,
}

pub(super) struct Sweep<'a> {
    axes: Vec<Axis<'a>>,
    /// False if a variable was refused, and left out so that the steps can still be checked.
    pub is_whole: bool,
}

impl<'a> Sweep<'a> {
    pub fn read(sweep: &'a Value, origin: &Origin, problems: &mut Vec<Problem>) -> Self {
        let (mut axes, mut combinations) = (Vec::new(), 1);
        let mut is_whole = sweep.is_object() || sweep.is_null();
        for (name, values) in entries(sweep) {
            let origin = origin.child(name);
            let cause = match values.as_array().filter(|values| !values.is_empty()) {
                None => "a swept variable needs a list of at least one value".to_owned(),
                Some(values) if combinations * values.len() > COMBINATIONS_MAX => {
                    format!("the sweep has more than the limit of {COMBINATIONS_MAX} combinations")
                }
                Some(values) => {
                    combinations *= values.len();
                    axes.push(Axis { name, values, labels: labels(values), origin });
                    continue;
                }
            };
            is_whole = false;
            problems.extend((problems.len() < PROBLEMS_MAX).then(|| origin.problem(cause)));
        }
        Self { axes, is_whole }
    }

    pub fn combinations(&self) -> usize {
        self.axes.iter().map(|axis| axis.values.len()).product()
    }

    /// Sets the variables of one combination, and gives its label. The last variable changes fastest.
    pub fn assign(
        &self,
        position: usize,
        variables: &mut Variables,
        growth: &mut Growth,
    ) -> Result<String, Problem> {
        let (mut labels, mut stride) = (Vec::new(), self.combinations());
        for axis in &self.axes {
            stride /= axis.values.len();
            let index = position / stride % axis.values.len();
            let value = growth.copy(&axis.values[index]).map_err(|cause| axis.origin.problem(cause))?;
            variables.insert(axis.name.to_owned(), value);
            labels.push(format!("{}={}", axis.name, axis.labels[index]));
        }
        Ok(labels.join(","))
    }
}

/// Labels that need no quoting in a shell: each value's `name` or its own text, or else its position.
fn labels(values: &[Value]) -> Vec<String> {
    let label = |(index, value): (usize, &Value)| {
        let text = brief(value.get("name").unwrap_or(value), 60).trim_matches('"').replace(' ', "-");
        let is_plain =
            !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_.+-:/".contains(c));
        if is_plain { text } else { (index + 1).to_string() }
    };
    let labels: Vec<String> = values.iter().enumerate().map(label).collect();
    let distinct = labels.iter().collect::<BTreeSet<_>>().len() == labels.len();
    if distinct { labels } else { (1..=values.len()).map(|position| position.to_string()).collect() }
}
