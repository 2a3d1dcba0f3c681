# Gemini CLI. Naming a model keeps it from asking one model to choose another.
format: 1
env:
  GEMINI_API_KEY: made-up
  GOOGLE_GEMINI_BASE_URL: "{model_url}"
  GEMINI_CLI_TRUST_WORKSPACE: "true"
files:
  .gemini/settings.json:
    model: { name: gemini-2.5-pro }
    security: { auth: { selectedType: gemini-api-key } }
    privacy: { usageStatisticsEnabled: false }
    general: { enableAutoUpdate: false, maxAttempts: 2 }
sign-in: gemini-api-key
start-timeout: 30s
