format: 1
like: opencode
env:
  MY_AGENT_URL: "{model_url}/v1"
files:
  .my-agent/settings.json: { model: fake, trusted: ["{workspace}"] }
start-timeout: 30s
