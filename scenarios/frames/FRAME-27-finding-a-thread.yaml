# A folder that cannot be read must not pass for one that is not there, or the user gives the thread up for lost.
format: 1
id: FRAME-27
summary: A resume finds its thread among others, and tells a missing directory from one that cannot be listed.
after: FRAME-1
sweep:
  case:
    - name: among-others
      steps: [{ files: { threads/session-0/thread/ses_other.json: "{}", threads/session-00/lock: "" } }]
      reply: { result: { thread: { status: { type: idle } } } }
    - name: another-is-unreadable
      steps:
        - files: { threads/session-0/thread/ses_other.json: "{}" }
        - fault: { before: { list-dir: "*/session-0/thread" }, do: { error: EIO } }
      reply: { result: { thread: { status: { type: idle } } } }
    - name: no-folder
      steps: [{ remove: threads }]
      reply: { error: { message: { $starts: no session directory for thread } } }
    - name: unreadable
      steps: [{ fault: { before: { list-dir: "*/thread" }, do: { error: EIO } } }]
      reply: { error: { message: { $starts: cannot list } } }
steps:
  - ${case.steps}
  - start: { program: proxy, as: second, args: [--dir, threads] }
  - send: { to: second, json: { id: 3, method: initialize, params: {} } }
  - send: { to: second, json: { id: 4, method: thread/resume, params: { threadId: $thread } } }
  - expect: { event: { frame: { stream: stdout, json: { id: 4 } } }, is: { json: $case.reply } }
