import random
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphtrace_evals import evaluate
from morphtrace_evals.stats.classes import classification
from morphtrace_evals.stats.kappa import weighted_kappa
from morphtrace_evals.stats.proportions import mcnemar, wilson


def test_the_worked_examples():
    assert wilson(45, 50) == pytest.approx((0.786398, 0.956524), abs=5e-7)
    assert wilson(0, 0) == (0, 1)
    assert mcnemar(10, 2) == mcnemar(2, 10) == 0.03857421875
    assert mcnemar(0, 0) == 1
    table = [[10, 2, 0], [3, 12, 3], [1, 2, 17]]
    pairs = [(i, j) for i, row in enumerate(table) for j, n in enumerate(row) for _ in range(n)]
    assert weighted_kappa(pairs) == pytest.approx(0.781523, abs=5e-7)
    assert weighted_kappa([(2, 2)] * 5) is None
    assert weighted_kappa([]) is None


@given(st.integers(0, 3000), st.integers(1, 3000))
def test_wilson_and_mcnemar_equal_scipy(some, others):
    from scipy.stats import binomtest

    oracle = binomtest(some, some + others)
    assert wilson(some, some + others) == pytest.approx(oracle.proportion_ci(method="wilson"))
    assert mcnemar(some, others) == pytest.approx(oracle.pvalue, rel=1e-6)


def test_kappa_equals_scikit_learn_on_the_full_scale():
    from sklearn.metrics import cohen_kappa_score

    rng = random.Random(0)
    for scale in [(0, 1, 2), (0, 2), (1, 2)] * 5:
        pairs = [(rng.choice(scale), rng.choice(scale)) for _ in range(20)]
        oracle = cohen_kappa_score(*zip(*pairs, strict=True), labels=[0, 1, 2], weights="quadratic")
        assert weighted_kappa(pairs) == pytest.approx(oracle)


def test_class_scores_equal_scikit_learn():
    from sklearn.metrics import precision_recall_fscore_support as oracle

    rng = random.Random(0)
    for size in range(1, 120, 4):
        wanted, answers = rng.choices("abcd", k=size), rng.choices("bcdef", k=size)
        ours = classification(zip(wanted, answers, strict=True))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            macro = oracle(wanted, answers, average="macro", zero_division=0)[:3]
            each = oracle(wanted, answers, labels=[c.label for c in ours.classes], zero_division=0)
        assert (ours.macro_precision, ours.macro_recall, ours.macro_f1) == pytest.approx(macro)
        assert [c.f1 for c in ours.classes] == pytest.approx(each[2])
        assert [c.cases for c in ours.classes] == list(each[3])


@pytest.mark.parametrize("as_json", [False, True])
def test_a_runs_f1_equals_scikit_learn_with_errors_as_misses(as_json):
    from sklearn.metrics import f1_score

    rng = random.Random(1)
    labels = ["refund", "card_arrival", "退款", "other"]
    wanted = rng.choices(labels, k=200)
    answers = [x if rng.random() < 0.6 else rng.choice([*labels, "new", "!"]) for x in wanted]

    def shaped(label):
        return {"intent": label} if as_json else label

    def target(text):
        if answers[int(text)] == "!":
            raise RuntimeError("down")
        return shaped(answers[int(text)].upper())

    cases = [{"input": str(n), "expected": shaped(label)} for n, label in enumerate(wanted)]
    result = evaluate(cases, target)
    oracle = f1_score(wanted, answers, labels=[*labels, "new"], average="macro")
    assert result.metrics["macro_f1"] == pytest.approx(oracle)
    assert result.metrics["accuracy"] == sum(map(str.__eq__, wanted, answers)) / 200
