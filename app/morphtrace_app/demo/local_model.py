"""Serve a GGUF file on loopback through llama.cpp's OpenAI-compatible server."""

import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from morphtrace.errors import UnavailableError

CONTEXT_TOKENS = 2048
PROMPT_CACHE_MIB = 128  # spares reading a prompt's examples again after another prompt's call
READY = "ready"


@contextmanager
def serving(model: Path, port: int = 0) -> Iterator[str]:
    """Yield the base URL of a one-thread server. It takes one call at a time, so answers repeat."""
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    log = model.with_suffix(".log")
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [sys.executable, "-m", __name__, str(model), str(port)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        ) as child,
    ):
        try:
            if not any(line.strip() == READY for line in child.stdout or ()):
                last_line = log.read_text(errors="replace").strip().rpartition("\n")[2]
                raise UnavailableError(
                    f"the local model did not start: {last_line} (see {log}).\n"
                    "On Linux it needs AVX2 and the libgomp1 package. "
                    "Or set OPENAI_BASE_URL and OPENAI_MODEL to your own model."
                )
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            child.kill()


def _serve(model: str, port: int) -> None:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = model
    params.model_alias = {Path(model).stem}
    params.hostnames = ["127.0.0.1"]
    params.port = port
    params.n_ctx = CONTEXT_TOKENS
    params.n_parallel = 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
    params.cache_ram_mib = PROMPT_CACHE_MIB
    params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    server = xllamacpp.Server(params)
    print(READY, flush=True)
    sys.stdin.read()  # ends when the parent does, however it dies
    del server


if __name__ == "__main__":
    _serve(sys.argv[1], int(sys.argv[2]))
