"""Measure how often the free-text comparator is wrong.

    python benchmarks/comparator_errors.py benchmarks/data/support_answers_held_out.tsv \
        [--paws FILE]... [--nq JUDGEMENTS PREDICTIONS] [--sample N] [--show]
"""

import argparse
import asyncio
import csv
import json
from collections import Counter, defaultdict
from collections.abc import Awaitable, Iterator
from pathlib import Path
from random import Random
from time import process_time
from typing import TypeVar

from morphtrace_evals.comparators import CompareSettings, open_comparator
from morphtrace_evals.settings import load_settings
from morphtrace_evals.targets.model import Reply
from morphtrace_evals.text.sentences import split_sentences

Pair = tuple[list[str], str, str, bool]  # the groups it counts in, two texts, whether they agree
T = TypeVar("T")
LONG = 6  # sentences


def rows(path: Path) -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)


def support_pairs(path: Path) -> Iterator[Pair]:
    for row in rows(path):
        whole = f"{path.stem} {row['language']}"
        is_long = len(split_sentences(row["answer"])) >= LONG
        groups = [whole, f"{whole}, {'long' if is_long else 'short'}"]
        yield groups, row["answer"], row["retouched"], True
        yield groups, row["answer"], row["reworded"], True
        if "change" in row:
            groups = [*groups, f"{whole}, {row['change']}"]
        yield groups, row["answer"], row["different"], False
        yield groups, row["reworded"], row["different"], False
        if is_long:
            yield [f"{whole}, long, retouched"], row["retouched"], row["different"], False


def paws_pairs(path: Path) -> Iterator[Pair]:
    for row in rows(path):
        if "NS" not in (row["sentence1"], row["sentence2"]):
            yield [path.stem], row["sentence1"], row["sentence2"], row["label"] == "1"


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
    seconds: dict[tuple[str, bool], float] = defaultdict(float)

    def sample(source: Iterator[T]) -> list[T]:
        items = list(source)
        Random(0).shuffle(items)
        return items[: arguments.sample]

    async def count(
        groups: list[str], agree: bool, asking: Awaitable[bool | None], *texts: object
    ) -> None:
        start = process_time()
        verdict = await asking
        for group in groups:
            seconds[group, agree] += process_time() - start
            total[group, agree] += 1
            wrong[group, agree] += bool(verdict) != agree
        if arguments.show and bool(verdict) != agree:
            print("false flip:" if agree else "missed flip:", *texts, sep="\t")

    sources = [*map(support_pairs, arguments.answers), *map(paws_pairs, arguments.paws)]
    for source in sources:
        for groups, a, b, agree in sample(source):
            await count(groups, agree, comparator.same(Reply(a), Reply(b)), a, b)
    if arguments.nq:
        for answer, gold, right in sample(judged_answers(*arguments.nq)):
            await count(["nq"], right, comparator.correct(Reply(answer), gold), answer, gold)
    for (group, agree), pairs in sorted(total.items()):
        error = "same, called different" if agree else "different, called same"
        print(
            f"{group}: {error}: {wrong[group, agree]}/{pairs} = {wrong[group, agree] / pairs:.1%}"
            f" ({seconds[group, agree] / pairs:.2f} CPU-s a pair)"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers", nargs="*", type=Path)
    parser.add_argument("--paws", action="append", default=[], type=Path)
    parser.add_argument("--nq", nargs=2, type=Path)
    parser.add_argument("--sample", type=int, help="pairs from each file, drawn with a fixed seed")
    parser.add_argument("--show", action="store_true", help="print each wrong pair")
    asyncio.run(measure(parser.parse_args()))
