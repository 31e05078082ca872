"""The demo's steps. After the traffic, each is a real command, shown as it runs."""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

import tomli_w

from morphtrace.errors import MorphtraceError, UnavailableError
from morphtrace.home import home, make_folder
from morphtrace_app.demo import support_app
from morphtrace_app.demo.local_model import serving
from morphtrace_app.demo.traffic import customer_messages, send_traffic
from morphtrace_evals.cases.reader import read_cases
from morphtrace_evals.cases.writer import write_cases

LOCAL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CASES = "support.jsonl"
Server = Callable[[], AbstractContextManager[str]]


def run_demo(seed: int) -> None:
    _keep_to_this_machine()
    folder = make_folder(home(), "demo")
    # A name for each run, so that its figures owe nothing to an earlier one.
    experiment = f"intent-prompt-{datetime.now():%m%d-%H%M%S}"
    model, server, grammar = _model(folder)

    _step(f"Trace: a support app routes {len(customer_messages())} messages, under two prompts")
    print(
        "v1 shows the model 18 lifelike examples. v2 has 6 short ones, and costs less.", flush=True
    )
    with server() as baseline_url, server() as candidate_url:
        send_traffic(baseline_url, model, experiment, grammar)

        _write_targets(folder, {"v1": baseline_url, "v2": candidate_url})
        _step("Turn the traced requests into cases")
        _run(folder, "cases", "--experiment", experiment, "-o", CASES)
        _add_labels(folder / CASES)

        _step("Gate v2 against v1: replay each request with harmless noise")
        print(
            "A model as small as the demo's own is often over the default 8% limit even at its"
            "\nbest, so that limit is off here: the gate judges the rise over the baseline.",
            flush=True,
        )
        _run(
            folder,
            *("gate", CASES, "--target", "v2", "--baseline", "v1", "--max-avs", "off", "--full"),
            *("--seed", str(seed), "--shrink-calls", "60", "-o", "gate.html", "-o", "gate.json"),
        )

    _step("Compare the two prompts on the traced traffic")
    _run(folder, "ab", experiment, "--control", "v1")
    print(f"\nThe cases, the settings and gate.html are in {folder}")
    print(f"The app to copy is {support_app.__file__}", flush=True)


def _keep_to_this_machine() -> None:
    """A team's server, store and limits must not get, or shape, the demo's traffic."""
    local_home = home()
    for name in list(os.environ):
        if name.startswith(("MORPHTRACE_", "OTEL_")):
            del os.environ[name]
    os.environ["MORPHTRACE_HOME"] = str(local_home)


def _model(folder: Path) -> tuple[str, Server, str | None]:
    """Return the model's name, its server, and the grammar if that server takes one."""
    url, model = os.getenv("OPENAI_BASE_URL"), os.getenv("OPENAI_MODEL")
    if url and model:
        _step(f"Use {model} at OPENAI_BASE_URL")
        return model, lambda: nullcontext(url), None
    _step(f"Prepare {LOCAL_MODEL} (a 270 MB download the first time)")
    if url or model:
        print("To use your own model, set both OPENAI_BASE_URL and OPENAI_MODEL.", flush=True)
    path = folder / f"{LOCAL_MODEL.partition('/')[2]}-Q8_0.gguf"
    if not path.exists():
        from morphtrace_app.demo import weights

        weights.convert(weights.download(LOCAL_MODEL), path)
    return path.stem, partial(serving, path), support_app.GRAMMAR


def _write_targets(folder: Path, urls: dict[str, str]) -> None:
    """Each target swaps its own examples into the traced request, and keeps all the rest."""
    targets = {
        version: {
            "base_url": url,
            "prompt_version": version,
            "history": False,
            "examples": [
                {"user": user, "assistant": assistant}
                for user, assistant in support_app.examples(version)
            ],
        }
        for version, url in urls.items()
    }
    settings = tomli_w.dumps({"compare": {"comparator": "label"}, "targets": targets})
    (folder / "morphtrace.toml").write_text(settings, encoding="utf-8")


def _add_labels(path: Path) -> None:
    """The gate needs no labels. With them it also shows what a static test would have seen."""
    teams = customer_messages()
    # A traced id depends on the request's arm, which differs by run; so would its variants.
    ids = {message: f"message-{number}" for number, message in enumerate(teams, 1)}
    labelled = [
        replace(case, id=ids[case.input], expected=support_app.ANSWER.format(teams[case.input]))
        for case in read_cases(path)
    ]
    write_cases(path, labelled)


def _step(title: str) -> None:
    print(f"\n== {title}", flush=True)


def _run(folder: Path, *arguments: str) -> None:
    print(f"$ morphtrace {shlex.join(arguments)}", flush=True)
    command = [sys.executable, "-m", "morphtrace_app", *arguments]
    code = subprocess.run(command, cwd=folder, check=False).returncode
    if code == 1 and arguments[0] == "gate":
        print("Exit code 1: in CI, this release would stop here.", flush=True)
    elif code and code != UnavailableError.exit_code:
        raise MorphtraceError(f"the demo stopped at `morphtrace {arguments[0]}`.")
