"""What a run would cost, worked out without a call."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import orjson

from morphtrace_evals.cases.texts import as_text, texts_in
from morphtrace_evals.settings import load_settings
from morphtrace_evals.targets.model import Call, Target
from morphtrace_store.prices import cost_usd
from morphtrace_store.settings import StoreSettings

_TOKENS_A_MESSAGE = 4
_USUAL_OUTPUT_TOKENS = 200


@dataclass(frozen=True, slots=True)
class Estimate:
    calls: int
    input_tokens: int | None  # None where an app, whose prompt is not known, is among the targets
    output_tokens: int | None
    cost_usd: float | None  # None also where a model has no known price

    def summary(self) -> str:
        calls = f"At most {self.calls:,} calls"
        if self.input_tokens is None:
            return f"{calls}. An app's tokens and cost cannot be known in advance."
        tokens = f"about {self.input_tokens:,} input and {self.output_tokens:,} output tokens"
        if self.cost_usd is None:
            return f"{calls}, {tokens}. The cost is not known: a model has no price."
        return f"{calls}, {tokens}: about ${self.cost_usd:,.{2 if self.cost_usd >= 1 else 4}f}."


def estimate(planned: Iterable[tuple[Target, Call]]) -> Estimate:
    calls: Counter[str | None] = Counter()
    read: Counter[str] = Counter()
    written: Counter[str] = Counter()
    for target, call in planned:
        if target.is_app:
            calls[None] += 1
            continue
        request = target.request(call)
        calls[request["model"]] += 1
        read[request["model"]] += _input_tokens(request)
        written[request["model"]] += _output_tokens(request, call)
    if calls[None]:
        return Estimate(calls.total(), None, None, None)
    prices = load_settings(StoreSettings, "store").prices
    costs = []
    for model in read:
        # Priced by the mean call, since some models charge more for one long prompt.
        count = calls[model]
        cost = cost_usd(
            model,
            input_tokens=read[model] // count,
            output_tokens=written[model] // count,
            own=prices,
        )
        if cost is not None:
            costs.append(cost * count)
    total = sum(costs) if len(costs) == len(read) else None
    return Estimate(calls.total(), read.total(), written.total(), total)


def _tokens(text: str) -> int:
    """About four English characters make a token, and so does about one Chinese character."""
    narrow = len(text.encode("ascii", "ignore"))
    return -(-narrow // 4) + len(text) - narrow


def _input_tokens(request: dict[str, Any]) -> int:
    texts = (text for text in texts_in(request["messages"]) if not text.startswith("data:"))
    schemas = (
        orjson.dumps(request[key]).decode()
        for key in ("tools", "response_format")
        if key in request
    )
    return sum(map(_tokens, (*texts, *schemas))) + _TOKENS_A_MESSAGE * len(request["messages"])


def _output_tokens(request: dict[str, Any], call: Call) -> int:
    expected = call.case.expected
    likely = _USUAL_OUTPUT_TOKENS if expected is None else _tokens(as_text(expected))
    limit = request.get("max_completion_tokens") or request.get("max_tokens")
    return min(likely, limit) if isinstance(limit, int) and limit > 0 else likely
