"""Saved runs of the gate or of an eval, read for comparing."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import orjson

from morphtrace.errors import InputError, MorphtraceError
from morphtrace_evals.offline.comparison import Comparison, Side, compare_sides, eval_side
from morphtrace_evals.offline.result import EvalResult, ScoredCase
from morphtrace_evals.runs.saved import SavedRun, read_run
from morphtrace_evals.tables import read_text

GATE_METRICS = ("avs", "net_avs", "noise", "clean_accuracy")


def compare_runs(before: Path | str, after: Path | str) -> Comparison:
    """Each is a run file, the output of `eval --json`, or a run's id or the start of one."""
    (first_kind, first), (second_kind, second) = _side(before), _side(after)
    if first_kind != second_kind:
        raise MorphtraceError("One run is the gate's and one an eval's. Give two of a kind.")
    return compare_sides(first, second)


def _side(name: Path | str) -> tuple[str, Side]:
    try:
        run = read_run(name)
    except InputError as error:
        try:
            return "eval", eval_side(EvalResult.from_dict(orjson.loads(read_text(Path(name)))))
        except (InputError, ValueError):
            raise error from None
    try:
        return run.kind, _gate_side(run) if run.kind == "gate" else _eval_side(run)
    except (ValueError, LookupError):
        remedy = "Use the file as it was saved"
        raise InputError(run.path, None, cause="its result cannot be read", remedy=remedy) from None


def _eval_side(run: SavedRun) -> Side:
    items = list(map(ScoredCase.from_dict, run.items()))
    return eval_side(EvalResult.from_dict(run.summary), items)


def _gate_side(run: SavedRun) -> Side:
    target = run.targets[0]
    metrics = {name: run.summary["candidate"][name] for name in GATE_METRICS}
    config = {"target": target, "seed": run.seed, **run.config}
    return Side(run.id, run.suite, target["name"], config, metrics, list(_gate_cases(run)))


def _gate_cases(run: SavedRun) -> Iterator[ScoredCase]:
    """A case passes if none of its variants changed the answer."""
    name, repeats = run.targets[0]["name"], run.details["repeats"]
    firsts = {
        call.case: (call.input, call.reply.trace_id)
        for call in run.calls()
        if call.target == name and call.slot == "0/c1"
    }
    fragile = {each["id"]: each for each in run.items()}
    for id, keys in run.details["cases"].items():
        outputs, _, errors, raw, noise, net, flips = zip(*(repeats[k] for k in keys), strict=True)
        (text, trace_id), flipped = firsts[id], sum(map(sum, flips))
        evidence = f"{flipped} of {sum(map(len, flips))} variants changed the answer"
        if example := fragile.get(id):
            evidence += f', as "{example["variant"]}" did to "{example["variant_output"]}"'
        error = next(filter(None, errors), None)
        yield ScoredCase(
            id,
            text,
            hashlib.sha256(f"{len(keys)}/{text}".encode()).hexdigest(),
            passed=not flipped and not error,
            scores={"avs": fmean(raw), "net_avs": fmean(net), "noise": fmean(noise)},
            output=outputs[0],
            cause="infrastructure" if error else None,
            evidence=error or (evidence if flipped else None),
            trace_id=trace_id,
        )
