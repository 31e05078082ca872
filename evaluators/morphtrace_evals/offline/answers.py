"""The calls of one target, each reduced to what scoring needs as soon as it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from morphtrace_evals.cases.model import Case
from morphtrace_evals.comparators import open_comparator
from morphtrace_evals.comparators.base import alternatives
from morphtrace_evals.judge import JudgeError
from morphtrace_evals.offline.citations import mentions
from morphtrace_evals.offline.job import Job, Source
from morphtrace_evals.offline.matching import Match, Matcher, is_phrase, is_structured
from morphtrace_evals.offline.recorded import Recorded
from morphtrace_evals.offline.scorers import Score, ScorerFailed, run_scorer
from morphtrace_evals.runs.runner import BudgetSpent, Runner
from morphtrace_evals.targets.answers import is_ranking
from morphtrace_evals.targets.model import Call, Reply

SLOT = "eval"
NOT_CALLED = "the budget of calls was spent before this case"


@dataclass(frozen=True, slots=True)
class Answer:
    case: Case
    reply: Reply  # without its chunks, whose texts would fill the memory
    match: Match
    context: tuple[str, ...] | None  # None: not known
    retrieved: tuple[str, ...] | None  # before a rerank
    not_in_context: tuple[str, ...] | None  # of what the answer must say; None: not known
    own_scores: Mapping[str, Score]
    error: str | None  # of the call, the judge or a scorer
    is_ranking: bool = False  # the reply had chunks and no answer


def only_ranks(answers: Sequence[Answer]) -> bool:
    """Whether the target is a retriever. One that answers any case is held to answer all."""
    replied = [answer for answer in answers if answer.reply.error is None]
    return bool(replied) and all(answer.is_ranking for answer in replied)


async def collect_answers(job: Job, source: Source, runner: Runner) -> list[Answer]:
    comparator = None
    if job.comparator not in ("text", "json", "tool_call"):
        comparator = await open_comparator(job.comparator, job.compare, runner)
    matcher = Matcher(job.settings, job.compare, job.shapes[source.name], comparator)

    async def answer(case: Case) -> Answer:
        try:
            if isinstance(source, Recorded):
                return await _read(job, matcher, case, source.reply(case))
            return await _read(job, matcher, case, await runner.call(source, Call(case, SLOT)))
        except BudgetSpent:
            return await _read(job, matcher, case, Reply(error=NOT_CALLED, failure="other"))

    answers: list[Answer] = []
    if not isinstance(source, Recorded):
        runner.expect(len(job.cases))
    await runner.each(job.cases, answer, answers.append)
    if only_ranks(answers):
        return [a if is_structured(a.case.expected) else replace(a, match=Match()) for a in answers]
    return answers


async def _read(job: Job, matcher: Matcher, case: Case, reply: Reply) -> Answer:
    error, ranks = reply.error, is_ranking(reply)
    if ranks and not is_structured(case.expected):
        reply = replace(reply, output="")  # or a chunk's id would pass for its citation
    if reply.chunks is None and case.chunks and error is None:
        reply = replace(reply, chunks=case.chunks)
    try:
        match = await matcher.match(case, reply)
    except JudgeError as failed:
        error = str(failed)
        match = await matcher.match(case, Reply(error=error))
    own_scores: dict[str, Score] = {}
    for name, scorer in job.scorers.items():
        try:
            own_scores[name] = await run_scorer(name, scorer, case, reply) if not error else 0.0
        except ScorerFailed as failed:
            own_scores[name], error = 0.0, str(failed)
    if reply.chunks is None and reply.retrieved is None:
        return Answer(case, reply, match, None, None, None, own_scores, error)
    context, retrieved = (
        None if chunks is None else tuple(chunk.id for chunk in chunks)
        for chunks in (reply.chunks, reply.retrieved)
    )
    lacking = _not_in_context(job, case, reply)
    reply = replace(reply, chunks=None, retrieved=None)
    return Answer(case, reply, match, context, retrieved, lacking, own_scores, error, ranks)


def _not_in_context(job: Job, case: Case, reply: Reply) -> tuple[str, ...] | None:
    if not reply.chunks or not all(chunk.text for chunk in reply.chunks):
        return None
    ids = {chunk.id for chunk in reply.chunks}
    wanted = [[phrase] for phrase in case.must_cite if phrase not in ids]
    if job.comparator == "text" and case.expected and not is_structured(case.expected):
        either = alternatives(case.expected)
        wanted += [either] if all(map(is_phrase, either)) else []
    if not wanted:
        return None
    text = "\n".join(chunk.text or "" for chunk in reply.chunks)
    return tuple(either[0] for either in wanted if not any(mentions(text, each) for each in either))
