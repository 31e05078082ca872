"""Trace one request for each case, with the user and the trace id that the manual names."""

import json

import morphtrace
from app import LABELS

morphtrace.init(service="support-bot")
named = {"traceparent": "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"}

for number, question in enumerate([*LABELS, "退货的运费谁出？"]):
    user = "lin@example.com" if number == 1 else f"user-{number}"
    headers = named if number == 0 else None
    with morphtrace.request("answer", user=user, input=question, headers=headers) as request:
        version = morphtrace.assign("prompt-test", {"v1": 0.5, "v2": 0.5})
        messages = [
            {"role": "system", "content": "Classify the message."},
            {"role": "user", "content": question},
        ]
        with (
            morphtrace.prompt("answer", version=version),
            morphtrace.llm("gpt-4o-mini", messages=messages) as call,
        ):
            call.record(answer := json.dumps({"intent": "other"}), input_tokens=20, output_tokens=6)
        request.record(answer)
        if number == 2:
            request.fail("parse")
