"""A report as plain data. A result describes itself once; every format renders the description.

All strings are text, never markup: each renderer escapes them for its own format.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Tone = Literal["good", "bad", "warn", "plain"]


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    tone: Tone = "plain"
    heat: float | None = None  # 0 to 1: the shade in a heat map
    trace_id: str | None = None  # linked, where the format has links and the server is known
    edited_from: str | None = None  # what differs from this text is highlighted


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    note: str = ""
    preview_rows: int | None = None  # the terminal and Markdown show only this many


@dataclass(frozen=True, slots=True)
class Facts:
    title: str
    items: Sequence[tuple[str, str | Cell]]


@dataclass(frozen=True, slots=True)
class Series:
    name: str
    values: Sequence[float | None]
    low: Sequence[float | None] | None = None
    high: Sequence[float | None] | None = None


@dataclass(frozen=True, slots=True)
class Chart:
    """Drawn in HTML only."""

    title: str
    x: Sequence[float]
    series: Sequence[Series]
    y_unit: Literal["ratio", "ms", "usd", "count"]
    x_unit: Literal["time", "ms"] = "time"  # a time is in Unix seconds
    reference: float | None = None  # a level line: zero, or a limit
    bars: bool = False  # for totals over even periods; a later series is drawn over an earlier


@dataclass(frozen=True, slots=True)
class Check:
    """One JUnit test case."""

    name: str
    status: Literal["passed", "failed", "skipped", "error"]
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Gauge:
    """One Prometheus sample, the same in a `.prom` file, a Pushgateway and `/metrics`."""

    name: str
    help: str
    value: float
    labels: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Report:
    title: str
    verdict: str
    tone: Tone
    reasons: Sequence[str] = ()
    warnings: Sequence[str] = ()
    blocks: Sequence[Table | Facts | Chart] = ()
    checks: Sequence[Check] = ()  # for `.xml`
    records: Sequence[Mapping[str, Any]] = ()  # for `.csv`
    gauges: Sequence[Gauge] = ()  # for `.prom`
    summary: Mapping[str, Any] = field(default_factory=dict)  # more keys for a JSON webhook
