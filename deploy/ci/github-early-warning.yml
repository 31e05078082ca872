# Copy to .github/workflows/. Each night it replays a sample of the day's requests, one run for
# each live prompt version, and the server exports the results for Prometheus to alert on.
name: Robustness early warning

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: pip install -r requirements.txt
      - name: Replay fresh traffic
        env:
          MORPHTRACE_ENDPOINT: ${{ vars.MORPHTRACE_ENDPOINT }}
          MORPHTRACE_TOKEN: ${{ secrets.MORPHTRACE_TOKEN }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: >-
          morphtrace gate --from-traces --since 1d --target recorded
          --source scheduled --sample 200 --full --max-calls 3300
