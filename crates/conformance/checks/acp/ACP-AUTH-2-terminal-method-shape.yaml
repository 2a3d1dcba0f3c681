format: 1
id: ACP-AUTH-2
summary: A terminal sign-in method has a list of arguments and a map of variables, if any.
level: must
rests-on: The ACP v1 schema, AuthMethodTerminal
harm: The host cannot build the sign-in command.
covers: [ACP-AUTH-006]
after: full-tour
broken-by: { on: { reply-to: { method: initialize } }, do: { set: { /result/authMethods/1/args: login } } }
steps:
  - assert:
      value: $agent
      is:
        $not:
          authMethods:
            $contains:
              $and:
                - { type: terminal }
                - $not:
                    args: { $or: [ $absent, { $and: [ { $type: array }, { $each: { $type: string } } ] } ] }
                    env: { $or: [ $absent, { $type: object } ] }
