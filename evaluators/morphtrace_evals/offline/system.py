"""Latency, tokens and cost, over the calls that were answered."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from morphtrace_evals.settings import load_settings
from morphtrace_evals.stats.percentiles import rank
from morphtrace_evals.targets.model import Reply
from morphtrace_store.prices import cost_usd
from morphtrace_store.settings import StoreSettings


def system_metrics(config: Mapping[str, Any], replies: Sequence[Reply]) -> dict[str, float | None]:
    answered = [reply for reply in replies if reply.error is None and reply.start_ns]
    latencies = sorted(reply.latency_ms for reply in answered)
    used = [r for r in answered if r.input_tokens is not None or r.output_tokens is not None]
    # A reply has the tokens of all an app's calls, and the model of only the last.
    mixes_models = "," in (config["target"] | config["observed"]).get("llm.model", "")
    return {
        "latency_mean_ms": fmean(latencies) if latencies else None,
        "latency_p95_ms": latencies[rank(0.95, len(latencies)) - 1] if latencies else None,
        "input_tokens": _total([reply.input_tokens for reply in used]),
        "output_tokens": _total([reply.output_tokens for reply in used]),
        "cost_usd": None if mixes_models else _cost(config["target"].get("model"), used),
    }


def _total(counts: Sequence[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def _cost(asked_model: str | None, replies: Sequence[Reply]) -> float | None:
    """Return None unless every call has a price."""
    own = load_settings(StoreSettings, "store").prices
    total = 0.0
    for reply in replies:
        cost = cost_usd(
            asked_model if asked_model in own else reply.model or asked_model,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            cache_read_tokens=reply.cached_tokens or 0,
            time_ns=reply.start_ns,
            own=own,
        )
        if cost is None:
            return None
        total += cost
    return total if replies else None
