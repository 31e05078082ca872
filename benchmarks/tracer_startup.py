"""CPU time to import and turn on the tracer, beside the official OpenAI instrumentation.

    python benchmarks/tracer_startup.py PEER_PYTHON

PEER_PYTHON needs openai, opentelemetry-sdk, opentelemetry-exporter-otlp-proto-http and
opentelemetry-instrumentation-genai-openai. Both sides import openai first, outside the timing.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile

ROUNDS = 5
OURS = """
import morphtrace
morphtrace.init(service="bench", endpoint="http://127.0.0.1:4318")
"""
OFFICIAL = """
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter("http://127.0.0.1:4318/v1/traces")))
OpenAIInstrumentor().instrument(tracer_provider=provider)
"""
# The app's own chat resource is loaded first too, or the peer would be charged for it.
TIMED = """
import time, openai, openai.resources.chat
began = time.process_time()
{}
print(time.process_time() - began)
"""


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("peer_python")
    sides = {
        "morphtrace": (sys.executable, OURS),
        "official": (parser.parse_args().peer_python, OFFICIAL),
    }
    seconds: dict[str, list[float]] = {name: [] for name in sides}
    with tempfile.TemporaryDirectory() as bytecode:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}
        for _ in range(ROUNDS + 1):
            for name, (python, source) in sides.items():
                command = [python, "-c", TIMED.format(source)]
                seconds[name].append(float(subprocess.check_output(command, env=environment)))
    for name, (_compiling, *rounds) in seconds.items():
        print(f"{name}: {statistics.median(rounds) * 1000:.0f} ms")


if __name__ == "__main__":
    main()
