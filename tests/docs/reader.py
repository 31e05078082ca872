"""Someone who types a page's examples into a real shell, and edits the files that it names."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from tests.docs import forked
from tests.support.needs import ROOT, free_port, program

PACKAGES = ("tracer", "store", "evaluators")
_NEEDS_NO_SHELL = re.compile(r"morphtrace [^|&;<>$`*?~(]*|python \w+\.py")
_HOST = re.compile(r"(?:://(?:[^\s/]*@)?|(?=localhost:|127\.0\.0\.1:))([^\s/'\"]+)")
_READY = "morphtrace is serving|Application startup complete"


class Reader(ExitStack):
    """Works in the current folder. Every address in an example becomes one of the test's own."""

    def __init__(self, model_url):
        super().__init__()
        self._server = self.enter_context(ExitStack())
        server, app = str(free_port()), str(free_port())
        self.addresses = {
            "(localhost|127.0.0.1):4318": f"127.0.0.1:{server}",
            "(localhost|127.0.0.1):8000": f"127.0.0.1:{app}",
        }
        self.env = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": os.pathsep.join(str(Path(name).absolute()) for name in PACKAGES),
            **dict.fromkeys(("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "OLLAMA_HOST"), model_url),
            "no_proxy": "127.0.0.1",
            "OPENAI_API_KEY": "-",
            "MORPHTRACE_COMPARE_EMBEDDING_URL": model_url,  # in place of a large download
            "MORPHTRACE_COMPARE_EMBEDDING_MODEL": "scripted",
            "MORPHTRACE_SERVER_PORT": server,
            "MORPHTRACE_SERVER_GRPC_PORT": "0",
            "UVICORN_PORT": app,
            "OTEL_BSP_SCHEDULE_DELAY": "20",  # people type more slowly than tests
        }

    def localised(self, text):
        for address, own in self.addresses.items():
            text = re.sub(address, own, text)
        for host in _HOST.findall(text):
            assert host in self.addresses.values(), f"{host} has no stand-in"
        return text

    def types(self, line):
        """Return the exit code, standard output and standard error."""
        line = self.localised(line.removeprefix("uv run "))
        for name in re.findall(r"\b(?:curl|openssl)\b", line):
            program(name)
        if line.startswith("export "):
            listed = subprocess.check_output(["bash", "-ec", f"{line}\nenv -0"], env=self.env)
            self.env = dict(each.split("=", 1) for each in listed.decode().split("\0") if each)
            return 0, "", ""
        if line.startswith(("morphtrace serve", "uvicorn ")):
            return self._leave_running(line)
        is_patched = any(Path(name).exists() for name in PACKAGES)
        if _NEEDS_NO_SHELL.fullmatch(line.partition(" # ")[0]) and not is_patched:
            return forked.run(shlex.split(line, comments=True), self.env)
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line],
            env=self.env,
            capture_output=True,
            encoding="utf-8",
        )
        return done.returncode, done.stdout, done.stderr

    def saves(self, name, code):
        _own_copy(name).write_text(self.localised(code), "utf-8")

    def patches(self, diff):
        for name, hunk in re.findall(r"^--- (\S+)\n((?:(?!--- ).*\n)+)", diff, re.MULTILINE):
            old, new = (
                "".join(line[1:] for line in hunk.splitlines(keepends=True) if line[0] in kept)
                for kept in (" -", " +")
            )
            text = _own_copy(name).read_text("utf-8")
            assert text.count(old) == 1, f"the diff does not fit {name}"
            Path(name).write_text(text.replace(old, new), "utf-8")

    def _leave_running(self, line):
        """As in a second terminal, until the next server starts or the page ends."""
        self._server.close()
        log = Path("server.log")
        with log.open("w") as output:
            command = ["bash", "-c", f"exec {line}"]
            process = subprocess.Popen(command, env=self.env, stdout=output, stderr=output)
        self._server.callback(process.wait, 60)
        self._server.callback(process.send_signal, signal.SIGINT)
        while process.poll() is None and not re.search(_READY, log.read_text()):
            time.sleep(0.05)
        return process.poll() or 0, "", log.read_text()


def _own_copy(name):
    """A recipe that changes one of our packages changes a copy, which shadows it."""
    folder = Path(name).parts[0]
    if folder in PACKAGES and not Path(folder).exists():
        shutil.copytree(ROOT / folder, folder)
    return Path(name)
