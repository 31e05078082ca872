from datetime import datetime, timezone

import pytest
from genai_prices import Usage, calc_price
from genai_prices.data import providers

from morphtrace_store.prices import cost_usd
from morphtrace_store.settings import Price

USAGE = {"input_tokens": 1000, "output_tokens": 100}


def test_p26_an_unknown_price_is_null_and_cached_tokens_have_their_own():
    assert cost_usd("my-own-model", **USAGE) is None
    assert cost_usd("gpt-4o", input_tokens=None, output_tokens=None) is None
    cost = cost_usd("gpt-4o", input_tokens=1000, output_tokens=0, cache_read_tokens=800)
    assert cost == pytest.approx(200 * 2.5e-6 + 800 * 1.25e-6)


def test_the_users_table_comes_first_and_may_say_free():
    own = {"gpt-4o": Price(input=1, output=2, cache_write=10), "local": Price(input=0)}
    cached = {"cache_read_tokens": 100, "cache_write_tokens": 100}
    assert cost_usd("gpt-4o", **USAGE, **cached, own=own) == pytest.approx(2100e-6)
    assert cost_usd("local", **USAGE, own=own) == 0


def test_the_address_tells_who_serves_a_model_called_through_openais_sdk():
    call = USAGE | {"provider": "openai"}
    assert cost_usd("deepseek-chat", **call, address="api.deepseek.com") > 0
    assert cost_usd("deepseek-chat", **call, address="127.0.0.1") is None
    assert cost_usd("deepseek-chat", **USAGE, provider="ollama") is None


@pytest.mark.parametrize("input_tokens", [1000, 200_000, 300_000])
def test_every_model_costs_what_the_library_calculates(input_tokens):
    when = datetime(2026, 9, 1, 17, tzinfo=timezone.utc)
    usage = {"input_tokens": input_tokens, "output_tokens": 50}
    usage |= {"cache_read_tokens": 600, "cache_write_tokens": 100}
    compared = 0
    for provider in providers:
        for model in provider.models:
            time_ns = int(when.timestamp()) * 10**9
            ours = cost_usd(model.id, **usage, provider=provider.id, time_ns=time_ns)
            if ours is not None:
                theirs = calc_price(
                    Usage(**usage), model.id, provider_id=provider.id, genai_request_timestamp=when
                )
                assert ours == pytest.approx(float(theirs.total_price)), model.id
                compared += 1
    assert compared > 500
