format: 1
id: ACP-PLAN-1
summary: A plan update has an id and holds items or Markdown.
level: must
rests-on: The ACP v1 schema, PlanUpdate and PlanRemoved
harm: The plan is not shown.
covers: [ACP-PLAN-004]
after: full-tour
broken-by:
  on: { provider: { params: { update: { sessionUpdate: plan_update } } } }
  do: { remove: /params/update/plan/planId }
steps:
  - needs-update: { $or: [plan_update, plan_removed] }
  - never: { violation: { rule: schema, message: { update: { sessionUpdate: { $or: [plan_update, plan_removed] } } } } }
