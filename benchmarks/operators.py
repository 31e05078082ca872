"""Coverage, speed and samples of the operators, on public data sets.

python benchmarks/operators.py DATA coverage | speed
python benchmarks/operators.py DATA sample [--seed N] [--size N] [--operator NAME]

DATA is the folder of data sets, or a text file of your own with one sentence a line.
"""

import argparse
import csv
import json
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from random import Random

SETS = {
    "en": ("banking77", "clinc150", "xquad.en questions", "xquad.en passages", "paws.en"),
    "zh": ("massive", "xquad.zh questions", "xquad.zh passages", "paws.zh"),
}
ENGLISH_JOINT = re.compile(
    r", (?:and|but|so|yet) (?=(?:he|she|it|they|we|I|there|the|his|her|its|their|this|is|was|are"
    r"|were|has|had|\w+ed) )|\b(?:because(?! of)|although|though|while|whereas|when|if|unless)\b",
    re.IGNORECASE,
)
ENGLISH_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|had|did|can|will|would|became|\w{3,}ed)\b"
)
JOINTS = re.compile(
    r"\b(?:although|though|even|but|yet|so|because|while|whereas|i|we|you|he|she|it|they)\b|\W"
    r"|虽然|尽管|但是?|不过|然而|由于|因为|因此|所以|[之然随]后|接着"
)


def read(data, name):
    from morphtrace_evals.text.sentences import split_sentences

    if data.is_file():
        return data.read_text(encoding="utf-8").splitlines()
    if name == "banking77":
        with (data / "intents/banking77_test.csv").open(encoding="utf-8") as file:
            return [row["text"] for row in csv.DictReader(file)]
    if name == "clinc150":
        return [
            row[0] for row in json.loads((data / "intents/clinc150_full.json").read_bytes())["test"]
        ]
    if name == "massive":
        lines = (data / "intents/massive_zh-CN_test.jsonl").read_bytes().splitlines()
        return [json.loads(line)["text"] for line in lines]
    if name.startswith("paws"):
        file = "paws_en_2k.tsv" if name.endswith("en") else "pawsx_zh_test_2k.tsv"
        lines = (data / "paraphrase" / file).read_text(encoding="utf-8").splitlines()[1:]
        return [text for line in lines if (text := line.split("\t")[1]) != "NS"]
    file, part = name.split()
    articles = json.loads((data / f"retrieval/{file}.json").read_bytes())["data"]
    passages = [passage for article in articles for passage in article["paragraphs"]]
    if part == "questions":
        return [each["question"] for passage in passages for each in passage["qas"]]
    return [each.strip() for passage in passages for each in split_sentences(passage["context"])]


def sets_in(data):
    """Name the sets of each language."""
    from morphtrace_evals.text.language import language_of

    return {language_of(" ".join(read(data, "")[:20])): ("passages",)} if data.is_file() else SETS


def has_two_clauses(sentence, language):
    """Decided without the operators' own grammar: one joining word, or one comma between verbs."""
    if language == "en":
        return len(ENGLISH_JOINT.findall(sentence)) == 1 and len(ENGLISH_VERB.findall(sentence)) > 1
    from morphtrace_evals.metamorphic.operators.chinese.lexicon import words_of

    halves = sentence.split("，")
    return len(halves) == 2 and all(any(w.tag == "v" for w in words_of(half)) for half in halves)


def deal_all(texts, seed=0, **settings):
    from morphtrace_evals.cases.model import Case
    from morphtrace_evals.metamorphic.variants import Dealer, VariantSettings

    dealer = Dealer(VariantSettings(**settings), seed)
    return [dealer.deal(Case(str(at), text), 0).variants for at, text in enumerate(texts)]


def coverage(data):
    for language, names in sets_in(data).items():
        two_clauses, totals = [], Counter()
        for name in names:
            texts = read(data, name)
            tiers = Counter(variant.tier for dealt in deal_all(texts) for variant in dealt)
            shares = ", ".join(f"{tier} {n / len(texts):.1%}" for tier, n in sorted(tiers.items()))
            print(f"{name} ({len(texts)}): {shares}")
            totals.update(texts=len(texts), syntactic=tiers["syntactic"])
            if "passages" in name or "paws" in name:
                two_clauses += [text for text in texts if has_two_clauses(text, language)]
        share = totals["syntactic"] / totals["texts"]
        print(f"{language}, all sets ({totals['texts']}): syntactic {share:.1%}")
        dealt = deal_all(two_clauses, operators=("reorder", "voice"), count=1)
        made = [(text, each[0].text) for text, each in zip(two_clauses, dealt, strict=True) if each]
        moved = sum(JOINTS.sub("", old.lower()) != JOINTS.sub("", new.lower()) for old, new in made)
        print(
            f"{language}, two clauses ({len(dealt)}): {len(made) / len(dealt):.1%}, "
            f"or {moved / len(dealt):.1%} without edits of the joining word alone"
        )


def speed(data):
    """Time fresh processes, so that imports and dictionaries count."""
    for name in (name for names in sets_in(data).values() for name in names):
        for size in (1200, 20_000):
            command = [sys.executable, __file__, data, "time", "--set", name, "--size", str(size)]
            subprocess.run(command, check=True)


def time_one(data, name, size):
    texts = read(data, name)
    import morphtrace_evals.runs.settings  # noqa: F401  (any run has loaded pydantic by now)

    start = time.process_time()
    made = seed = 0
    while made < size:
        made += sum(map(len, deal_all(texts[: (size - made) // 3 + 1], seed)))
        seed += 1
    print(f"{name}: {made} variants in {time.process_time() - start:.2f} CPU-seconds")


def sample(data, seed, size, operators):
    """Print variants to read: as many from each set, with the operators as they are dealt."""
    rng = Random(seed)
    for language, names in sets_in(data).items():
        pairs = []
        for name in names:
            texts = read(data, name)
            dealt = zip(texts, deal_all(texts, seed, operators=operators), strict=True)
            made = [(text, variant) for text, variants in dealt for variant in variants]
            pairs += rng.sample(made, min(len(made), size // len(names)))
        for text, variant in sorted(pairs, key=lambda pair: pair[1].operator):
            print(json.dumps([language, variant.operator, text, variant.text], ensure_ascii=False))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("job", choices=("coverage", "speed", "sample", "time"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--size", type=int, default=300)
    parser.add_argument("--set", default="banking77", help="the set for `time`")
    parser.add_argument("--operator", action="append", default=[], help="sample only these")
    given = parser.parse_args()
    if given.job == "coverage":
        coverage(given.data)
    elif given.job == "speed":
        speed(given.data)
    elif given.job == "time":
        time_one(given.data, given.set, given.size)
    else:
        sample(given.data, given.seed, given.size, given.operator)


if __name__ == "__main__":
    main()
