# Copy to .github/workflows/. It expects morphtrace in requirements.txt, cases in cases.jsonl,
# and the targets `candidate` and `production` in morphtrace.toml.
name: Robustness gate

on:
  pull_request:

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
      - run: pip install -r requirements.txt

      # Exit 1 (blocked) and 3 (could not judge) both fail the job.
      - name: Run the gate
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: >-
          morphtrace gate cases.jsonl --target candidate --baseline production
          -o reports/gate.md -o reports/gate.html -o reports/gate.xml
          --save-fragile reports/fragile.jsonl

      - name: Show the report on the run's page
        if: ${{ !cancelled() && hashFiles('reports/gate.md') != '' }}
        run: cat reports/gate.md >> "$GITHUB_STEP_SUMMARY"

      # A fork's token cannot write comments.
      - name: Comment on the pull request
        if: ${{ !cancelled() && hashFiles('reports/gate.md') != '' && !github.event.pull_request.head.repo.fork }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: gh pr comment "$PULL_REQUEST" --body-file reports/gate.md --edit-last --create-if-none

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gate-reports
          path: reports/
