"""Counters that only rise, from recounts of a store in which figures can also fall.

A recount of a day is right whatever was resent, and whichever receiver took it. But deletion and
retention lower it, and a late span can move a request to other labels. So a counter takes only
each recount's net gain, and a file for each day carries it across restarts.
"""

import logging
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import orjson

from morphtrace_store.queries.tallies import OTHER, Count, Labels

_log = logging.getLogger("morphtrace.metrics")

_FORMAT = 1
_IDLE_SECONDS = 7 * 86_400


class Cell(NamedTuple):
    measure: str
    labels: Labels
    failure: str
    bucket: int


@dataclass(slots=True)
class _Day:
    mark: int | None = None
    counted: Counter[Cell] = field(default_factory=Counter)  # at the last recount
    gained: Counter[Cell] = field(default_factory=Counter)  # what the counters took from the day
    active: dict[Labels, float] = field(default_factory=dict)  # when each set last gained


class Ledger:
    def __init__(self, folder: Path, max_label_sets: int) -> None:
        self._folder = folder
        self._limit = max_label_sets
        self._days = {int(path.stem): _read(path) for path in folder.glob("[0-9]*.json")}
        self._totals: Counter[Cell] = Counter()
        active: dict[Labels, float] = {}
        for day in self._days.values():
            self._totals.update(day.gained)
            active |= {labels: max(at, active.get(labels, 0)) for labels, at in day.active.items()}
        newest = sorted(active, key=active.__getitem__, reverse=True)[:max_label_sets]
        self._active = {labels: active[labels] for labels in newest}

    def totals(self) -> dict[Cell, int]:
        """Without the label sets that have given up their place."""
        return {
            cell: value
            for cell, value in self._totals.items()
            if cell.labels in self._active or OTHER in cell.labels
        }

    def changed_days(self, marks: Mapping[int, int]) -> list[int]:
        known = {number: day.mark for number, day in self._days.items()}
        return sorted(day for day in {*known, *marks} if known.get(day) != marks.get(day))

    def admit(self, seen: Iterable[Labels], days: Iterable[int], now: float) -> list[Labels]:
        """Return the label sets to count by name on these days. A new one needs a free place."""
        named = {labels for day in days if day in self._days for labels in self._days[day].active}
        for labels in seen:
            if labels in self._active or labels in named or OTHER in labels:
                continue
            if len(self._active) >= self._limit:
                idlest = min(self._active, key=self._active.__getitem__)
                if now - self._active[idlest] < _IDLE_SECONDS:
                    break
                del self._active[idlest]
            self._active[labels] = now
        return sorted(named.union(self._active))

    def record(self, marks: Mapping[int, int | None], counts: Iterable[Count], now: float) -> None:
        """Take the recount of each day in `marks`."""
        recounts: dict[int, Counter[Cell]] = {day: Counter() for day in marks}
        for count in counts:
            cell = Cell(count.measure, count.labels, count.failure, count.bucket)
            recounts[count.day][cell] += count.value
        for number, counted in recounts.items():
            old = self._days.get(number, _Day())
            if (old.mark, old.counted) == (marks[number], counted):
                continue
            gains = net_gains(old.counted, counted)
            active = {cell.labels: now for cell in gains if OTHER not in cell.labels}
            day = _Day(marks[number], counted, old.gained + gains, old.active | active)
            # On disk before any scrape shows it, or a crash would take it back.
            _write(self._folder / f"{number}.json", day)
            self._days[number] = day
            self._totals.update(gains)
            for labels in active:
                if labels in self._active or len(self._active) < self._limit:
                    self._active[labels] = now


def net_gains(before: Counter[Cell], after: Counter[Cell]) -> Counter[Cell]:
    """What rose, less what only moved there from another cell of the same measure."""
    gains = after - before
    risen = defaultdict(list)
    for cell in gains:
        risen[cell.measure].append(cell)
    for lost, amount in (before - after).items():
        for cell in sorted(risen[lost.measure], key=lambda cell: _distance(cell, lost)):
            moved = min(amount, gains[cell])
            gains[cell] -= moved
            amount -= moved
    return +gains


def _distance(one: Cell, other: Cell) -> tuple[bool, bool, int]:
    bucket = abs(one.bucket - other.bucket)
    return one.labels[0] != other.labels[0], one.failure != other.failure, bucket


def _write(path: Path, day: _Day) -> None:
    # As text, since a sum may outgrow the integers of a JSON reader.
    cells = [
        [*cell, str(day.counted[cell]), str(day.gained[cell])] for cell in day.counted | day.gained
    ]
    saved = {"format": _FORMAT, "mark": day.mark, "cells": cells, "active": [*day.active.items()]}
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{uuid.uuid4().hex}.partial")
    partial.write_bytes(orjson.dumps(saved))
    partial.replace(path)


def _read(path: Path) -> _Day:
    try:
        saved = orjson.loads(path.read_bytes())
        day = _Day(saved["mark"], active={tuple(labels): at for labels, at in saved["active"]})
        for measure, labels, failure, bucket, counted, gained in saved["cells"]:
            cell = Cell(measure, tuple(labels), failure, bucket)
            day.counted[cell], day.gained[cell] = int(counted), int(gained)
    except (ValueError, KeyError, TypeError):
        _log.warning("%s is damaged. Its day will be counted again from the store.", path)
        return _Day()
    return day
