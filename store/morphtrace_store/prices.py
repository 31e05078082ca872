"""What a model call cost: by the user's table, else by genai-prices, else unknown."""

import time
from collections.abc import Mapping
from datetime import datetime, timezone
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from morphtrace_store.settings import Price

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

_MINUTE_NS = 60 * 10**9


class _Tier(NamedTuple):
    above_input_tokens: int
    price: Price
    per_call: float


def cost_usd(
    model: str | None,
    *,
    input_tokens: int | None,
    output_tokens: int | None,
    cache_read_tokens: int = 0,
    cache_write_tokens: int = 0,
    provider: str | None = None,
    address: str | None = None,
    time_ns: int | None = None,
    own: Mapping[str, Price] | None = None,
) -> float | None:
    """Return None if the price or the usage is unknown. `input_tokens` includes cached ones.

    >>> cost_usd("mine", input_tokens=500_000, output_tokens=0, own={"mine": Price(input=2)})
    1.0
    """
    if not model or (input_tokens is None and output_tokens is None):
        return None
    total_input = input_tokens or 0
    price, per_call = own.get(model) if own else None, 0.0
    if price is None:
        minute = (time_ns or time.time_ns()) // _MINUTE_NS
        for tier in _published_tiers(model, provider, address, minute):
            if total_input > tier.above_input_tokens:
                price, per_call = tier.price, tier.per_call
    if price is None:
        return None
    per_million = (
        max(total_input - cache_read_tokens - cache_write_tokens, 0) * price.input
        + cache_read_tokens * (price.input if price.cache_read is None else price.cache_read)
        + cache_write_tokens * (price.input if price.cache_write is None else price.cache_write)
        + (output_tokens or 0) * price.output
    )
    return per_million / 1e6 + per_call


# The library's own calculation, in Decimal, would take most of the time that a span may cost.
@lru_cache(maxsize=4096)
def _published_tiers(
    model: str, provider: str | None, address: str | None, minute: int
) -> list[_Tier]:
    found = _find_model(model, provider, address)
    if found is None:
        return []
    prices = found.get_prices(datetime.fromtimestamp(minute * 60, timezone.utc))
    rates = {
        "input": prices.input_mtok,
        "output": prices.output_mtok,
        "cache_read": prices.cache_read_mtok,
        "cache_write": prices.cache_write_mtok,
    }
    if rates["input"] is None and rates["output"] is None and any(vars(prices).values()):
        return []  # billed by the second or the page, which spans do not record
    starts = {tier.start for rate in rates.values() for tier in getattr(rate, "tiers", ())}
    return [
        _Tier(
            start,
            Price.model_validate(
                {"input": 0}
                | {name: _rate(rate, start) for name, rate in rates.items() if rate is not None}
            ),
            _rate(prices.requests_kcount or 0, start) / 1000,
        )
        for start in sorted({-1, *starts})
    ]


def _rate(rate: Any, above_input_tokens: int) -> float:
    reached = [t.price for t in getattr(rate, "tiers", ()) if t.start <= above_input_tokens]
    return float(reached[-1] if reached else getattr(rate, "base", rate))


@lru_cache(maxsize=1024)
def _find_model(model: str, provider: str | None, address: str | None) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    # Many providers are called through OpenAI's SDK, so the address says more than the name.
    lookups: list[tuple[str | None, str | None]] = [(provider, None)]
    if address:
        lookups.insert(0, (None, f"https://{address}/"))
    for provider_id, url in lookups:
        try:
            return get_snapshot().find_provider_model(model, None, provider_id, url)[1]
        except LookupError:
            continue
    return None
