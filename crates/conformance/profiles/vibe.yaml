# Mistral Vibe. It wants a key of Mistral's even when its model is somebody else's.
format: 1
env:
  MISTRAL_API_KEY: made-up
files:
  .vibe/config.toml: |
    active_model = "fake-model"
    enable_telemetry = false
    enable_update_checks = false

    [[providers]]
    name = "fake"
    api_base = "{model_url}/v1"
    api_key_env_var = "OPENAI_API_KEY"

    [[models]]
    name = "fake-model"
    alias = "fake-model"
    provider = "fake"
    supports_images = true
start-timeout: 60s
