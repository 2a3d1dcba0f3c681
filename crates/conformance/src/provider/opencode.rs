//! Tells OpenCode 2 from OpenCode 1, which are installed under one name, and signs requests to either.

use std::collections::BTreeMap;

use serde_json::Value;
use sessim_fakes::http;
use sessim_harness::extend::Stage;

use super::protocol::Protocol;
use crate::options::Options;
use crate::workers;

pub(super) const IS_VERSION_1: &str = "the server is OpenCode 1, and these checks are for OpenCode 2";
pub(super) const IS_VERSION_2: &str = "the server is OpenCode 2, which `sessim check opencode2` is for";

/// How the ids of the checks of OpenCode 2 begin.
const IDS: &str = "OPENCODE2-";
/// With none, OpenCode 2 would make up a password.
pub(super) const PASSWORD: (&str, &str) = ("OPENCODE_SERVER_PASSWORD", "made-up");

/// The suite to start with. If that of OpenCode 1 meets OpenCode 2, it hands over.
pub(super) fn first_guess(options: &Options) -> Protocol {
    let baselines = options.conditions.baseline.iter().chain(&options.write_baseline);
    let mut texts =
        baselines.filter(|path| path.is_file()).filter_map(|path| std::fs::read_to_string(path).ok());
    let is_second = match workers::variant() {
        Some(name) => name == Protocol::Opencode2.name(),
        None => {
            options.only.iter().chain(&options.skip).any(|id| id.starts_with(IDS))
                || texts.any(|it| it.contains(IDS))
        }
    };
    if is_second { Protocol::Opencode2 } else { Protocol::Opencode }
}

/// Whether the server that printed `banner` is the version that `protocol` is not for.
pub(super) async fn is_other_version(stage: &Stage, protocol: Protocol, banner: &str, url: &str) -> bool {
    if protocol == Protocol::Opencode2 {
        return banner.starts_with("opencode server listening");
    }
    // Any server could print such a line, but only OpenCode 2 refuses this call in this way.
    let refuses = async {
        let mut response =
            http::send(&stage.world, "GET", &format!("{url}/api/info"), &[], String::new()).await.ok()?;
        let body: Value = serde_json::from_slice(&response.chunk().await.ok()??).ok()?;
        Some(body["_tag"] == "UnauthorizedError")
    };
    banner.starts_with("server listening")
        && stage.world.timeout_at(stage.world.now() + stage.patience(), refuses).await.ok().flatten()
            == Some(true)
}

/// The header for a server that was started with these variables, if they give it a password.
pub(super) fn authorization(protocol: Protocol, env: &BTreeMap<String, String>) -> Option<String> {
    let variable = |name: &str, wanted: Protocol| env.get(name).filter(|_| protocol == wanted);
    let password = variable("OPENCODE_PASSWORD", Protocol::Opencode2).or(env.get(PASSWORD.0))?;
    let user = variable("OPENCODE_SERVER_USERNAME", Protocol::Opencode).map_or("opencode", String::as_str);
    Some(http::basic_authorization(user, password))
}
