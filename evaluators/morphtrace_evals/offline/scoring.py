"""One answer's scores and faults. In every rate, a failed call counts as the bad outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from morphtrace_evals.cases.texts import as_text
from morphtrace_evals.comparators.base import answer_of
from morphtrace_evals.offline.answers import Answer, only_ranks
from morphtrace_evals.offline.citations import Citation, citations, mentions, without_citations
from morphtrace_evals.offline.job import Job, Source
from morphtrace_evals.offline.matching import is_rag, is_structured
from morphtrace_evals.offline.metrics import BEFORE_RERANK
from morphtrace_evals.offline.ranking import rank_scores
from morphtrace_evals.offline.refusals import is_refusal

_QUOTED_CHARACTERS = 80


@dataclass(slots=True)
class Marks:
    scores: dict[str, float] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)  # the evidence by type, gravest first
    judged: bool = False  # whether anything could have failed it


class Marker:
    """What a target gives is known only from all its replies: one may fail, or lack its chunks."""

    def __init__(self, job: Job, source: Source, answers: Sequence[Answer]) -> None:
        self._settings = job.settings
        shape = job.shapes[source.name]
        self._has_schema = shape is not None and not shape.is_label
        self.has_chunks = any(answer.context is not None for answer in answers)
        self._reranks = any(answer.retrieved not in (None, answer.context) for answer in answers)
        self.only_ranks = only_ranks(answers)
        self.is_rag = not self.only_ranks and (self.has_chunks or any(map(is_rag, job.cases)))
        self._has_labels = job.comparator in ("label", "number")

    def mark(self, answer: Answer) -> Marks:
        marks = Marks()
        case = answer.case
        if answer.error is not None:
            marks.faults[answer.reply.failure or "other"] = answer.error
        self._mark_match(answer, marks)
        # A label or a record that follows a retrieval is no answer to cite or to refuse.
        is_record = self._has_schema or is_structured(case.expected)
        is_prose = not (is_record or (self._has_labels and case.expected is not None))
        if self.is_rag and (is_prose or case.must_cite or case.answerable is not None):
            self._mark_answer(answer, marks)
        if case.relevant_chunks and self.has_chunks:
            self._mark_ranking(answer, marks)
        for name, score in answer.own_scores.items():
            if score is not None:
                marks.scores[name] = float(score)
                marks.judged |= isinstance(score, bool)
            if score is False:
                marks.faults.setdefault("scorer", f"the scorer {name} failed it")
        return marks

    def _mark_match(self, answer: Answer, marks: Marks) -> None:
        match, expected = answer.match, answer.case.expected
        if self._has_schema or is_structured(expected):
            marks.judged = True
            marks.scores["parse_rate"] = float(match.form is not None and match.fault is None)
            marks.scores["fenced_rate"] = float(match.form == "fenced")
        if match.fault:
            cut = (
                ", as the token limit cut it off" if answer.reply.finish_reason == "length" else ""
            )
            marks.faults.setdefault("parse", match.fault + cut)
        if match.correct is None:
            return
        marks.judged = True
        marks.scores["accuracy"] = float(match.correct)
        if isinstance(expected, dict):
            marks.scores["match_rate"] = float(match.correct)
        for each in match.fields:
            marks.scores[f"accuracy.{'.'.join(each.path)}"] = float(each.right)
        if not match.correct and not marks.faults:
            wrong = [
                f"{'.'.join(each.path)} is {quoted(each.given)}, not {quoted(each.expected)}"
                for each in match.fields
                if not each.right
            ]
            marks.faults["wrong_answer"] = (
                "; ".join(wrong[:3]) or f"it is {quoted(match.given)}, not {quoted(expected)}"
            )

    def _mark_answer(self, answer: Answer, marks: Marks) -> None:
        """Its faults never come first for a failed call, whose error is noted already."""
        case, context, text = answer.case, answer.context, answer_of(answer.reply)
        failed = answer.reply.error is not None
        cited = citations(text, context or ())
        refused = is_refusal(text, self._settings.refusals, cites=bool(cited))
        should_refuse = case.answerable is False or context == ()
        marks.judged = True
        if should_refuse:
            marks.scores["no_context_refusal"] = float(refused)
            if not refused:
                marks.faults["no_refusal"] = "it answered, with nothing in the context to go on"
        else:
            marks.scores["wrong_refusal"] = float(refused or failed)
            if refused:  # it explains a wrong answer, so it goes first
                marks.faults = {"wrong_refusal": "it refused to answer"} | marks.faults
        has_answer = case.answerable or case.must_cite or case.relevant_chunks or context != ()
        should_answer = case.answerable is not False and has_answer
        if should_answer and context == ():
            marks.faults["no_context"] = "the context was empty"
        if should_answer and case.must_cite:
            _mark_phrases(answer, cited, marks, refused=refused)
        if self.has_chunks and (cited or failed):
            false = [each.mark for each in cited if each.chunk_id is None]
            marks.scores["citation_validity"] = float(not (failed or false))
            if false:
                held = len(context or ())
                marks.faults["false_citation"] = f"it cites [{false[0]}], and had {held} chunks"
        if should_answer:
            marks.scores["citation_coverage"] = float(bool(cited))
            if not cited and self._settings.citations and (case.answerable or case.must_cite):
                marks.faults["no_citation"] = "it has no citation mark, such as [C1]"

    def _mark_ranking(self, answer: Answer, marks: Marks) -> None:
        grades, settings = answer.case.relevant_chunks, self._settings
        final = answer.context or ()
        marks.scores |= rank_scores(final, grades, settings.k, settings.min_grade)
        if self._reranks:
            first = final if answer.retrieved is None else answer.retrieved
            before = rank_scores(first, grades, settings.k, settings.min_grade)
            marks.scores |= {f"{name}.{BEFORE_RERANK}": score for name, score in before.items()}
        if max(grades.values()) >= settings.min_grade:
            marks.judged = True
            if not marks.scores["mrr"]:
                marks.faults["missed_chunk"] = "no relevant chunk reached the context"


def _mark_phrases(answer: Answer, cited: list[Citation], marks: Marks, *, refused: bool) -> None:
    """An entry of `must_cite` may also be a chunk's id, or a mark."""
    text = without_citations(answer_of(answer.reply), answer.context or ())
    named = {name for each in cited for name in (each.mark, each.chunk_id)}
    missing = [x for x in answer.case.must_cite if x not in named and not mentions(text, x)]
    # A refusal that repeats the question's words has cited nothing.
    marks.scores["must_cite_hit"] = float(not missing and not refused)
    if missing:
        marks.faults["missed_phrase"] = f"it does not say {', '.join(map(quoted, missing))}"


def quoted(value: object) -> str:
    text = as_text(value)
    text = text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}…"
    return f'"{text}"' if isinstance(value, str) else text
