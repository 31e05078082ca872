"""TREC judgements and runs, as cases and the replies that they got."""

import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import orjson

from morphtrace.errors import InputError
from morphtrace.records import Chunk
from morphtrace_evals.cases.model import Case
from morphtrace_evals.offline.recorded import Recorded
from morphtrace_evals.tables import read_lines
from morphtrace_evals.targets.model import Reply

_QRELS = "topic 0 document grade"
_RUN = "topic Q0 document rank score tag"
_BEIR_HEADER = ["query-id", "corpus-id", "score"]


def read_qrels(path: Path) -> list[Case]:
    """BEIR's three columns are read too."""
    grades: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for line, cells in _lines(path):
        if cells == _BEIR_HEADER:
            continue
        if len(cells) not in (3, 4) or not re.fullmatch(r"-?[0-9]{1,9}", cells[-1]):
            raise InputError(path, line, cause="not a judgement", remedy=f'Write "{_QRELS}"')
        topic, document, grade = cells[0], cells[-2], int(cells[-1])
        if grades[topic].setdefault(document, grade) != grade:
            cause = f"{document} already has another grade for topic {topic}"
            raise InputError(path, line, cause=cause, remedy="Keep one of the two")
    if not grades:
        raise InputError(path, None, cause="it has no judgements", remedy=f'Write "{_QRELS}"')
    return [Case(topic, topic, relevant_chunks=judged) for topic, judged in grades.items()]


def trec_run(cases: list[Case], path: Path, before_rerank: Path | None = None) -> Recorded:
    """A topic that the run leaves out scores 0, as under `trec_eval -c`."""
    final = _rankings(path)
    earlier = _rankings(before_rerank) if before_rerank else None
    missing = sum(case.id not in final for case in cases)
    if missing == len(cases):
        cause = "none of its topics is judged"
        raise InputError(path, None, cause=cause, remedy="Give the judgements of these topics")
    unjudged = len(final) - (len(cases) - missing)
    warnings = [f"{missing:,} judged topics are not in the run, and score 0."] if missing else []
    warnings += [f"{unjudged:,} of the run's topics have no judgements."] if unjudged else []

    def reply(case: Case) -> Reply:
        retrieved = None if earlier is None else tuple(map(Chunk, earlier.get(case.id, ())))
        return Reply(chunks=tuple(map(Chunk, final.get(case.id, ()))), retrieved=retrieved)

    config = {"run": hashlib.sha256(orjson.dumps(final)).hexdigest()[:16]}
    return Recorded(f"trec:{path}", config, reply, warnings=tuple(warnings))


def _rankings(path: Path) -> dict[str, list[str]]:
    """Ranked by score, and ties by id, both descending. The rank column is not read."""
    scores: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for line, cells in _lines(path):
        try:
            topic, _, document, _, text, *_ = cells
            score = float(text)
        except ValueError:
            score = math.nan
        if math.isnan(score):
            raise InputError(path, line, cause="not a result", remedy=f'Write "{_RUN}"')
        if document in (found := scores[topic]):
            cause = f"{document} is already listed for topic {topic}"
            raise InputError(path, line, cause=cause, remedy="Keep one of the two")
        found[document] = score
    return {
        topic: [id for _, id in sorted(zip(found.values(), found, strict=True), reverse=True)]
        for topic, found in scores.items()
    }


def _lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    for number, cells in enumerate(map(str.split, read_lines(path)), 1):
        if cells and cells[0][0] != "#":
            yield number, cells
