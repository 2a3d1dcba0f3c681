use super::Step;
use crate::scenario::event_pattern::EventPattern;
use crate::scenario::run::{Failure, Stage};
use serde_json::Value;
use sessim_wire::template::as_text;
use sessim_world::units;
use std::rc::Rc;
use std::time::Duration;

/// A step's keys at run time. Each is filled in with the variables as they are when it is read.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    pub stage: &'a Rc<Stage>,
    pub step: &'a Step,
}

impl Args<'_> {
    pub fn has(&self, key: &str) -> bool {
        self.step.args.contains_key(key)
    }

    pub fn value(&self, key: &str) -> Result<Option<Value>, Failure> {
        self.step.args.get(key).map(|value| self.stage.expand(value)).transpose()
    }

    pub fn required(&self, key: &str) -> Result<Value, Failure> {
        self.value(key)?.ok_or_else(|| format!("`{key}` is missing").into())
    }

    pub fn text(&self, key: &str) -> Result<Option<String>, Failure> {
        Ok(self.value(key)?.as_ref().map(as_text))
    }

    pub fn required_text(&self, key: &str) -> Result<String, Failure> {
        Ok(as_text(&self.required(key)?))
    }

    pub fn texts(&self, key: &str) -> Result<Vec<String>, Failure> {
        Ok(self.value(key)?.iter().filter_map(Value::as_array).flatten().map(as_text).collect())
    }

    pub fn flag(&self, key: &str) -> Result<bool, Failure> {
        Ok(self.value(key)?.is_some_and(|value| value == true))
    }

    /// A count or a size.
    pub fn number(&self, key: &str) -> Result<Option<usize>, Failure> {
        Ok(self.value(key)?.as_ref().map(units::size_of).transpose()?)
    }

    pub fn duration(&self, key: &str) -> Result<Option<Duration>, Failure> {
        Ok(self.value(key)?.as_ref().map(units::duration_of).transpose()?)
    }

    /// One event pattern or a list of them.
    pub fn events(&self, key: &str) -> Result<Vec<EventPattern>, Failure> {
        Ok(match self.value(key)? {
            Some(Value::Array(patterns)) => {
                patterns.iter().map(EventPattern::new).collect::<Result<_, _>>()?
            }
            other => other.iter().map(EventPattern::new).collect::<Result<_, _>>()?,
        })
    }

    /// The keys that the step's description does not name.
    pub fn rest(&self) -> Result<Value, Failure> {
        let own = |key: &str| self.step.kind.fields.iter().any(|field| field.name == key);
        let rest = self.step.args.iter().filter(|(key, _)| !own(key));
        rest.map(|(key, value)| Ok((key.clone(), self.stage.expand(value)?))).collect()
    }
}
