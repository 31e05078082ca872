"""Test one traced model call: send it again with harmless edits, and see which flip the answer."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from morphtrace.errors import MorphtraceError, UnavailableError
from morphtrace_dash.web.settings import WebSettings
from morphtrace_evals.cases.model import Case
from morphtrace_evals.cases.traced import case_of_call
from morphtrace_evals.comparators import CompareSettings, choose_comparator, open_comparator
from morphtrace_evals.metamorphic.answers import score_answers, shown
from morphtrace_evals.metamorphic.plan import CLEAN_CALLS, Repeat
from morphtrace_evals.metamorphic.variants import Dealer, VariantSettings
from morphtrace_evals.runs.loop import run_to_end
from morphtrace_evals.runs.settings import RunSettings
from morphtrace_evals.settings import load_settings
from morphtrace_evals.targets.model import Reply, Target
from morphtrace_store.records import SpanRecord


@dataclass(frozen=True, slots=True)
class Trial:
    operator: str
    variant: str
    output: str
    flipped: bool | None  # None: the call failed


@dataclass(frozen=True, slots=True)
class Probe:
    target: str
    input: str
    clean_output: str
    repeat_output: str  # to the same request, sent a second time
    steady: bool
    comparator: str
    trials: list[Trial]  # those that flipped come first


class Prober:
    """Calls only the models in the settings, for one test at a time."""

    def __init__(self, settings: WebSettings) -> None:
        self._targets = {spec: _model(spec) for spec in settings.targets}
        self._busy = threading.Lock()
        self.names = settings.targets
        self.most_calls = settings.variants + CLEAN_CALLS
        if self._targets:
            self._variants = load_settings(VariantSettings, "variants", count=settings.variants)
            self._compare = load_settings(CompareSettings, "compare")
            self._run = load_settings(RunSettings, "run", progress=False, cache=False)

    def test(self, spans: Sequence[SpanRecord], call: SpanRecord, name: str) -> Probe:
        if name not in self._targets:
            raise MorphtraceError("That model is not listed under [web] targets.")
        case = case_of_call(spans, call)
        if not self._busy.acquire(blocking=False):
            raise MorphtraceError("Another test is running. Try again when it has finished.")
        try:
            return run_to_end(self._send(case, self._targets[name]))
        finally:
            self._busy.release()

    async def _send(self, case: Case, target: Target) -> Probe:
        from morphtrace_evals.runs.runner import Runner
        from morphtrace_evals.targets.resolve import prepare_cases

        [case] = prepare_cases([case], [target], whole_app=False)
        dealer = Dealer(self._variants, self._run.seed)
        async with Runner(self._run) as runner:
            await dealer.prepare([case], runner, 1)
            repeat = Repeat(case, 0, dealer.deal(case, 0))
            if not repeat.deal.variants:
                raise MorphtraceError("No operator has a harmless edit for this input.")
            calls, send = list(repeat.calls()), partial(runner.call, target)
            clean: list[Reply] = []
            await runner.each(calls[:CLEAN_CALLS], send, clean.append)
            if error := next((reply.error for reply in clean if reply.error is not None), None):
                raise UnavailableError(f"{target.name} gave no answer: {error}")
            name = choose_comparator(clean, [], self._compare)
            comparator = await open_comparator(name, self._compare, runner, clean)
            edited: list[Reply] = []
            await runner.each(calls[CLEAN_CALLS:], send, edited.append)
            answers = await score_answers(case, clean + edited, comparator)
        if answers.unreadable:
            raise MorphtraceError(f"This answer cannot be compared as {name}: {shown(clean[0])}")
        trials = [
            Trial(variant.operator, variant.text, shown(reply), None if reply.error else flipped)
            for variant, reply, flipped in zip(
                repeat.deal.variants, edited, answers.flips, strict=True
            )
        ]
        return Probe(
            target=target.name,
            input=case.input,
            clean_output=shown(clean[0]),
            repeat_output=shown(clean[1]),
            steady=not answers.score.noise,
            comparator=name,
            trials=sorted(trials, key=lambda trial: (True, None, False).index(trial.flipped)),
        )


def _model(spec: str) -> Target:
    from morphtrace_evals.targets.resolve import resolve_target

    target = resolve_target(spec)
    if target.is_app:
        raise MorphtraceError(
            f"[web] targets: {spec} is a whole app, and a test would repeat its side effects. "
            "Name a model."
        )
    return target
