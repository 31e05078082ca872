"""Does the gate, with no labels, stop what a static accuracy check lets through?

    python -m benchmarks.study CLINC150.json --work FOLDER [--llama-quantize PROGRAM]
    python -m benchmarks.study CLINC150.json --work FOLDER --models BASELINE CANDIDATE...

The first form quantises and serves SmolLM2; the second calls models at OPENAI_BASE_URL.
Answers are cached in FOLDER, so a study that was stopped goes on where it was.
"""

import argparse
import json
import os
import random
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import morphtrace_evals
from morphtrace_app.demo import weights
from morphtrace_app.demo.local_model import serving
from morphtrace_evals.metamorphic.operators.registry import BUILT_IN
from morphtrace_evals.metamorphic.result import GateResult, SideResult
from morphtrace_evals.reports.figures import percent
from morphtrace_evals.targets.chat import ChatTarget
from morphtrace_evals.targets.endpoint import openai_endpoint
from morphtrace_evals.targets.settings import Example, TargetSettings

LABELS = {
    "balance": "balance",
    "transfer": "transfer",
    "report_fraud": "fraud",
    "pin_change": "pin",
    "order_status": "delivery",
    "redeem_rewards": "rewards",
}
SYSTEM = f"Classify the customer message. Answer with one label: {', '.join(LABELS.values())}."
TEMPLATE = "Message: {input}\nTopic?"
TIERS = ("character", "syntactic", "distractor")
STATIC_LIMIT = 0.05  # the drop in accuracy at which a static check fails; the gate's default too
PORT = 18_431  # fixed, since the cache tells models apart by address and name
RUN = {"cache": True, "concurrency": 1, "timeout": 600, "comparator": "label", "shrink_calls": 0}


@dataclass(frozen=True)
class Version:
    model: str
    examples: int = 18
    temperature: float = 0

    @property
    def name(self) -> str:
        return f"{self.model}, {self.examples} examples"


class Study:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        splits = json.loads(options.data.read_bytes())
        train, test = (
            [
                {"input": text, "expected": LABELS[intent]}
                for text, intent in rows
                if intent in LABELS
            ]
            for rows in (splits["train"], splits["test"])
        )
        random.Random(0).shuffle(train)
        by_label = [[row for row in train if row["expected"] == label] for label in LABELS.values()]
        self.examples = [rows[turn] for turn in range(3) for rows in by_label]
        unused = [row for row in train if row not in self.examples]
        self.cases = (test + unused)[: options.cases]
        self.unlabelled = [{"input": case["input"]} for case in self.cases]

    def fragility(self, versions: Sequence[Version]) -> Iterator[list[str]]:
        """Yield a row for each version. The first is the baseline of the others."""
        baseline = None
        for version in versions:
            with self._target(version) as target:
                gate = partial(morphtrace_evals.gate, target=target, baseline=baseline, **RUN)
                full = gate(self.cases, full=True)
                # From the cache: what a team with no labels would have seen, and paid.
                blind = gate(self.unlabelled)
            side = full.candidate
            baseline = baseline or full
            drop = baseline.candidate.clean_accuracy - side.clean_accuracy
            low, high = side.avs_interval
            yield [
                version.name,
                percent(side.clean_accuracy),
                *(percent(_consistency(side, tier)) for tier in TIERS),
                f"{percent(side.avs)} [{low * 100:.1f}, {high * 100:.1f}]",
                "baseline" if full is baseline else "fail" if drop > STATIC_LIMIT else "pass",
                _verdict(blind),
                f"{blind.calls:,}",
            ]

    def false_blocks(self, version: Version) -> Iterator[list[str]]:
        """Yield a row for each seed of a noisy model judged against itself."""
        with self._target(version) as model:
            for seed in range(self.options.seeds):
                # Versions of their own, or the cache would share answers between sides and seeds.
                candidate, baseline = (
                    ChatTarget(
                        side,
                        model.settings.model_copy(update={"prompt_version": f"{side}-{seed}"}),
                        model.endpoint,
                    )
                    for side in ("candidate", "baseline")
                )
                result = morphtrace_evals.gate(
                    self.unlabelled, candidate, baseline, seed=seed, max_avs=None, **RUN
                )
                yield [
                    str(seed),
                    f"{percent(result.baseline.avs)} → {percent(result.candidate.avs)}",
                    percent(result.candidate.noise),
                    "block" if result.plain_rule_blocks else "pass",
                    _verdict(result),
                    f"{result.calls:,}",
                ]

    @contextmanager
    def _target(self, version: Version) -> Iterator[ChatTarget]:
        settings = TargetSettings(
            model=version.model,
            system=SYSTEM,
            template=TEMPLATE,
            examples=tuple(
                Example(user=TEMPLATE.format(**row), assistant=row["expected"])
                for row in self.examples[: version.examples]
            ),
            parameters={"temperature": version.temperature, "max_tokens": 8},
            extra_body={} if self.options.models else {"grammar": _grammar()},
        )
        with self._server(version.model) as url:
            yield ChatTarget(version.name, settings, openai_endpoint("/chat/completions", url))

    def _server(self, model: str) -> AbstractContextManager[str | None]:
        if self.options.models:
            return nullcontext()
        return serving(self._quantised(model), port=self.options.port)

    def _quantised(self, model: str) -> Path:
        name, _, bits = model.rpartition("-")
        path, whole = (self.options.work / f"{name}-{kind}.gguf" for kind in (bits, "F16"))
        if not path.exists():
            if not whole.exists():
                weights.convert(
                    weights.download(f"HuggingFaceTB/{name}"), whole, weights.Format.F16
                )
            unfinished = path.with_suffix(".part")
            command = [self.options.llama_quantize, whole, unfinished, bits]
            subprocess.run(command, check=True, capture_output=True)
            unfinished.replace(path)
        return path


def _grammar() -> str:
    return "root ::= " + " | ".join(f'"{label}"' for label in LABELS.values())


def _consistency(side: SideResult, tier: str) -> float | None:
    scores = [s for name, s in side.operators.items() if BUILT_IN[name].tier == tier and s.variants]
    variants = sum(score.variants for score in scores)
    return sum(s.consistency * s.variants for s in scores) / variants if variants else None


def _verdict(result: GateResult) -> str:
    return f"{result.verdict} (exit {result.exit_code})"


def _print_table(columns: Sequence[str], rows: Iterator[list[Any]]) -> None:
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|", flush=True)
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="data_full.json of CLINC150")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--models", nargs="+", help="at OPENAI_BASE_URL, the baseline first")
    parser.add_argument("--llama-quantize", default="llama-quantize")
    parser.add_argument("--port", type=int, default=PORT)
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", choices=("fragility", "false-blocks"))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    os.environ["MORPHTRACE_HOME"] = str(options.work / "home")
    study = Study(options)

    models = options.models or [f"SmolLM2-1.7B-Instruct-{q}" for q in ("Q8_0", "Q4_0", "Q3_K_M")]
    if options.only != "false-blocks":
        versions = [*map(Version, models), Version(models[0], 6), Version(models[0], 0)]
        columns = ["Version", "Clean accuracy", *(tier.title() for tier in TIERS)]
        columns += ["AVS [95% interval]", "Static check", "Gate, no labels", "Calls"]
        _print_table(columns, study.fragility(versions))
    if options.only != "fragility":
        noisy = models[0] if options.models else "SmolLM2-135M-Instruct-Q8_0"
        columns = ["Seed", "Raw AVS", "Noise floor", "Plain rule", "Gate", "Calls"]
        _print_table(columns, study.false_blocks(Version(noisy, temperature=0.7)))


if __name__ == "__main__":
    main()
