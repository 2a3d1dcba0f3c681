# The sandbox was told to look for its login in a keyring, which it does not have, and some kinds of key were not redacted.
format: 1
id: RUN-16
summary: A sandbox keeps its login in a file, and no key of the home shows in the output.
given:
  files:
    home/.codex/config.toml: "cli_auth_credentials_store = 'keyring'\n[model_providers.own]\nexperimental_bearer_token = \"made-up-bearer\"\n"
    home/.codex/auth.json:
      mode: "0600"
      json:
        personal_access_token: at-made-up-token
        agent_identity: { agent_private_key: made-up-private }
        bedrock_api_key: { api_key: made-up-bedrock }
  sandboxes:
    box: { agent: [{ stdout: at-made-up-token made-up-private made-up-bedrock made-up-bearer }] }
steps:
  - run: { sandbox: box }
    ok: { output: "[redacted] [redacted] [redacted] [redacted]\n" }
  - expect: { file: sandboxes/box/home/config.toml, text: { $starts: "cli_auth_credentials_store = \"file\"\n[model_providers.own]" } }
