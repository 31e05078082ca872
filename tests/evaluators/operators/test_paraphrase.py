import asyncio

import pytest

from morphtrace.errors import UnavailableError
from morphtrace_evals.cases.model import Case
from morphtrace_evals.metamorphic.variants import Dealer, VariantSettings
from morphtrace_evals.runs.runner import Runner
from morphtrace_evals.runs.settings import RunSettings
from tests.support.model_server import Fault, ModelServer

CASE = Case("c", "Please refund the 20 dollars, I did not order this.")
GOOD = "I did not order this, so give me back the 20 dollars."


def paraphrases(monkeypatch, answer):
    dealer = Dealer(
        VariantSettings(operators=["paraphrase"], paraphrase_target="openai:m", count=1), 0
    )

    async def prepare():
        async with Runner(RunSettings(progress=False, retries=0)) as runner:
            return await dealer.prepare([CASE], runner, 1)

    with ModelServer(answer=answer) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        calls = asyncio.run(prepare())
    return [variant.text for variant in dealer.deal(CASE, 0).variants], calls


@pytest.mark.parametrize(
    ("written", "verdict", "kept", "calls"),
    [
        (GOOD, "Verdict: same", [GOOD], 2),
        (GOOD, "They look the same. Verdict: different", [], 2),
        (GOOD, "I wonder", [], 2),
        (GOOD.replace("20", "200"), "Verdict: same", [], 1),
        (GOOD.replace("did not", "did"), "Verdict: same", [], 1),
        (CASE.input, "Verdict: same", [], 1),
    ],
)
def test_a_paraphrase_must_pass_the_rules_and_the_model(monkeypatch, written, verdict, kept, calls):
    def answer(body):
        return verdict if "<second>" in body["messages"][-1]["content"] else written

    assert paraphrases(monkeypatch, answer) == (kept, calls)


def test_a_failing_model_ends_the_run(monkeypatch):
    with pytest.raises(UnavailableError, match="paraphrase model failed 1 of 1"):
        paraphrases(monkeypatch, lambda body: Fault(500))
