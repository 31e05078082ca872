"""Start-up, forks and exits, each in a process of its own."""

import os
import signal
import subprocess
import sys

import pytest

import morphtrace
from tests.tracer.servers import spooled

FORKS = {
    "fork": """
        for name in "ab":
            if not os.fork():
                work(name)
                sys.exit()
            os.wait()
    """,
    "process": """
        for name in "ab":
            worker = multiprocessing.get_context("fork").Process(target=work, args=(name,))
            worker.start()
            worker.join()
    """,
    "pool": """
        with multiprocessing.get_context("fork").Pool(2) as pool:
            pool.map(work, "ab")
    """,
}


@pytest.mark.parametrize("way", FORKS)
def test_p16_forked_workers_send_each_span_once(script, receiver, way):
    script(f"""
        import multiprocessing, os, sys, morphtrace
        morphtrace.init(endpoint="{receiver.url}")

        def work(name):
            with morphtrace.llm(name):
                pass

        work("parent")
        {FORKS[way]}
    """)
    found = receiver.spans()
    assert sorted(span["name"] for span in found) == ["chat a", "chat b", "chat parent"]
    assert len({span["trace"] for span in found}) == 3


def test_uvicorn_stopped_by_sigterm_loses_nothing(tmp_path):
    source = """if True:
        import asyncio, signal, morphtrace, uvicorn
        morphtrace.init()

        async def app(scope, receive, send):
            await receive()
            await send({"type": "lifespan.startup.complete"})
            asyncio.get_running_loop().call_later(0.2, signal.raise_signal, signal.SIGTERM)
            with morphtrace.request("last"):
                await receive()
            await send({"type": "lifespan.shutdown.complete"})

        uvicorn.run(app, host="127.0.0.1", port=0)
    """
    done = subprocess.run([sys.executable, "-c", source], capture_output=True, timeout=120)
    assert done.returncode == -signal.SIGTERM
    assert [span["name"] for span in spooled(tmp_path)] == ["last"]


def killed_once_on_disk(folder, **variables):
    """Serve a request, and die of SIGTERM as soon as a batch is in this folder."""
    source = f"""if True:
        import glob, signal, time, morphtrace
        morphtrace.init()
        with morphtrace.request("last"):
            pass
        assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
        while not glob.glob(".morphtrace/{folder}/*.otlp"):
            time.sleep(0.01)
        signal.raise_signal(signal.SIGTERM)
    """
    command, environment = [sys.executable, "-c", source], os.environ | variables
    done = subprocess.run(command, env=environment, capture_output=True, timeout=60)
    assert done.returncode == -signal.SIGTERM


def test_a_process_writes_its_spans_unasked_and_keeps_its_signals(tmp_path):
    killed_once_on_disk("spool")
    assert [span["name"] for span in spooled(tmp_path)] == ["last"]


def test_spans_from_an_outage_outlast_a_sigterm(receiver):
    receiver.script = [(503, b"", {"retry-after": "60"})]
    killed_once_on_disk("outbox-*", MORPHTRACE_ENDPOINT=receiver.url)
    morphtrace.init(endpoint=receiver.url)
    with morphtrace.request("next"):
        pass
    assert morphtrace.flush(30)
    assert sorted(span["name"] for span in receiver.spans()) == ["last", "next"]


def test_init_loads_no_library_that_the_app_has_not(script):
    done = script("""
        import sys, morphtrace
        morphtrace.init()
        print(*sys.modules)
    """)
    heavy = {
        "openai",
        "anthropic",
        "langchain_core",
        "numpy",
        "pydantic",
        "grpc",
        "opentelemetry.sdk",
    }
    assert not heavy & set(done.stdout.split())
