//! What `sessim explain` says of the runtime's programs, notices and callbacks.

use sessim_harness::Subject;

#[rustfmt::skip]
const SUMMARIES: &[(&str, &str)] = &[
    ("runtime", "The reference runtime, which takes the requests."),
    ("proxy", "The runtime's helper that puts OpenCode behind Codex's protocol."),
    ("cell-host", "The runtime's helper that runs cells of JavaScript."),
    ("agent", "A fake provider in a sandbox. `sandboxes` says what it does there."),

    ("turn/started", "A turn has begun."),
    ("turn/text", "The next piece of the answer has come."),
    ("turn/error", "Something failed in a turn, which may still go on."),
    ("turn/ended", "A turn is over. Its `error` is text, and not a map as a request's is."),
    ("prompt/sent", "A prompt that was queued has started."),
    ("prompt/undelivered", "A prompt did not reach the provider, or may not have."),
    ("session/closed", "A session's provider was lost. The `reason` is a map, as a request's error is."),
    ("run/recovered", "What an unfinished run left in its sandbox has been brought home."),
    ("cell/started", "A cell has begun to run."),
    ("cell/closed", "A cell is gone. Each cell gets one of these."),
    ("owner/exited", "The process that owned a session has ended."),
    ("callback/cancelled", "The callback with this id needs no answer any more."),

    ("provider/request", "The provider asks for an approval or a tool call. The answer goes back to it unchanged."),
    ("run/call", "The provider in a sandbox calls the host over the bridge."),
    ("login/refresh", "The login in this file has to be renewed before a run."),
    ("tool/call", "A cell calls a tool. The answer is the tool's result, or an error for the script to catch."),
    ("cell/notify", "A cell has a notification to deliver."),
    ("ui/list-panes", "Asks the UI for its panes and its saved layout. The fake `ui` answers."),
    ("ui/open-terminal", "Asks the UI for a new pane that runs a command. The fake `ui` answers."),
    ("ui/close-terminal", "Asks the UI to close a pane. The fake `ui` answers."),
    ("ui/reveal", "Asks the UI to show a tab. The fake `ui` answers."),
    ("ui/set-view", "Asks the UI to show a tab as a terminal or as a chat. The fake `ui` answers."),
    ("ui/focus-chat", "Asks the UI to bring a session's chat to the front. The fake `ui` answers."),
];

pub(super) fn register(subject: Subject) -> Subject {
    SUMMARIES.iter().fold(subject, |subject, (name, summary)| subject.describe(name, summary))
}
