import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from morphtrace.errors import MorphtraceError
from morphtrace.records import Chunk
from morphtrace_evals.cases.model import Case, Variant
from morphtrace_evals.metamorphic.operators import operator
from morphtrace_evals.metamorphic.operators.registry import BUILT_IN
from morphtrace_evals.metamorphic.operators.remarks import LEAD_INS, PASSAGES, REMARKS
from morphtrace_evals.metamorphic.operators.shrink import smaller_variants
from morphtrace_evals.metamorphic.variants import Deal, Dealer, VariantSettings
from morphtrace_evals.text.protected import protected_spans

LONG = "If the parcel is late, can you tell me how I should contact the seller about a refund?"
CHUNKS = tuple(Chunk(name, text=f"The {name} policy is simple.") for name in ("a", "b", "c", "d"))
RAG = Case("r", "Who pays for returns?", request={"messages": []}, chunks=CHUNKS)
PROTECTED = [
    *("$1,200.50", "500 dollars", "twenty", "2026-03-01", "Monday", "A-1042b", "never", "didn't"),
    *("https://shop.example/help?topic=refund", "lin.wei@example.com", "`please help there`"),
    *('"I want to leave, because it is late"', "{customer name}", "[EMAIL_kcbhfa]", "order_status"),
    *(
        "五百元",
        "没有",
        "“请删除订单，谢谢”",
        "《如何申请退款》",
        "3月5日",
        "Acme Wallet",
        "钻石会员",
    ),
]
FRAMES = [
    "If my order shows {}, can you tell me where {} is?",
    "The bank declined {} because I want to send {} there.",
    "I sent {}. {} What can I do?",
    "请删除我的{}，因为我已经申请了{}。",
    "我的{}被银行冻结了，如何查询{}？",
    "{} {}",
]


def deal(text, repeat=0, seed=0, own=(), **chosen):
    return Dealer(VariantSettings(**chosen), seed, own).deal(Case("c", text), repeat)


@settings(max_examples=300)
@given(
    st.sampled_from(FRAMES),
    st.sampled_from(PROTECTED),
    st.sampled_from(PROTECTED),
    st.integers(0, 99),
)
def test_no_operator_damages_protected_text(frame, first, second, seed):
    text = frame.format(first, second)
    for name in BUILT_IN:
        for variant in deal(
            text, seed=seed, operators=[name], protect=["acme wallet", "钻石会员"]
        ).variants:
            assert variant.text != text
            assert variant.text.count(first) == text.count(first)
            assert variant.text.count(second) == text.count(second)


WORDS = """if when while and but so , . ? I he it the my was were by is in 1990 because had born Ann
declined card please not 's ( ) "
我 他 的 把 被 了 ， 。 因为 但 在 后 是 由 以 出生 删除 订单 İ ß"""


@settings(max_examples=400)
@given(
    st.text(max_size=30)
    | st.builds(
        str.join,
        st.sampled_from(["", " ", "  "]),
        st.lists(st.sampled_from(WORDS.split()), max_size=14),
    )
)
def test_any_text_gets_distinct_variants_or_none(text):
    dealt = deal(text, count=9)
    texts = [variant.text for variant in dealt.variants]
    assert len({text, *texts}) == len(texts) + 1
    assert bool(texts) == bool(deal(text, repeat=1, count=9).variants)


@pytest.mark.parametrize("text", ["", " ", "a", "？", "42"])
def test_p35_where_nothing_can_change_there_is_no_variant(text):
    dealt = deal(text)
    assert dealt.variants == ()
    assert dealt.abstained_tiers == ("character", "syntactic", "distractor")


def test_p35_equal_words_are_not_swapped():
    assert deal("go go", operators=["reorder", "voice"]).variants == ()


def test_p36_an_operator_gives_nothing_where_it_does_not_apply():
    texts = ["The bank declined my card."] * 3 + ["Where is the parcel?"] * 7
    deals = [deal(text, operators=["voice"], count=1) for text in texts]
    assert [len(dealt.variants) for dealt in deals] == [1] * 3 + [0] * 7
    assert deals[-1] == Deal((), 0, ("voice",), ("syntactic",))


def test_p37_the_global_random_state_is_untouched():
    state = random.getstate()
    assert deal(LONG).variants
    assert random.getstate() == state


@pytest.mark.parametrize("text", [LONG, "如果快递还在路上，我应该如何联系卖家申请退款？"])
def test_p38_five_variants_are_five_new_texts(text):
    for seed in range(20):
        variants = deal(text, seed=seed, count=5).variants
        assert len({text, *(variant.text for variant in variants)}) == 6
        assert [variant.tier[0] for variant in variants] == list("csdcs")


def test_a_slot_with_nothing_new_is_a_no_op():
    dealt = deal("The bank declined my card.", operators=["voice"])
    assert (len(dealt.variants), dealt.no_ops, dealt.abstained_tiers) == (1, 2, ())


