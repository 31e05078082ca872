"""Each move of `reorder` and `voice`, and each reason that they have to abstain."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from morphtrace_evals.metamorphic.operators.english.clauses import clause_of
from morphtrace_evals.metamorphic.operators.english.phrase import phrase_of, spelled
from tests.evaluators.operators.test_dealer import deal
from tests.evaluators.operators.test_rules import every_variant


def rewordings(text):
    return every_variant("reorder", text, 12) | every_variant("voice", text, 12)


def pairs(table):
    return [tuple(row.split(" → ")) for row in table.strip().replace("\n    ", " ").splitlines()]


@pytest.mark.parametrize(
    ("sentence", "subject"),
    pairs("""
the old kettle leaks a lot → the old kettle
any paper receipt can be scanned → any paper receipt
the parcel sent by Ann was late → the parcel sent by Ann
stamps and labels are extra → stamps and labels
the shop, which opened in May, sells maps → the shop, which opened in May,
in 1990 the shop opened → the shop
if it rains, the tea garden closes its gate → the tea garden
tea growers' income fell → tea growers' income
"""),
)
def test_finds_the_subject(sentence, subject):
    assert str(clause_of(phrase_of(sentence)).subject) == subject


@pytest.mark.parametrize(
    ("text", "variant"),
    pairs("""
What should I do if my parcel is missing? → If my parcel is missing, what should I do?
Because tea was scarce, shop prices rose. → Shop prices rose, because tea was scarce.
The shop closed mainly because the rent was high. → Mainly because the rent was high, the shop
    closed.
It is known that if the seal cracks, the pump fails. → It is known that the pump fails if the
    seal cracks.
I get an error when the app crashes. → When the app crashes, I get an error.
Although damaged in transit, the lamp still works. → The lamp, although damaged in transit, still
    works.
The plan promised great speed, but delivered delays. → Despite promising great speed, the plan
    delivered delays.
Some boxes did reach the depot, but were not opened. → Although some boxes did reach the depot, they
    were not opened.
The firm opened in 1990, and has grown steadily. → Having opened in 1990, the firm has grown
    steadily.
