"""A user's requests land on both shards, so sums by user must be made across them."""

import numpy as np

from morphtrace_evals.online.analysis import analyse
from morphtrace_evals.online.settings import AbSettings
from morphtrace_store.connect import open_store
from morphtrace_store.queries.experiments import Experiments
from morphtrace_store.queries.experiments_records import Population
from morphtrace_store.queries.experiments_sums import SumsByArm
from morphtrace_store.settings import StoreSettings
from tests.evaluators.online.traffic import HALVES, llm, request
from tests.support.stores import clickhouse_url


def test_two_shards_give_the_result_of_one(tmp_path):
    rng = np.random.default_rng(0)
    spans = request("test", "b", "u0", at=9) + request("test", "a", None)
    for user in rng.integers(300, size=1500):
        spans += request(
            "test",
            "ab"[user % 2],
            f"u{user}",
            at=rng.uniform(0, 8),
            ms=int(rng.integers(100, 900)),
            weights=HALVES,
            steps=[llm(version=f"v{user % 2}")],
            feedback=rng.choice([None, "complaint", "failure"], p=[0.8, 0.1, 0.1]),
        )

    def results(url):
        with open_store(StoreSettings(url=url)) as store:
            store.write(spans)
            by = SumsByArm(Population(by="gen_ai.prompt.version"))
            result = analyse(store, "test", AbSettings(), charts=True)
            return result, store.ask(Experiments()), store.ask(by)

    with clickhouse_url(tmp_path) as url:
        sharded, listed, by_attribute = results(f"{url}?cluster=two")
    assert (sharded, listed, by_attribute) == results(None)
    assert sum(row.requests for row in by_attribute) == 1500
    assert (sharded.validity.users_in_two_arms, sharded.validity.requests) == (1, 1502)
