format: 1
id: ACP-CLIENT-6
summary: A client that did not ask for plan operations gets none.
level: must
rests-on: The ACP v1 schema, PlanCapabilities
harm: A host on the stable schema cannot parse the update.
covers: [ACP-CLIENTCAP-006]
after: plain-tour
broken-by: { on: { host: { method: initialize } }, do: { set: { /params/clientCapabilities: { plan: {} } } } }
steps:
  - never: { notice: { params: { update: { sessionUpdate: { $or: [plan_update, plan_removed] } } } } }
  - needs-tool-call