Ann moved to Leeds and later opened a shop. → After moving to Leeds, Ann later opened a shop.
While the service has improved, it lags behind. → The service lags behind, although it has improved.
In 1990, when the mill closed, we left town. → When the mill closed in 1990, we left town.
The mill, which was built in Leeds, made rope. → Built in Leeds, the mill made rope.
The shop has been shut for two years. → For two years, the shop has been shut.
My plan was renewed automatically. → My plan was automatically renewed.
The shop opened when the road was done.[note] → When the road was done, the shop opened.[note]
The storm disrupted the ferry service. → The ferry service was disrupted by the storm.
The bank may reject the form. → The form may be rejected by the bank.
It rained; Ann read while Tom slept. → It rained; while Tom slept, Ann read.
1.包装上印有摄像头，但是没有摄像头。 → 1.虽然包装上印有摄像头，但没有摄像头。
房间很小，隔音也不好。 → 隔音不好，房间也很小。
喜欢书里的插图，喜欢书里的小故事。 → 喜欢书里的小故事，喜欢书里的插图。
它在苏州设有仓库，在南京设有门店。 → 它在南京设有门店，在苏州设有仓库。
商店降低了所有商品的价格，以吸引更多顾客。 → 为了吸引更多顾客，商店降低了所有商品的价格。
岛上有一条铁路，从港口通往矿山。 → 岛上有一条从港口通往矿山的铁路。
这部戏由安娜·格林编剧，由马克·布朗执导。 → 这部戏由马克·布朗执导，由安娜·格林编剧。
由于仓库已经关闭，这批货不能发出。 → 仓库已经关闭，因此这批货不能发出。
运费将会上调，从 3 月开始。 → 从 3 月开始，运费将会上调。
"""),
)
def test_makes(text, variant):
    assert variant in rewordings(text)


@pytest.mark.parametrize(
    "text",
    [
        # The clause is an object, or belongs to a preposition.
        "May I choose when it is delivered?",
        "set an alarm for when the bread is ready",
        "The pump only starts if the lid is shut.",
        # A pronoun would find another noun.
        "The guards warned the visitors if they stood too close.",
        "It could not open the file because the server was down.",
        "Ann would be Tom's only guest, though he did invite several friends.",
        "It closed in 1990, when the mine failed.",
        "They are cheap, but the cables are too short.",
        "Some of the keys are black while others are white.",
        "While the bank needs the form to be signed, the shop does not.",
        "If one end is hot, the other end is cold.",
        "Send it by post, or by hand if it is urgent.",
        "Mia hid the cake but Tom escaped while she was asleep.",
        "The port was very busy prior to independence in 1975.",
        "The old app was retired and the new one is called",
        "We tested the pump by seeing if the tank was filled.",
        "They were in talks but not formally engaged.",
        "In French, the word is rare, but similar tools existed in Spain.",
        "After Ann designed the pump and proved that it works, Tom sold it.",
        "I have one other card. Can you take that?",
        # The halves are not what they seem.
        "I went to the depot, but seems the van has left.",
        "The rule banned pets, required deposits, and limited guests.",
        "This means both the buyer and the seller have to sign.",
        "The frame is a light, but fixed, row of bars.",
        "The set grew from a box but turned into how many crates",
        # What stands before the verb is no subject.
        "没想到是二手商品，很失望。",
        "经理安排本周的工作重点时，明确提出继续把安全放在首位。",
        "这家店从面积和人数上说，是本市的大店之一。",
        "出门的时候，酒店的门卫会帮忙叫车。",
        "经理负责制定全年的培训方案，并组织实施。",
        "顾客走到门口，又忍不住回头张望。",
        "包装也不错，可以避免运输中的磕碰。",
        "我以前收到过坏的充电器，但愿这次不是。",
        "前台的态度是很好，只是效率有待改善。",
        "我是八点的火车，等到七点才拿到发票。",
        "我在修电脑时，差点摔破杯子。",
        "这本书写得太夸张了，内容实在不怎么样！",
        "朋友告诉我，是本地最好的饭店。",
        "既然收了押金，凭什么再收一次？",
        "作为连锁酒店，我觉得这家比别家好。",
        "虽是旧书，但是保存得很好。",
    ],
)
def test_abstains(text):
    assert rewordings(text) == set()


@pytest.mark.parametrize(
    ("text", "variant"),
    pairs("""
The cause is not known, but it is thought that the seal failed. → It is thought that the seal
    failed, although the cause is not known.
Although the robot did the sums, it was useful to have a clerk there. → The robot did the sums, but
    it was useful to have a clerk there.
Leeds has a 50% chance of rain, while York has a 20% chance. → While Leeds has a 50% chance of rain,
    York has a 20% chance.
这家旅馆位于市中心，但不建议大家入住。 → 虽然这家旅馆位于市中心，但不建议大家入住。
"""),
)
def test_makes_only_the_move_that_keeps_each_reference(text, variant):
    assert rewordings(text) == {variant}


ENGLISH = """
    , , the a my it they he that which is was has been not and but so if when because although
    by of in to May 1990 Ann shop cards opened sold paying leaks late only later 's (old) "x" -"""
CHINESE = """
    ， ， 他 它 的 是 了 在 于 由 被 把 并 但 因为 如果 以 后 时
    1990年 商店 安娜 位于 成立 购买 很 好"""


def sentences(words, gap):
    return st.lists(st.sampled_from(words.split()), min_size=1, max_size=12).map(gap.join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(sentences(ENGLISH, " ") | sentences(CHINESE, ""))
def test_any_string_of_words_is_reworded_or_left_alone(text):
    for variant in deal(text, operators=["reorder", "voice"]).variants:
        assert variant.text != text
        assert all(variant.text.count(kept) == text.count(kept) for kept in ("1990", '"x"', "安娜"))


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_categories=["Lu", "Lt"]), min_size=1))
def test_a_tagged_sentence_keeps_its_text(text):
    sentence = f"so {text} it"
    phrase = phrase_of(sentence)
    assert len(phrase.words) == len(phrase.tags)
    assert spelled([phrase]) == sentence


def test_the_spacing_round_an_edit_is_kept():
    sentence = "well ,  it's late—very late (again), and the  shop 's shut"
    phrase = phrase_of(sentence)
    for at in range(len(phrase)):
        assert spelled([phrase[:at], phrase[at:]]) == sentence
