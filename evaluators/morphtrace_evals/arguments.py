"""The arguments that `gate` and `evaluate` share as Python functions."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from morphtrace_evals.cases.model import Case
from morphtrace_evals.cases.reader import cases_from_rows, read_cases
from morphtrace_evals.reports.model import Report
from morphtrace_evals.reports.render import write_report
from morphtrace_evals.settings import Settings, load_settings
from morphtrace_evals.targets.model import Target
from morphtrace_store.announcement import server_url
from morphtrace_store.settings import StoreSettings

Place = str | os.PathLike[str]
Cases = Place | Iterable[Case | Mapping[str, Any] | str]
TargetSpec = str | Callable[[str], Any] | Target


def case_file(cases: Cases) -> Path | None:
    return Path(cases) if isinstance(cases, str | os.PathLike) else None


def read_suite(cases: Cases) -> tuple[str, list[Case]]:
    """Return the suite's name, and its cases."""
    if isinstance(cases, str | os.PathLike):
        return Path(cases).stem, read_cases(Path(cases))
    return "cases", cases_from_rows(cases)


def write_reports(paths: Sequence[Path], report: Report, document: Path | bytes) -> None:
    server = server_url(load_settings(StoreSettings, "store"))
    for path in paths:
        write_report(path, report, document=document, server=server)


class Keywords:
    """A function's keywords, each a setting of one of its sections."""

    def __init__(
        self, function: str, given: Mapping[str, Any], sections: Mapping[type[BaseModel], str]
    ) -> None:
        for name in given:
            if not any(name in kind.model_fields for kind in sections):
                raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")
        self._given = given
        self._sections = sections

    def settings(self, kind: type[Settings]) -> Settings:
        own = {name: value for name, value in self._given.items() if name in kind.model_fields}
        return load_settings(kind, self._sections[kind], **own)
