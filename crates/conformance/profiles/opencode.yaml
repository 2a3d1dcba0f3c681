# OpenCode, as a server or as an ACP agent.
format: 1
env:
  OPENCODE_DISABLE_MODELS_FETCH: "1"
  OPENCODE_DISABLE_AUTOUPDATE: "1"
  OPENCODE_DISABLE_DEFAULT_PLUGINS: "1"
  OPENCODE_CONFIG_CONTENT:
    model: fake/fake-model
    enabled_providers: [fake]
    permission: { bash: ask }
    provider:
      fake:
        npm: "@ai-sdk/openai-compatible"
        options: { baseURL: "{model_url}/v1", apiKey: made-up }
        models:
          fake-model: { modalities: { input: [text, image], output: [text] } }
          other-model: {}
start-timeout: 30s
# Without these it runs `npm install` at each start, and a kill leaves that lock to stall the next one.
files:
  .config/opencode/node_modules/.keep: ""
  .config/opencode/package-lock.json: { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } }
