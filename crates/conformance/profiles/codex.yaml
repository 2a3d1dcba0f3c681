# Codex takes its model from config.toml. With a provider of our own it needs no sign-in.
format: 1
files:
  .codex/config.toml: |
    model = "fake-model"
    model_provider = "fake"
    approval_policy = "on-request"
    sandbox_mode = "read-only"
    check_for_update_on_startup = false

    [model_providers.fake]
    name = "fake"
    base_url = "{model_url}/v1"
    wire_api = "responses"
    request_max_retries = 1
    stream_max_retries = 1

    [projects."{workspace}"]
    trust_level = "trusted"
permission:
  call:
    name: exec_command
    input: { cmd: "touch {workspace}/touched", sandbox_permissions: require_escalated, justification: A check asks }
start-timeout: 30s
