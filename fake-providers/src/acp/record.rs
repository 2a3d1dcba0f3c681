//! One session as it is stored, and its settings as the protocol shows them.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::error::Error;
use crate::model::Message;

const MODES: [&str; 2] = ["default", "bypassPermissions"];
const MODELS: [&str; 2] = ["large", "small"];

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Record {
    format: u32,
    pub id: String,
    pub cwd: String,
    pub archived: bool,
    pub messages: Rc<Vec<Message>>,
    mode: String,
    model: String,
    fast: bool,
    /// The session that delegated to this one. Children last as long as the connection.
    #[serde(skip)]
    pub parent: Option<String>,
    #[serde(skip)]
    pub open: bool,
}

impl Record {
    pub fn new(id: String, cwd: &str) -> Self {
        Record {
            format: 2,
            id,
            cwd: cwd.to_owned(),
            archived: false,
            messages: Rc::default(),
            mode: MODES[0].to_owned(),
            model: MODELS[0].to_owned(),
            fast: false,
            parent: None,
            open: true,
        }
    }

    pub fn asks_permission(&self) -> bool {
        self.mode == MODES[0]
    }

    pub fn set(&mut self, option: &str, value: &Value) -> Result<(), Error> {
        match (option, value) {
            ("mode", Value::String(mode)) if MODES.contains(&mode.as_str()) => self.mode = mode.clone(),
            ("model", Value::String(model)) if MODELS.contains(&model.as_str()) => self.model = model.clone(),
            ("fast", Value::Bool(fast)) => self.fast = *fast,
            _ => return Err(Error::params("Unknown option or value")),
        }
        Ok(())
    }

    /// Applies the `configOptions` of a setup request. One that does not fit is passed over.
    pub fn set_initial(&mut self, entries: &Value) -> Result<(), Error> {
        let mut seen = Vec::new();
        for entry in entries.as_array().into_iter().flatten() {
            let value = &entry["value"];
            let typed = if entry["type"] == "boolean" { value.is_boolean() } else { value.is_string() };
            let Some(option) = entry["configId"].as_str().filter(|option| typed && !seen.contains(option))
            else {
                return Err(Error::params("configOptions holds a malformed or repeated entry"));
            };
            seen.push(option);
            self.set(option, value).ok();
        }
        Ok(())
    }

    pub fn options(&self, booleans: bool) -> Value {
        let select = |id: &str, current: &str, values: [&str; 2]| {
            let options = values.map(|value| json!({ "value": value, "name": value }));
            json!({ "id": id, "name": id, "category": id, "type": "select", "currentValue": current, "options": options })
        };
        let mut options = vec![select("mode", &self.mode, MODES), select("model", &self.model, MODELS)];
        if booleans {
            options
                .push(json!({ "id": "fast", "name": "fast", "type": "boolean", "currentValue": self.fast }));
        }
        Value::Array(options)
    }

    /// What every setup request is answered with.
    pub fn settings(&self, booleans: bool) -> Value {
        let modes = MODES.map(|id| json!({ "id": id, "name": id }));
        json!({ "modes": { "currentModeId": self.mode, "availableModes": modes }, "configOptions": self.options(booleans) })
    }
}
