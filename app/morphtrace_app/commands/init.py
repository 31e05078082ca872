from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from morphtrace.errors import InputError

_FILES = {
    "settings.toml": "morphtrace.toml",
    "cases.jsonl": "cases.jsonl",
    "app.py": "example_app.py",
}
_NEXT = """\
These need no model and no key:
  morphtrace eval cases.jsonl --target example
  morphtrace gate cases.jsonl --target example
Then set OPENAI_API_KEY (and OPENAI_BASE_URL for your own server), and use --target model."""


def command(
    folder: Annotated[Path, typer.Argument(help="Where the files go.")] = Path(),
) -> None:
    """Write a commented morphtrace.toml, a few cases, and a small app to run them on."""
    starter = files("morphtrace_app.starter")
    contents = {folder / name: (starter / source).read_bytes() for source, name in _FILES.items()}
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content:
            remedy = "Move it, or name a new folder, as in: morphtrace init evals"
            raise InputError(path, None, cause="it exists, so nothing was written", remedy=remedy)
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        path.write_bytes(content)
    print(f"Wrote {', '.join(map(str, contents))}.")
    print(_NEXT if folder == Path() else f"Go to {folder}. {_NEXT}")
