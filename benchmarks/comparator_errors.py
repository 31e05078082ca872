"""Measure how often the free-text comparator is wrong.

    python benchmarks/comparator_errors.py benchmarks/data/support_answers_held_out.tsv \
        [--paws FILE]... [--nq JUDGEMENTS PREDICTIONS] [--limit N] [--show]
"""

import argparse
import asyncio
import csv
import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from morphtrace_evals.comparators import CompareSettings, open_comparator
from morphtrace_evals.settings import load_settings
from morphtrace_evals.targets.model import Reply

Pair = tuple[str, str, str, bool]  # group, two texts, whether they agree


def rows(path: Path) -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)


def support_pairs(path: Path) -> Iterator[Pair]:
    for row in rows(path):
        group = f"{path.stem} {row['language']}"
        yield group, row["answer"], row["retouched"], True
        yield group, row["answer"], row["reworded"], True
        changed = f"{group} {row.get('change', '')}".strip()
        yield changed, row["answer"], row["different"], False
        yield changed, row["reworded"], row["different"], False


def paws_pairs(path: Path) -> Iterator[Pair]:
    for row in rows(path):
        if "NS" not in (row["sentence1"], row["sentence2"]):
            yield path.stem, row["sentence1"], row["sentence2"], row["label"] == "1"


def judged_answers(judgements: Path, predictions: Path) -> Iterator[tuple[str, list[str], bool]]:
    records = map(json.loads, predictions.read_text(encoding="utf-8").splitlines())
    gold = {record["question"]: record["answer"] for record in records}
    with judgements.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            yield row["Model answer"], gold[row["Question"]], row["Acceptable?"] == "Yes"


async def measure(arguments: argparse.Namespace) -> None:
    comparator = await open_comparator("text", load_settings(CompareSettings, "compare"))
    total: Counter[tuple[str, bool]] = Counter()
    wrong: Counter[tuple[str, bool]] = Counter()

    def count(group: str, agree: bool, verdict: bool | None, *texts: object) -> None:
        total[group, agree] += 1
        wrong[group, agree] += bool(verdict) != agree
        if arguments.show and bool(verdict) != agree:
            print("false flip:" if agree else "missed flip:", *texts, sep="\t")

    sources = [*map(support_pairs, arguments.answers), *map(paws_pairs, arguments.paws)]
    for source in sources:
        for group, a, b, agree in islice(source, arguments.limit):
            count(group, agree, await comparator.same(Reply(a), Reply(b)), a, b)
    if arguments.nq:
        for answer, gold, right in islice(judged_answers(*arguments.nq), arguments.limit):
            count("nq", right, await comparator.correct(Reply(answer), gold), answer, gold)
    for (group, agree), pairs in sorted(total.items()):
        error = "same, called different" if agree else "different, called same"
        print(
            f"{group}: {error}: {wrong[group, agree]}/{pairs} = {wrong[group, agree] / pairs:.1%}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers", nargs="*", type=Path)
    parser.add_argument("--paws", action="append", default=[], type=Path)
    parser.add_argument("--nq", nargs=2, type=Path)
    parser.add_argument("--limit", type=int, help="pairs from each file")
    parser.add_argument("--show", action="store_true", help="print each wrong pair")
    asyncio.run(measure(parser.parse_args()))
