# Copy to .github/workflows/. Each night explores new seeds on four machines.
name: explore
on:
  schedule:
    - cron: "0 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: cargo build --release --locked
      - uses: actions/upload-artifact@v7
        with: { name: sessim, path: target/release/sessim }
  explore:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/download-artifact@v8
        with: { name: sessim }
      - env:
          SHARD: ${{ matrix.shard }}
        run: |
          chmod +x sessim
          ./sessim explore --seed "${GITHUB_RUN_NUMBER}000000" --seeds 1000000 --shard "$SHARD/4" --json > "shard-$SHARD.json"
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: |
            shard-*.json
            sessim-found/
  merge:
    needs: explore
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v8
        with: { merge-multiple: true }
      - run: chmod +x sessim && ./sessim merge shard-*.json
