# The script yields before it notifies, so a client must see the first response before the notification.
format: 1
id: CELL-7
summary: Started, the first response and a later notification arrive in that order.
after: CELL-6
steps:
  - moment: executed
  - send:
      to: host
      json:
        type: operation/request
        id: 2
        request:
          method: session/execute
          sessionId: session-1
          request:
            tool_call_id: call-1
            enabled_tools: []
            source: |
              text("hello");
              yield_control();
              text("world");
              notify("on my way");
              setTimeout(() => text("too late"), 60000);
  - expect: { event: { frame: { json: { type: delegate/request, id: { $save: notification } } } } }
  - expect:
      events: { frame: { stream: stdout } }
      since: executed
      are:
        - json: { type: operation/response, id: 2, result: { value: { type: execution/started, cellId: "1" } } }
        - json:
            type: execute/initialResponse
            id: 2
            result: { value: { Yielded: { cell_id: "1", content_items: [{ type: input_text, text: hello }] } } }
        - json:
            type: delegate/request
            sessionId: session-1
            request: { type: notification/send, callId: call-1, cellId: "1", text: on my way }
