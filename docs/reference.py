"""Write commands.md and configuration.md from the code: `uv run python -m docs.reference`."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import typer.main
from pydantic import BaseModel

from morphtrace_app.cli import build
from morphtrace_app.server.settings import ServerSettings
from morphtrace_dash.metrics.settings import MetricsSettings
from morphtrace_dash.web.settings import WebSettings
from morphtrace_evals.comparators import CompareSettings
from morphtrace_evals.metamorphic.settings import GateSettings
from morphtrace_evals.metamorphic.variants import VariantSettings
from morphtrace_evals.offline.settings import EvalSettings
from morphtrace_evals.online.settings import AbSettings
from morphtrace_evals.runs.settings import RunSettings
from morphtrace_evals.targets.settings import TargetSettings
from morphtrace_store.ingest import RedactionSettings
from morphtrace_store.settings import StoreSettings

SECTIONS: dict[str, tuple[type[BaseModel], str]] = {
    "targets.NAME": (TargetSettings, "targets.md"),
    "run": (RunSettings, "targets.md"),
    "gate": (GateSettings, "gate.md"),
    "variants": (VariantSettings, "operators.md"),
    "compare": (CompareSettings, "comparators.md"),
    "eval": (EvalSettings, "evals.md"),
    "ab": (AbSettings, "ab.md"),
    "store": (StoreSettings, "store.md"),
    "redaction": (RedactionSettings, "privacy.md"),
    "server": (ServerSettings, "server.md"),
    "metrics": (MetricsSettings, "dashboards.md"),
    "web": (WebSettings, "web.md"),
}
GENERATED = "<!-- Written by docs/reference.py. Change the code, then run it. -->"

CONFIGURATION = """\
# Configuration

A setting comes from a flag, else from the environment, else from `morphtrace.toml` in the working
directory. The commands, the Python functions and the pytest plugin all read it this way. The tracer
reads only its arguments and the environment: [tracing](tracing.md) lists its variables.

```toml
[gate]
max_avs = 0.05

[targets.int4]
base_url = "http://127.0.0.1:8000/v1"
model = "support-int4"
```

`max_avs` in `[gate]` is the variable `MORPHTRACE_GATE_MAX_AVS`, and so on for every section but
`[targets]`. A list in a variable is comma-separated. An unknown section or key is refused with its
line. Five variables have names of their own:

| Variable | Meaning |
|---|---|
| `MORPHTRACE_HOME` | The folder for local spans, the embedded store and run files. Default: `./.morphtrace` |
| `MORPHTRACE_CONFIG` | The settings file. Default: `./morphtrace.toml` |
| `MORPHTRACE_ENDPOINT` | `endpoint` in `[store]`, and where the tracer sends spans |
| `MORPHTRACE_TOKEN` | `token` in `[store]`, and the tracer's token |
| `MORPHTRACE_STORE` | `url` in `[store]` |
"""  # noqa: E501

COMMANDS = """\
# Commands

| Exit code | Meaning |
|---|---|
| 0 | The build may go on |
| 1 | Blocked, or under a threshold |
| 2 | Bad usage or input |
| 3 | Could not judge, or something that the work needs did not answer |

With `--json`, standard output is one JSON document and progress goes to standard error. Rates are
fractions, and what was not measured is `null`.
"""


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def configuration() -> Iterator[str]:
    yield CONFIGURATION
    for section, (model, page) in SECTIONS.items():
        yield f"## `[{section}]`\n\nExplained in [{page}]({page}).\n"
        defaults = model().model_dump(mode="json")
        yield table(
            ("Key", "Default", "Meaning"),
            (
                (f"`{name}`", _default(defaults[name]), field.description)
                for name, field in model.model_fields.items()
            ),
        )


def _default(value: Any) -> str:
    return "" if value in (None, [], {}) else f"`{json.dumps(value, ensure_ascii=False)}`"


def commands() -> Iterator[str]:
    yield COMMANDS
    found = dict(_leaves("morphtrace", typer.main.get_command(build())))
    # The filters are the options that `export` and `cases` share. Listed once, they stay short.
    filters = (
        _options(found["morphtrace export"]).items() & _options(found["morphtrace cases"]).items()
    )
    yield "## Filters\n\nA command that reads the store takes these, unless it says otherwise.\n"
    yield table(("Option", "Meaning"), sorted(filters))
    for name, command in found.items():
        options = _options(command)
        yield f"## `{name}`\n\n{command.help}\n"
        if len(filters & options.items()) > len(filters) / 2:
            lacking = ", ".join(sorted(option for option, _ in filters - options.items()))
            yield f"Takes the [filters](#filters){f', but not {lacking}' if lacking else ''}.\n"
            options = {key: text for key, text in options.items() if (key, text) not in filters}
        if options:
            yield table(("Argument or option", "Meaning"), options.items())


def _leaves(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for child, subcommand in getattr(command, "commands", {}).items():
        yield from _leaves(f"{name} {child}", subcommand)


def _options(command: Any) -> dict[str, str]:
    return {f"`{_usage(each)}`": each.help or "" for each in command.params if not each.hidden}


def _usage(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return parameter.metavar or parameter.name.upper()
    names = ", ".join(parameter.opts + parameter.secondary_opts)
    return f"{names} {parameter.metavar}" if parameter.metavar else names


def pages() -> dict[Path, str]:
    written = {"configuration.md": configuration(), "commands.md": commands()}
    return {
        Path(__file__).with_name(name): "\n".join((f"{GENERATED}\n", *parts))
        for name, parts in written.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
