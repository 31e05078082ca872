"""How far ahead of the calls a plan deals."""

import time

from morphtrace_evals.cases.model import Case
from morphtrace_evals.metamorphic.operators.protocol import operator
from morphtrace_evals.metamorphic.plan import Plan, PlannedCase
from morphtrace_evals.metamorphic.variants import Dealer, VariantSettings


def plan_of(edit, cases):
    settings = VariantSettings(operators=["distractor"], count=2)
    dealer = Dealer(settings, 0, [operator("character")(edit)])
    planned = [
        PlannedCase(Case(str(number), f"Where is parcel {number}?"), "en", (), dealer, range(3))
        for number in range(cases)
    ]
    return Plan(planned, skipped=0, repeats=3)


def test_every_repeat_comes_once_and_in_order():
    def shout(text, rng):
        return text.upper()

    found = [(repeat.case.id, repeat.number) for repeat in plan_of(shout, 50).each_repeat()]
    assert found == [(str(case), number) for case in range(50) for number in range(3)]


def test_a_slow_operator_holds_calls_up_for_only_one_case():
    edited = set()

    def slow(text, rng):
        edited.add(str(text))
        time.sleep(0.005)
        return text.upper()

    next(plan_of(slow, 50).each_repeat())
    assert edited == {"Where is parcel 0?"}