def test_an_empty_tier_gives_its_slot_to_no_other():
    dealt = deal("Wo ist mein Paket?")
    assert [variant.tier for variant in dealt.variants] == ["character"]
    assert set(Dealer(VariantSettings(), 0).unsupported("other")) == set(BUILT_IN) - {
        "punctuation",
        "whitespace",
        "case",
    }


def test_variants_depend_on_seed_case_and_repeat_alone():
    dealer = Dealer(VariantSettings(), 0)
    dealer.deal(Case("earlier", "Another request entirely"), 0)
    assert dealer.deal(Case("c", LONG), 0) == deal(LONG)
    assert len({deal(LONG), deal(LONG, repeat=1), deal(LONG, seed=1)}) == 3


@pytest.mark.parametrize("text", [LONG, "我的快递丢了，如何申请退款？"])
def test_strong_operators_fill_two_thirds_of_their_slots(text):
    counts = Counter(v.operator for repeat in range(300) for v in deal(text, repeat).variants)
    assert 200 <= counts["typo"] + counts["homophone"] < 300
    assert 200 <= counts["reorder"] + counts["voice"] < 300


def test_saved_variants_are_dealt_as_they_are():
    saved = Variant("typo", "character", "helo")
    case = Case("c", "hello", variants=(saved, saved))
    assert Dealer(VariantSettings(), 0).deal(case, 3) == Deal((saved,), no_ops=1)


def test_added_sentences_hold_no_number_negation_or_question():
    for sentences in (*REMARKS.values(), *PASSAGES.values(), *LEAD_INS.values()):
        for sentence in sentences:
            assert not protected_spans(sentence), sentence
            assert not set(sentence) & set("?？")


def context_variants(name, case=RAG):
    dealer = Dealer(VariantSettings(operators=[name], count=1), 0)
    return [variant for repeat in range(20) for variant in dealer.deal(case, repeat).variants]


def test_chunk_order_moves_the_same_passages():
    for variant in context_variants("chunk_order"):
        assert variant.text == RAG.input
        assert variant.chunks != CHUNKS
        assert set(variant.chunks) == set(CHUNKS)
    assert context_variants("chunk_order", Case("r", "Who?", request={}, chunks=CHUNKS[:1])) == []
    assert context_variants("chunk_order", Case("r", "Who pays?")) == []


def test_chunk_distractor_only_adds_and_shrinks_to_one_sentence():
    for variant in context_variants("chunk_distractor"):
        assert sum(new != old for new, old in zip(variant.chunks, CHUNKS, strict=True)) == 1
        (smaller,) = smaller_variants(RAG, variant)
        for old, short, long in zip(CHUNKS, smaller.chunks, variant.chunks, strict=True):
            assert long.text.startswith(short.text)
            assert short.text.startswith(old.text)
        assert smaller.chunks not in (CHUNKS, variant.chunks)


def test_a_shuffle_shrinks_to_single_swaps():
    shuffled = Variant("chunk_order", "distractor", RAG.input, CHUNKS[::-1])
    orders = [
        "".join(chunk.id for chunk in each.chunks) for each in smaller_variants(RAG, shuffled)
    ]
    assert orders == ["dbca", "acbd"]


def test_slips_shrink_to_whole_words():
    case = Case("c", "there is money in the account")
    variant = Variant("homophone", "character", "their is munny in the account")
    assert [each.text for each in smaller_variants(case, variant)] == [
        "their is money in the account",
        "there is munny in the account",
    ]
    assert smaller_variants(case, smaller_variants(case, variant)[0]) == []


def test_a_distractor_shrinks_to_its_remark_and_a_reordering_stays_whole():
    case = Case("c", "Where is it?")
    aside = Variant(
        "distractor", "distractor", "Where is it? By the way, my uncle collects seashells."
    )
    assert [each.text for each in smaller_variants(case, aside)] == [
        "Where is it? My uncle collects seashells."
    ]
    assert smaller_variants(case, Variant("reorder", "syntactic", "It is where?")) == []


def test_a_users_operator_is_held_to_the_protected_text():
    @operator("character")
    def zeros(text, rng):
        return text.replace("o", "0") if "5" not in text else text.replace("5", "6")

    @operator("syntactic", languages=["en"])
    def polite(text, rng):
        return f"{text} Thanks."

    dealt = deal("Send 5 please.", operators=["voice"], own=[zeros, polite], count=2)
    assert dealt.variants == (Variant("polite", "syntactic", "Send 5 please. Thanks."),)
    assert "zeros" in dealt.abstained


@pytest.mark.parametrize(
    ("edit", "cause"),
    [(lambda text, rng: 1 / 0, "failed: ZeroDivisionError"), (lambda text, rng: 7, "returned int")],
)
def test_a_broken_operator_is_named(edit, cause):
    with pytest.raises(MorphtraceError, match=f'"<lambda>" {cause}'):
        deal("hello there", operators=["voice"], own=[operator("character")(edit)])
