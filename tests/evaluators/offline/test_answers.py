import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphtrace_evals import evaluate
from morphtrace_evals.offline.citations import citations, mentions
from morphtrace_evals.offline.refusals import is_refusal


@pytest.mark.parametrize(
    ("answer", "cited"),
    [
        ("Free [C1].", ["a"]),
        ("免费【C2】，［Ｃ１］", ["b", "a"]),
        ("[c1][C2]", ["a", "b"]),
        ("[C1, C2] 【C1、C2】 [C1，C3]", ["a", "b", "a", "b", "a", None]),
        ("[C1-C3]", ["a", "b", None]),
        ("[C0] [b]", [None, "b"]),
        ("See [the page](x), C1, items[1] or [Cat]", []),
    ],
)
def test_citation_marks(answer, cited):
    assert [each.chunk_id for each in citations(answer, ["a", "b"])] == cited


def test_chunks_that_are_called_c7_are_cited_by_name_and_not_by_place():
    assert [each.chunk_id for each in citations("[C7] [C1]", ["C7", "C9"])] == ["C7", None]


@pytest.mark.parametrize(
    ("text", "phrase", "found"),
    [
        ("7天内退货", "7 天", True),
        ("在 ７　天内", "7天", True),
        ("17天内", "7 天", False),
        ("17天或7天", "7天", True),
        ("1.7天", "7天", False),
        ("十七天", "七天", False),
        ("3–5 Business Days", "3-5 business days", True),
        ("3～5天", "3-5天", True),
        ("3 - 5天", "3—5天", True),
        ("costs 500", "50", False),
        ("costs 50.5", "50", False),
        ("costs 50.", "50", True),
        ("step 1 7 days", "17 days", False),
        ("in 2024 7 days", "7 days", True),
        ("运费10，7天内", "7天", True),
        ("1,500 yuan", "500 yuan", False),
        ("costs 1,500", "costs 1", False),
        ("Refunds are free", "refund", True),
        ("a category", "cat", False),
        ("the reseller", "seller", False),
        ("由seller承担", "seller", True),
        ("**7** days", "7 days", True),
    ],
)
def test_must_cite_is_blind_to_spacing_width_and_dashes_but_not_to_digits(text, phrase, found):
    assert mentions(text, phrase) is found


@given(st.text("ab7天 -.", min_size=1).filter(str.strip), st.text())
def test_a_phrase_is_found_where_it_stands_alone(phrase, around):
    assert mentions(f"{around}；{phrase}；{around}", phrase)
    assert isinstance(citations(around, [phrase]), list)


REFUSALS = [
    "I don’t know.",
    "Sorry, I could not find that in the documents.",
    "I'm sorry. The provided context does not contain the answer.",
    "There is not enough information to answer.",
    "I am unable to answer this question.",
    "I don't have any information about that.",
    "That is not mentioned in the passage.",
    "No relevant documents were found.",
    "抱歉，我不知道。",
    "根据提供的资料，无法回答这个问题。",
    "资料中没有提到运费。",
    "未找到相关信息，请联系客服。",
    "知识库中暂无相关内容。",
    "我无法根据提供的上下文回答该问题。",
    "对不起，知识库里没有这个问题的答案。",
    "Based on the context, it is not possible to determine this.",
]
ANSWERS = [
    "We cannot refund opened items [C1].",
    "No, returns are not free.",
    "Returns take 7 days [C1]. I don't know about other countries.",
    "The text does not say who pays, but returns take 7 days [C1].",
    "If you don't know your order number, call us.",
    "No data is shared with others.",
    "拆封的商品无法退货【C1】。",
    "如果您不知道订单号，请联系客服。",
    "没有发票不能报销。",
]


@pytest.mark.parametrize("text", REFUSALS + ANSWERS)
def test_refusals_are_told_from_answers_that_say_no(text):
    assert is_refusal(text, cites="C1" in text) is (text in REFUSALS)


def test_an_apps_own_refusal():
    assert not is_refusal("已转人工")
    assert is_refusal("已 转人工。", ["转人工"])


def test_the_answer_metrics_and_their_denominators():
    chunk = [{"id": "s", "text": "7天内退货，运费由卖家承担"}]
    script = {
        "good": ("7 天内可退【C1】", chunk),
        "seventeen": ("17天内可退[C1]", chunk),
        "unmarked": ("7天", chunk),
        "invented": ("7天 [C4]", chunk),
        "shy": ("我不知道是不是7天", chunk),
        "declines": ("抱歉，无法回答。", []),
        "guesses": ("明天下雨", []),
    }

    def target(text):
        answer, chunks = script[text]
        return {"answer": answer, "chunks": chunks}

    cases = [{"input": text, "must_cite": ["7天"]} for text in [*list(script)[:5], "raises"]]
    cases += [{"input": text, "answerable": False} for text in ("declines", "guesses")]
    result = evaluate(cases, target)
    rates = {name: (result.metrics[name] * n, n) for name, n in result.counts.items()}
    assert rates["citation_coverage"] == (3, 6)
    assert rates["citation_validity"] == (2, 4)
    assert rates["must_cite_hit"] == (3, 6)
    assert rates["no_context_refusal"] == (1, 2)
    assert rates["wrong_refusal"] == (2, 6)
    assert [item.failure for item in result.items] == [
        *(None, "missed_phrase", "no_citation", "false_citation", "wrong_refusal", "other"),
        *(None, "no_refusal"),
    ]
    assert evaluate(cases, target, citations=False).items[2].passed


def test_a_short_expected_answer_is_looked_for_in_the_sentence():
    answers = ["It was the Broncos [C1], as others did not win.", "Not the Broncos [C1].", "Jets"]
    cases = [
        {"input": text, "expected": ["Broncos", "Denver"], "must_cite": "C"} for text in answers
    ]
    assert [item.scores["accuracy"] for item in evaluate(cases, str).items] == [1, 0, 0]


def test_an_empty_expected_answer_is_none():
    cases = [{"input": "No answer.", "expected": blank, "answerable": False} for blank in ("", [])]
    assert evaluate(cases, str).metrics["pass_rate"] == 1


def test_must_cite_may_name_a_chunk():
    cases = [{"input": "So [C2].", "must_cite": [id]} for id in "ab"]
    result = evaluate(cases, lambda text: {"answer": text, "chunks": ["a", "b"]})
    assert [item.passed for item in result.items] == [False, True]


@pytest.mark.parametrize(("label", "score"), [("TRANSFER", 1), ("TRANSFER or BALANCE", 0)])
def test_a_label_beside_rag_cases_is_held_to_a_labels_rule_and_cites_nothing(label, score):
    cases = [
        {"id": "t1", "prompt": "请把 500 元转到尾号 0202 的卡", "expected": "TRANSFER"},
        {"id": "e1", "text": "My charger stopped working", "expected": {"intent": "complaint"}},
        {"id": "r1", "question": "运费谁出？", "must_cite": ["卖家"], "answerable": True},
    ]
    replies = {"请": label, "M": '{"intent": "complaint"}', "运": "卖家出 [C1]"}
    result = evaluate(cases, lambda text: replies[text[0]])
    assert (result.items[0].passed, result.metrics["macro_f1"]) == (bool(score), score)
    assert (result.metrics["citation_coverage"], result.counts["wrong_refusal"]) == (1, 1)


def test_a_short_answer_beside_rag_cases_is_still_looked_for_in_the_sentence():
    cases = [
        {"input": "It was the Broncos [C1].", "expected": "Broncos"},
        {"input": "I don't know.", "answerable": False},
    ]
    assert evaluate(cases, str).metrics["pass_rate"] == 1
