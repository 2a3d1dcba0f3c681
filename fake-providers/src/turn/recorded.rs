//! The acts of a session that has happened already. The provider shows them to its host, and runs nothing.

use serde::Deserialize;
use serde_json::Value;

/// Something in one protocol's own words. A fake that speaks another passes it over.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Native {
    pub acp: Value,
    pub claude: Value,
    pub codex: Value,
    pub codex_exec: Value,
    pub opencode: Value,
}

/// A tool call with its result.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Tool {
    pub name: String,
    pub id: Option<String>,
    #[serde(default)]
    pub input: Value,
    #[serde(default)]
    pub output: String,
    #[serde(default)]
    pub failed: bool,
    /// Whether the provider first asks the host for permission.
    #[serde(default)]
    pub asks: bool,
    /// More fields for the provider's account of the call.
    #[serde(default)]
    pub shown: Native,
    /// Messages between the call and its result, such as a subagent's.
    #[serde(default)]
    pub during: Vec<Native>,
}

/// The end of a turn that did not succeed. The provider does not retry.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct End {
    #[serde(rename = "as")]
    pub how: How,
    #[serde(default)]
    pub message: String,
    /// More fields for the provider's account of the error.
    #[serde(default)]
    pub shown: Native,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum How {
    Failed,
    Interrupted,
    /// A fake fails the turn. A host check has it killed instead.
    Died,
}

/// A recorded message with the live ids in place of `{session}` and the like, if there is a message.
pub(crate) fn with_ids(message: &Value, ids: &[(&str, &str)]) -> Option<Value> {
    fn fill(value: &mut Value, ids: &[(&str, &str)]) {
        match value {
            Value::String(text) => {
                if let Some((_, id)) = ids.iter().find(|(name, _)| name == text) {
                    *text = (*id).to_owned();
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| fill(item, ids)),
            Value::Object(map) => map.values_mut().for_each(|member| fill(member, ids)),
            _ => {}
        }
    }
    let mut message = message.is_object().then(|| message.clone())?;
    fill(&mut message, ids);
    Some(message)
}

/// Lays the fields of `shown` over those of the map `ours`.
pub(crate) fn overlaid(mut ours: Value, shown: &Value) -> Value {
    for (key, value) in shown.as_object().into_iter().flatten() {
        ours[key] = value.clone();
    }
    ours
}
