//! How long the runtime may rightly take over a request, by its documentation.

use serde_json::Value;
use sessim_world::units::duration_of;
use std::time::Duration;

const RUN_TIMEOUT_DEFAULT: Duration = Duration::from_secs(3600);

/// The request's own limit, and the longest timeout that the settings give any call that it may make.
pub(super) fn of_request(method: &str, params: &Value, settings: &Value) -> Duration {
    let own = |section: &str, key: &str| {
        duration_of(&params[key]).or_else(|_| duration_of(&settings[section][key]))
    };
    let own = match method {
        "run" => own("runs", "timeout").unwrap_or(RUN_TIMEOUT_DEFAULT),
        "cell-execute" | "cell-wait" => own("cells", "yield_time").unwrap_or_default(),
        _ => Duration::ZERO,
    };
    let sections = settings.as_object().into_iter().flatten().filter_map(|(_, section)| section.as_object());
    let timeouts = sections.flatten().filter(|(key, _)| key.ends_with("_timeout"));
    own.saturating_add(timeouts.filter_map(|(_, value)| duration_of(value).ok()).max().unwrap_or_default())
}
