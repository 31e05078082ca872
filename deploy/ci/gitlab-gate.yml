# Include from .gitlab-ci.yml. It expects morphtrace in requirements.txt, cases in cases.jsonl,
# the targets `candidate` and `production` in morphtrace.toml, and OPENAI_API_KEY as a masked
# variable. The scheduled job also needs MORPHTRACE_ENDPOINT and MORPHTRACE_TOKEN.
.morphtrace:
  image: python:3.12-slim
  stage: test
  timeout: 1h
  before_script:
    - pip install -r requirements.txt

robustness-gate:
  extends: .morphtrace
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    # Exit 1 (blocked) and 3 (could not judge) both fail the job.
    - >-
      morphtrace gate cases.jsonl --target candidate --baseline production
      -o reports/gate.html -o reports/gate.xml --save-fragile reports/fragile.jsonl
  artifacts:
    when: always
    expose_as: Gate report
    paths:
      - reports/
    reports:
      junit: reports/gate.xml

robustness-early-warning:
  extends: .morphtrace
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - >-
      morphtrace gate --from-traces --since 1d --target recorded
      --source scheduled --sample 200 --full --max-calls 3300
