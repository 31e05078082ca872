from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphtrace_evals.text.language import language_of
from morphtrace_evals.text.negation import negations_in
from morphtrace_evals.text.numbers import numbers_in
from morphtrace_evals.text.protected import protected_spans
from morphtrace_evals.text.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["退货免费。", "运费谁出？"],
        ["Returns are free. ", "Who pays"],
        ["Dr. J. Li paid 3.50 at example.com, e.g. by card. ", "Why?\n", "Help"],
    ],
)
def test_p39_sentences(sentences):
    assert split_sentences("".join(sentences)) == sentences


@given(st.text('ab. ?!。？\n”"A3'))
def test_p39_sentences_join_to_the_input(text):
    assert "".join(split_sentences(text)) == text


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("refund status", "en"),
        ("I met Juan de la Cruz at the café", "en"),
        ("I want to 退货 this order", "en"),
        ("iPhone 15 Pro Max 多少钱", "zh"),
        ("我的訂單在哪裡", "zh"),
        ("¿Dónde está mi pedido?", "other"),
        ("Ich habe meine Karte verloren", "other"),
        ("Je veux annuler ma commande", "other"),
        ("注文をキャンセルしたい", "other"),
        ("Где мой заказ?", "other"),
        ("12345", "other"),
    ],
)
def test_language(text, language):
    assert language_of(text) == language


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("refunded in 15 days, $1,200.50", ["15", "1200.5"]),
        ("two hundred and five, twenty-one", ["205", "21"]),
        ("两百零五、三十五天、1.5万", ["205", "35", "15000"]),
        ("no one came, 请看一下", []),
    ],
)
def test_numbers(text, numbers):
    assert numbers_in(text) == [Decimal(number) for number in numbers]


@pytest.mark.parametrize(
    ("text", "count"),
    [("It wasn't refunded", 1), ("a note, another", 0), ("还没退款", 1), ("非常好，能不能退", 0)],
)
def test_negations(text, count):
    assert len(negations_in(text)) == count


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("I can't pay $1,200.50 by next week.", ["can't", "$1,200.50", "next week"]),
        (
            "See https://a.example/x?y=1, or mail me@a.example",
            ["https://a.example/x?y=1", "me@a.example"],
        ),
        ("It's the 'blue sky' plan, isn't it", ["'blue sky'", "isn't"]),
        ('send {"a": {"note": "some text"}} please', ['{"a": {"note": "some text"}}']),
        ("run `make all` with --force on user_name", ["`make all`", "--force", "user_name"]),
        ("I am [EMAIL_kcbhfa] or {{ your name }}", ["[EMAIL_kcbhfa]", "{{ your name }}"]),
        ("明天把五百元转给《读者》，不要拖", ["明天", "五百元", "《读者》", "不要"]),
    ],
)
def test_protected_parts(text, parts):
    assert [text[start:end] for start, end in protected_spans(text)] == parts
