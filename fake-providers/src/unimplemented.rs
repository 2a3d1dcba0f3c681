//! How a fake says that it lacks something which its provider has.
//!
//! The host cannot be judged after that, so the scenario or host check is inconclusive. What the provider
//! lacks too gets the provider's own error instead.

use std::io::Write;

use serde_json::json;
use sessim_world::World;

/// The name of the note in a trace, and of the event in the model's log. Each has a `message`.
pub const NOTE: &str = "sessim.unimplemented";
pub const EVENT: &str = "unimplemented";
/// Names a stand-in's file of these messages, since its host may hide both the error and stderr.
pub const VARIABLE: &str = "SESSIM_UNIMPLEMENTED_FILE";

/// For the error that the host gets. [`report`] must be called before that is sent.
pub(crate) fn words(what: &str) -> String {
    format!("sessim's fake does not implement {}", sessim_wire::text::cut(what, 200))
}

/// Tells whoever judges the host, or else the reader of stderr. Gives the [`words`].
pub(crate) fn report(world: &World, what: &str) -> String {
    let message = words(what);
    crate::model::log::write(world, EVENT, json!({ "message": message }));
    if let Some(path) = world.var(VARIABLE).filter(|_| world.backstage().is_none()) {
        let file = std::fs::File::options().create(true).append(true).open(path);
        drop(file.and_then(|mut file| file.write_all(format!("{message}\n").as_bytes())));
    }
    world.note(NOTE, json!({ "message": message }));
    world.warn(&message, json!({}));
    message
}

/// The same for a command line. Gives the exit status.
pub(crate) async fn refuse(world: &World, what: &str) -> i32 {
    report(world, what);
    1
}
