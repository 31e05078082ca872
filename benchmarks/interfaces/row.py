"""One line of the table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from benchmarks.interfaces.workspace import Workspace
from benchmarks.processes import Cost

Measure = Callable[[Workspace], Cost]


@dataclass(frozen=True)
class Row:
    feature: str
    interface: Literal["Python", "command", "HTTP", "gRPC", "page"]
    size: tuple[int, str]  # at the usual size, with its unit
    measure: Measure
    peer: tuple[str, Measure] | None = None  # its distribution's name

    @property
    def name(self) -> str:
        return f"{self.feature} ({self.interface})"
