# A conformance gate for a provider. Copy it to .github/workflows/, and set the four variables.
name: Conformance

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  # Where you get sessim from, and the commit. A new commit may bring new checks.
  SESSIM_GIT: https://example.com/sessim.git
  SESSIM_REV: 0000000000000000000000000000000000000abc
  # acp, claude, code-mode, codex, opencode or opencode2.
  PROTOCOL: acp
  # How a host starts your provider.
  PROVIDER: node dist/agent.js --acp

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6

      - name: Build the provider
        run: npm ci && npm run build

      - uses: actions/cache@v5
        id: cache
        with:
          path: ~/.cargo/bin/sessim
          key: sessim-${{ runner.os }}-${{ runner.arch }}-${{ env.SESSIM_REV }}

      - name: Install sessim
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked --git "$SESSIM_GIT" --rev "$SESSIM_REV" sessim

      # sessim cuts the provider off from the network in a user namespace, and refuses to run without one.
      # Ubuntu's runners forbid those until this is set.
      - name: Allow network isolation
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      # To accept today's failures and gate only on changes, commit the file that
      # `--write-baseline sessim-baseline.yaml` makes. If the provider needs variables or files
      # to run offline, commit a profile named sessim-profile.yaml.
      - name: Check
        run: |
          flags=(--junit conformance.xml --report conformance.html)
          if [ -f sessim-baseline.yaml ]; then flags+=(--baseline sessim-baseline.yaml); fi
          if [ -f sessim-profile.yaml ]; then flags+=(--profile sessim-profile.yaml); fi
          read -ra provider <<< "$PROVIDER"
          sessim check "$PROTOCOL" "${flags[@]}" -- "${provider[@]}"

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: conformance
          path: |
            conformance.html
            conformance.xml
