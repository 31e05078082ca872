"""The peers' side of each comparison, for `worker.py` in a Python that need not have morphtrace."""

import asyncio
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

Work = Callable[[], object]
CONCURRENCY = 8  # morphtrace's default


def pydantic_evals(path: str, target: str) -> Work:
    from pydantic_evals import Case, Dataset
    from pydantic_evals.evaluators import EqualsExpected

    task = _chat(target.removeprefix("openai:")) if "openai:" in target else resolve_name(target)

    def work() -> None:
        rows = map(json.loads, Path(path).read_text(encoding="utf-8").splitlines())
        cases = [Case(name=r["id"], inputs=r["input"], expected_output=r["expected"]) for r in rows]
        dataset = Dataset(name="travel", cases=cases, evaluators=[EqualsExpected()])
        report = asyncio.run(dataset.evaluate(task, max_concurrency=CONCURRENCY, progress=False))
        assert report.averages().assertions > 0.9
        assert not report.failures

    return work


def _chat(model: str) -> Callable[[str], object]:
    from openai import AsyncOpenAI

    client = AsyncOpenAI()

    async def ask(text: str) -> str:
        messages = [{"role": "user", "content": text}]
        reply = await client.chat.completions.create(model=model, messages=messages)
        return reply.choices[0].message.content

    return ask


def tea_tasting(path: str) -> Work:
    """Each mean by user, from a file with a row a request. It has no percentiles or checks."""
    import pyarrow.parquet
    import tea_tasting

    def work() -> None:
        requests = pyarrow.parquet.read_table(path)
        values = [name for name in requests.column_names if name not in ("variant", "user")]
        sums = [([], "count_all"), *((name, "sum") for name in values)]
        users = requests.group_by(["variant", "user"]).aggregate(sums)
        ratio = partial(tea_tasting.RatioOfMeans, denom="count_all")
        experiment = tea_tasting.Experiment({name: ratio(f"{name}_sum") for name in values})
        experiment.analyze(users, control="control", all_variants=True)

    return work
