"""All that a gate run may ask, in order. A case's variants are dealt as the run nears it."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import accumulate

import orjson

from morphtrace.errors import MorphtraceError
from morphtrace_evals.cases.model import Case
from morphtrace_evals.metamorphic.settings import GateSettings
from morphtrace_evals.metamorphic.variants import Deal, Dealer
from morphtrace_evals.outputs import normalise_label
from morphtrace_evals.stats.gate_decision import Group
from morphtrace_evals.stats.gate_scores import repeats_for
from morphtrace_evals.targets.model import Call
from morphtrace_evals.text.language import language_of

CLEAN_CALLS = 2
_STRETCH_REPEATS = 32
_STRETCH_SECONDS = 0.01


@dataclass(frozen=True, slots=True)
class Repeat:
    """The clean input twice, then each variant once."""

    case: Case
    number: int
    deal: Deal

    def calls(self) -> Iterator[Call]:
        for turn in range(1, CLEAN_CALLS + 1):
            yield Call(self.case, f"{self.number}/c{turn}")
        for turn, variant in enumerate(self.deal.variants, 1):
            yield Call(self.case, f"{self.number}/v{turn}", variant)

    @property
    def size(self) -> int:
        return CLEAN_CALLS + len(self.deal.variants)

    def key(self) -> str:
        """Equal in two runs only if both asked the same things of the same case."""
        variants = [(variant.text, variant.chunks) for variant in self.deal.variants]
        asked = (self.case.id, self.number, self.case.input, variants)
        return sha256(orjson.dumps(asked)).hexdigest()[:24]


@dataclass
class PlannedCase:
    case: Case
    language: str
    groups: tuple[Group, ...]
    dealer: Dealer
    numbers: range  # of its repeats

    @cached_property
    def repeats(self) -> tuple[Repeat, ...]:
        """Those that have a variant."""
        dealt = (Repeat(self.case, n, self.dealer.deal(self.case, n)) for n in self.numbers)
        return tuple(repeat for repeat in dealt if repeat.deal.variants)


@dataclass(frozen=True, slots=True)
class Plan:
    cases: Sequence[PlannedCase]  # those with a variant
    skipped: int
    repeats: int

    def each_repeat(self) -> Iterator[Repeat]:
        # Dealing at a stretch keeps the operators in the CPU's caches. Calls in flight wait
        # meanwhile, and a user's operator may be slow, so a stretch is limited in time too.
        dealt: list[Repeat] = []
        began = time.monotonic()
        for planned in self.cases:
            dealt += planned.repeats
            if len(dealt) >= _STRETCH_REPEATS or time.monotonic() - began > _STRETCH_SECONDS:
                yield from dealt
                dealt, began = [], time.monotonic()
        yield from dealt

    def most_calls(self, variants: int) -> int:
        """The calls to one target if no tier abstains, which is known without dealing."""
        sizes = (CLEAN_CALLS + (len(each.case.variants) or variants) for each in self.cases)
        return self.repeats * sum(sizes)

    def has_more_calls_than(self, calls: float) -> bool:
        return any(n > calls for n in accumulate(repeat.size for repeat in self.each_repeat()))

    def group_sizes(self) -> Counter[Group]:
        return Counter(group for planned in self.cases for group in planned.groups)


def make_plan(cases: Sequence[Case], dealer: Dealer, settings: GateSettings, seed: int) -> Plan:
    numbers = range(repeats_for(len(cases)))
    planned = []
    # "Web" and " web" are one group, or each half could be too small to be judged.
    first_spelling: dict[Group, Group] = {}
    for case in sorted(cases, key=lambda case: sha256(f"{seed}:{case.id}".encode()).digest()):
        if any(dealer.has_variant(case, number) for number in numbers):
            language = language_of(case.input)
            groups = tuple(
                first_spelling.setdefault((name, normalise_label(value)), (name, value.strip()))
                for name, value in _groups(case, language, settings)
            )
            planned.append(PlannedCase(case, language, groups, dealer, numbers))
    return Plan(planned, len(cases) - len(planned), len(numbers))


def check_group_fields(cases: Sequence[Case], settings: GateSettings) -> None:
    if not settings.by:
        return
    known = {"language", *(name for case in cases for name in _fields(case))}
    for name in settings.by:
        if name.lower() not in known:
            raise MorphtraceError(
                f'--by: no case has a field "{name}". Use one of: {", ".join(sorted(known))}.'
            )


def _groups(case: Case, language: str, settings: GateSettings) -> tuple[Group, ...]:
    groups = [("language", language)] if settings.by_language else []
    if settings.by:
        fields = {"language": language} | _fields(case)
        groups += [(name, fields[name]) for name in map(str.lower, settings.by) if name in fields]
    return tuple(dict.fromkeys(groups))


def _fields(case: Case) -> dict[str, str]:
    values = {**case.arms, **case.fields, "expected": case.expected}
    return {name.lower(): str(value) for name, value in values.items() if value not in (None, "")}
