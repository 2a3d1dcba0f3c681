# The usual fix for each bug that a check `exposes`.
abandons-the-provider: Close the provider's stdin and signal it on every way out.
answers-in-its-own-words: Build each answer from the protocol's schema. The shape differs from request to request.
answers-twice: Answer a request in one place, and forget it once it is answered.
appends-every-update: Keep parts by their id. An update replaces a part, and only a delta adds to it.
cancels-everything: Cancel the one turn by its session's id, and leave the shared process running.
caps-lines-at-64k: Read lines of any length. Past a deliberate limit, fail the turn with an error.
cleans-up-only-after-success: Stop the provider in a `finally`, or its like.
cleans-up-session-names: Encode or hash a session's name for a file name. Do not replace characters in it.
cuts-a-long-prompt: Write until all of the prompt is written, and read the provider's output meanwhile.
decodes-each-read: Use one streaming decoder for the whole pipe, such as `setEncoding("utf8")` in Node.
decodes-escapes-by-hand: Leave escapes to a JSON parser.
dies-of-a-late-cancel: Ignore an error in reply to a cancel. The turn was over already.
dies-without-cleaning-up: Handle TERM, and stop the provider before exiting.
doubles-the-prompt: Give the prompt in one way only.
drops-a-prompt-while-busy: Queue prompts for each session and give each its own result, or refuse them with an error.
drops-an-early-cancel: Remember the cancel, and send it when the turn's id arrives.
drops-an-unended-line: At the end of the stream, parse what is left in the buffer.
drops-its-queue: However a turn ends, start the next prompt in the queue or fail it.
drops-pieces-under-load: Handle every message of a read, and let no queue drop any.
drops-repeated-pieces: Append every piece. Equal pieces are not duplicates.
drops-requests-of-subagents: Answer every request, whichever session it names, if only with a refusal.
drops-spoiled-lines: Look for the message within the line, or fail the turn with the line in the error.
echoes-the-prompt: Keep only the text of messages whose role is the assistant's.
ends-at-a-compaction: Keep the turn open through a compaction, and leave its summary out.
ends-at-an-empty-piece: Only the protocol's last message ends a turn.
ends-at-the-first-message: Only the protocol's last message ends a turn.
exits-with-output-unwritten: Wait until the output is written before exiting. In Node, set `process.exitCode` and do not call `process.exit`.
expects-text-in-every-item: Look at an item's type before reading its text.
fails-everything: Route an error to the session that it names.
fails-on-a-withdrawn-request: Forget a request that the provider has settled, and ignore an error for a late answer.
forgets-after-a-failure: Keep the thread's id when a turn fails. Drop it only when the provider says that the thread is gone.
forgets-its-children: Store each provider's pid and start time, and end survivors before starting another.
forgets-sessions: Store the thread's id under the session's name, and resume it, also in a new provider process.
formats-the-reply: Never use the reply as a format string or a replacement pattern.
hides-stderr: Keep the end of the provider's stderr, and quote it in the error.
hides-the-cause: Put the provider's error message in the host's own.
ignores-error-replies: Check every reply for an error, and fail the prompt with it.
ignores-how-the-turn-ended: Succeed only on the one status that means a whole reply, and fail on all others.
ignores-session-ids: Compare each message's session, thread or parent with the turn's own.
ignores-turn-ids: End a turn only on the result that belongs to its prompt.
ignores-unknown-requests: Answer every request. For one that the host does not handle, send an error or a rejection.
is-impatient: Give the provider many seconds to start.
joins-the-arguments: Run `command` with `args` as a list, with no shell around them. Answer `terminal/wait_for_exit` with `exitCode` at the top level.
keeps-a-cancel-to-itself: Send the protocol's cancel, with the ids of the running turn.
keeps-a-cancelled-reply: Keep the session busy until the cancelled turn has ended, and drop its text then.
keeps-a-dead-session: Tie each event and each cleanup to the process that it came from, and start a new one after a death.
keeps-ids-in-32-bits: Send an id back exactly as it came.
keeps-one-open-request: Keep open requests in a map by their id.
keeps-threads-in-memory: Write a thread's id to disk as soon as it is known, and read it at start.
leaves-a-stale-lock: Use a lock that the kernel releases, such as `flock`, and store no busy flag.
lets-its-reader-die: Catch errors for each line, skip what is not an object, and fail the turn if the reader ends.
lets-the-exit-overtake: After the exit, read what is left in the pipe before judging the turn.
listens-only-after-the-reply: Listen before sending the prompt, and keep events until their turn's id is known.
loses-the-reply: Print the reply on stdout, flush it, and exit 0.
matches-the-spelling: Parse each message, and never search its text.
mishandles-epipe: Handle errors on the provider's stdin, and fail that turn alone.
misses-the-death: When the provider exits or its stream ends, fail every turn and request that waits on it.
never-kills: After TERM and a grace period, send KILL.
never-reads-stderr: Read stderr from the start to the exit, whatever the length of its lines.
only-closes-stdin: After closing stdin and a grace period, send TERM.
overwrites-other-sessions: Keep each turn's state apart, and reread a shared file under a lock before writing it.
passes-the-prompt-through-a-shell: Start the provider without a shell, and encode the prompt with a JSON library.
prints-pieces-and-whole: Print the pieces or the whole message, and not both.
prints-the-replay: Ignore updates until the reply to `session/load` has come.
reads-only-pieces: When a message is completed, show what its pieces did not.
reads-only-the-last-event: Collect messages as they are completed.
reads-the-reply-for-errors: Tell a failure by the protocol's fields, and never by words in the text.
reconnects-without-catching-up: After a reconnect, fetch the session's status, messages and open requests.
refuses-blank-lines: Skip empty lines.
refuses-carriage-returns: Allow a carriage return before each line feed.
refuses-early-updates: Skip or keep an update for a session that is not known yet.
refuses-new-fields: Ignore fields that are not known.
refuses-new-kinds: Skip items of a kind that is not known.
refuses-new-messages: Skip messages of a type that is not known.
refuses-noise: Skip a line that is not JSON.
refuses-stray-replies: Skip a reply whose id is not open.
remembers-a-cancel: Tie a cancel to the turn that is running, and drop it if there is none.
resends-blindly: Send a prompt again only if it certainly never arrived.
retries-a-lost-session: When the provider says that the thread is gone, forget its id, start afresh and tell the user.
runs-turns-at-once: Take the session's lock before looking up or creating its thread, and hold it until the turn has ended.
saves-only-after-success: Store the thread's id as soon as it is known, and not at the end of the turn.
searches-for-the-end: Parse each message, and never search its text.
sends-only-ascii: Encode the prompt as UTF-8, and count lengths in bytes.
sends-the-first-line: Encode the prompt as JSON on every hop, so that its newlines end nothing.
shares-one-id-space: A message with a `method` is a request, whatever its id.
shares-one-thread: Look a thread up by the whole name of its session, and never resume "the last one".
signals-one-pid: Start the provider in a process group of its own, and signal the group.
splits-on-unicode-breaks: Split lines on the byte 0x0A only.
stops-at-the-first-tool: Only the protocol's last message ends a turn.
takes-a-dash-for-a-flag: Give the prompt on stdin, or after `--`.
takes-a-data-line-for-an-event: Join an event's data lines until a blank line.
takes-a-limit-for-failure: Fail only when the turn does. News of a limit is information.
takes-a-read-for-a-message: Buffer reads until a line is whole.
takes-a-retry-for-failure: Wait for the turn's last message. A retry notice is information.
takes-any-error-for-failure: Fail only when this turn's own last message says so.
takes-any-text-for-the-reply: Take text only from the assistant's messages, by their type and not by a field's name.
takes-every-line-for-data: Read only the `data` field of an event.
takes-exit-0-for-success: Succeed only once the turn's last message has come.
takes-idle-for-the-end: Only the protocol's last message ends a turn.
takes-ids-for-numbers: Send an id back exactly as it came.
takes-one-message-a-read: Handle every whole line in the buffer.
takes-silence-for-the-end: Only the protocol's last message ends a turn.
takes-stderr-for-failure: Judge a turn by its last message, and use stderr only to explain a failure.
takes-the-first-option: Choose an option by its `kind`, and send its `optionId`.
takes-the-next-line-for-the-reply: Match a reply to its request by id.
takes-zero-for-no-id: Test whether `id` is there, and not whether it is truthy.
takes-zero-for-no-text: Keep the reply as text, and test its length.
trims-each-piece: Join the pieces as they are, and trim only the whole.
trusts-a-silent-stream: Give up a stream that has had no bytes for longer than its heartbeat, and reconnect.
trusts-the-turn-id: Follow the turn that takes up the prompt.
waits-for-a-command: Answer each request in a task of its own, and end the terminals that are left when the session ends.
waits-for-a-lost-end: When the thread has been idle for a while, read the turn's state and settle it.
waits-for-end-of-stream: Once the process has exited, read its output for a moment more, and then close your ends of its pipes.
waits-for-idle-after-an-error: Let an error that ends the run clear the busy state too.
waits-for-some-text: End the turn at its last message, whether or not it had text.
waits-for-the-exit: Fail the turn when the provider's output ends, and stop the process.
waits-for-the-rest: Fail the turn when the provider's output ends, whatever is in the buffer.
