"""Confirm each flip by a repeat, then look for the smallest edit that still causes it."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from morphtrace.errors import UnavailableError
from morphtrace_evals.cases.model import Case, Variant
from morphtrace_evals.comparators import Comparator
from morphtrace_evals.metamorphic.answers import shown
from morphtrace_evals.metamorphic.operators.shrink import smaller_variants
from morphtrace_evals.metamorphic.result import FragileCase
from morphtrace_evals.reports.edits import edits
from morphtrace_evals.runs.runner import Runner
from morphtrace_evals.targets.model import Call, Reply

# Cases are taken a wave at a time, each with a fixed share of the budget, so that which ones are
# reported does not depend on which calls came back first.
_WAVE = 8
_LEAST_CALLS_A_CASE = 6


@dataclass(frozen=True, slots=True)
class Suspect:
    """A case whose two clean answers agreed, and the variants that then changed the answer."""

    case: Case
    language: str
    net_avs: float
    clean: Reply
    variants: Sequence[Variant]


@dataclass(frozen=True, slots=True)
class Finding:
    shown: FragileCase
    case: Case  # replays just this variant


class _CannotTell(Exception):
    """The calls ran out, or the target no longer answers."""


class _Probe:
    """The search on one case."""

    def __init__(
        self,
        suspect: Suspect,
        ask: Callable[[Call], Awaitable[Reply]],
        comparator: Comparator,
        calls: int,
    ) -> None:
        self._suspect, self._ask, self._comparator, self._limit = suspect, ask, comparator, calls
        self.calls = 0
        self.finding: Finding | None = None
        self.finished = False

    async def search(self, *, noisy: bool) -> "_Probe":
        # The verdict stands even if the budget or the quota ends here.
        with suppress(_CannotTell, UnavailableError):
            if not (noisy and await self._flips(None)):
                await self._confirm_and_shrink()
            self.finished = True
        return self

    async def _confirm_and_shrink(self) -> None:
        case = self._suspect.case
        for variant in sorted(self._suspect.variants, key=lambda each: _edit_size(case, each)):
            if reply := await self._flips(variant):
                self._keep(variant, reply, shrunk=False)
                break
        else:
            return
        tried = {variant}
        untried = smaller_variants(case, variant)
        while untried:
            if (smaller := untried.pop(0)) in tried:
                continue
            tried.add(smaller)
            # A new edit has not flipped before, so it has to flip twice.
            if await self._flips(smaller) and (reply := await self._flips(smaller)):
                self._keep(smaller, reply, shrunk=True)
                untried = smaller_variants(case, smaller)

    async def _flips(self, variant: Variant | None) -> Reply | None:
        reply = await self._call(variant)
        if reply.error is not None:
            # A failure is the variant's doing only if it recurs while the clean input is answered.
            if variant is None or (await self._call(None)).error is not None:
                raise _CannotTell
            reply = await self._call(variant)
        return None if await self._comparator.same(self._suspect.clean, reply) else reply

    async def _call(self, variant: Variant | None) -> Reply:
        if self.calls == self._limit:
            raise _CannotTell
        reply = await self._ask(Call(self._suspect.case, f"shrink/{self.calls}", variant))
        self.calls += 1
        return reply

    def _keep(self, variant: Variant, reply: Reply, *, shrunk: bool) -> None:
        case = self._suspect.case
        before, after = _texts(case, variant)
        fragile = FragileCase(
            id=case.id,
            operator=variant.operator,
            input=before,
            variant=after,
            clean_output=shown(self._suspect.clean),
            variant_output=shown(reply),
            language=self._suspect.language,
            shrunk=shrunk,
            trace_id=case.trace_id,
            variant_trace_id=reply.trace_id,
        )
        self.finding = Finding(fragile, replace(case, variants=(variant,)))


async def find_fragile(
    suspects: Sequence[Suspect],
    ask: Callable[[Call], Awaitable[Reply]],
    comparator: Comparator,
    runner: Runner,
    *,
    calls: int,
    noisy: bool,
) -> tuple[list[Finding], int]:
    """Take the suspects in order, within `calls`. If `noisy`, the clean answer is asked again.

    Return the confirmed ones, and how many were neither confirmed nor cleared.
    """
    done: list[_Probe] = []
    while calls and len(done) < len(suspects):
        wave = suspects[len(done) :][: min(_WAVE, max(1, calls // _LEAST_CALLS_A_CASE))]
        probes = [_Probe(suspect, ask, comparator, calls // len(wave)) for suspect in wave]
        await runner.each(probes, lambda probe: probe.search(noisy=noisy), done.append)
        if not (spent := sum(probe.calls for probe in probes)):
            break
        calls -= spent
    settled = sum(probe.finished or probe.finding is not None for probe in done)
    return [probe.finding for probe in done if probe.finding], len(suspects) - settled


def _texts(case: Case, variant: Variant) -> tuple[str, str]:
    """The input and the variant, each with its context if that is what changed."""
    if variant.chunks is None:
        return case.input, variant.text
    before, after = (
        "\n".join([case.input, *(chunk.text or "" for chunk in chunks)])
        for chunks in (case.chunks, variant.chunks)
    )
    return before, after


def _edit_size(case: Case, variant: Variant) -> int:
    changes = edits(*_texts(case, variant))
    return sum(max(edit.end - edit.start, edit.new_end - edit.new_start) for edit in changes)
