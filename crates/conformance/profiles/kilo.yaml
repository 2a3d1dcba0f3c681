# Kilo, a fork of OpenCode that reads the same settings under its own name.
format: 1
env:
  KILO_DISABLE_MODELS_FETCH: "1"
  KILO_DISABLE_AUTOUPDATE: "1"
  KILO_DISABLE_DEFAULT_PLUGINS: "1"
  KILO_CONFIG_CONTENT:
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
start-timeout: 60s
# Without these it runs `npm install` at each start.
files:
  .config/kilo/node_modules/.keep: ""
  .config/kilo/package-lock.json: { packages: { "": { dependencies: { "@kilocode/plugin": "*" } } } }
