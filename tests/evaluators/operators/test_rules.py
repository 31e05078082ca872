"""What each operator makes of a sentence, and where it has to abstain."""

import gzip
import re
from importlib.util import find_spec
from pathlib import Path
from random import Random

import pytest
from pypinyin import lazy_pinyin

from morphtrace_evals.metamorphic.operators import Text
from morphtrace_evals.metamorphic.operators.chinese.dictionaries import TOTAL_COUNT, uses_of
from morphtrace_evals.metamorphic.operators.english.dictionary import lemmas_of, verb_of
from morphtrace_evals.metamorphic.operators.registry import BUILT_IN


def every_variant(name, text, draws=60):
    return {BUILT_IN[name].edit(Text(text), Random(seed)) for seed in range(draws)} - {None}


@pytest.mark.parametrize(
    ("name", "text", "variant"),
    [
        ("reorder", "If it is late, can I cancel?", "Can I cancel if it is late?"),
        ("reorder", "My card failed when I paid.", "When I paid, my card failed."),
        ("reorder", "My PIN is blocked. What can I do?", "What can I do? My PIN is blocked."),
        ("reorder", "When Ann left, she cried.", "Ann cried when she left."),
        ("reorder", "I paid, but the order is open.", "The order is open, even though I paid."),
        ("reorder", "She was born in Rome and studied law.", "Born in Rome, she studied law."),
        ("reorder", "The shop opened in Leeds in 1990.", "In 1990, the shop opened in Leeds."),
        ("reorder", "I sent a parcel, but it is lost.", "Although I sent a parcel, it is lost."),
        ("reorder", "Although the fee rose, this is fine.", "The fee rose, but this is fine."),
        (
            "reorder",
            "The shop sent a lamp, so it is here.",
            "Because the shop sent a lamp, it is here.",
        ),
        (
            "reorder",
            "Ann plays chess, while Bob plays golf.",
            "Bob plays golf, while Ann plays chess.",
        ),
        ("reorder", "The bank later raised its fees.", "Later, the bank raised its fees."),
        ("reorder", "Currently, the shop is closed.", "The shop is currently closed."),
        ("reorder", "In 1990 the shop opened.", "The shop opened in 1990."),
        ("reorder", "The owner was Ann Lee.", "Ann Lee was the owner."),
        ("reorder", "Ann, born in Rome, studied law.", "Born in Rome, Ann studied law."),
        (
            "reorder",
            "I hear it was built in 1990 by Ann.",
            "I hear it was built by Ann in 1990.",
        ),
        (
            "reorder",
            "We left in 1990, when the mine failed.",
            "In 1990, when the mine failed, we left.",
        ),
        (
            "reorder",
            "Ann was born in Rome, studied law and died.",
            "Born in Rome, Ann studied law and died.",
        ),
        ("reorder", "这家店成立于 1990 年。", "这家店于 1990 年成立。"),
        ("reorder", "玛丽·格林利于 1990 年加入公司。", "1990 年，玛丽·格林利加入公司。"),
        ("reorder", "他后来搬到了苏州。", "后来他搬到了苏州。"),
        ("reorder", "他的妻子是安娜·格林。", "安娜·格林是他的妻子。"),
        ("reorder", "他有一个儿子，叫小明。", "他有一个叫小明的儿子。"),
        ("reorder", "我买了一台电脑，但它还没到。", "虽然我买了一台电脑，但它还没到。"),
        ("reorder", "他离开了公司，因为这份工作太累。", "他之所以离开了公司，是因为这份工作太累。"),
        ("reorder", "Although the fee rose, it is low.", "The fee is low, although it rose."),
        (
            "reorder",
            "The shop closed because of the flood.",
            "Because of the flood, the shop closed.",
        ),
        (
            "reorder",
            "By contrast, the annex needs a roof.",
            "The annex, by contrast, needs a roof.",
        ),
        (
            "reorder",
            "The firm sold old maps, and printed small books.",
            "In addition to selling old maps, the firm printed small books.",
        ),
        (
            "reorder",
            "It was drawn in 1990 and printed by Ann.",
            "Drawn in 1990, it was printed by Ann.",
        ),
        ("reorder", "It rains; the shop later closed.", "It rains; later, the shop closed."),
        (
            "reorder",
            "Old kettles use some oil, but the new model resists the damp.",
            "The new model resists the damp, although old kettles use some oil.",
        ),
        ("reorder", "这座桥位于城东，连接两条公路。", "这座桥连接两条公路，位于城东。"),
        ("reorder", "该店的仓库设在苏州，门店设在上海。", "该店的门店设在上海，仓库设在苏州。"),
        ("reorder", "这条路往南通往海边，往北连接机场。", "这条路往北连接机场，往南通往海边。"),
        ("reorder", "这笔钱不是折扣，而是退款。", "这笔钱是退款，而不是折扣。"),
        ("reorder", "然而，书店在装修期间提供免费配送。", "然而，在装修期间，书店提供免费配送。"),
        ("reorder", "他负责整理旧书，并为其编写目录。", "除了负责整理旧书，他还为其编写目录。"),
        ("reorder", "她后悔了；他后来搬到了苏州。", "她后悔了；后来他搬到了苏州。"),
        (
            "voice",
            "The mural was unveiled by the mayor in 1990.",
            "The mayor unveiled the mural in 1990.",
        ),
        (
            "voice",
            "When I paid, the bank declined my card.",
            "When I paid, my card was declined by the bank.",
        ),
        ("voice", "这种银行卡通常被称为副卡。", "人们通常把这种银行卡称为副卡。"),
        ("reorder", "Hi, I paid, but it failed.", "Hi, although I paid, it failed."),
        ("voice", "The bank declined my payment.", "My payment was declined by the bank."),
        ("voice", "The fees were added by the seller.", "The seller added the fees."),
        ("voice", "How do I freeze my card?", "How can my card be frozen?"),
        ("synonym", "It usually works.", "It normally works."),
        ("colloquial", "I want to leave.", "I wanna leave."),
        ("homophone", "Is there a fee", "Is their a fee"),
        ("punctuation", "你好，运费谁出？", "你好,运费谁出?"),
        ("case", "Where is my parcel?", "where is my parcel?"),
        ("case", "我的 wifi 坏了", "我的 WIFI 坏了"),
        ("whitespace", "修改地址", "修改 地址"),
        ("reorder", "我的卡丢了，怎么挂失？", "怎么挂失？我的卡丢了。"),
        ("reorder", "如果明天下雨，我可以改期吗？", "我可以改期吗，如果明天下雨的话？"),
        ("reorder", "他在上海工作，但住在苏州。", "虽然在上海工作，但他住在苏州。"),
        ("voice", "银行把我的账户冻结了。", "我的账户被银行冻结了。"),
        ("voice", "我的账户被银行冻结了。", "银行把我的账户冻结了。"),
        ("voice", "请取消我的订单", "请把我的订单取消掉"),
        ("synonym", "如何申请退款", "怎样申请退款"),
        ("colloquial", "快递在哪里", "快递在哪儿"),
    ],
)
def test_makes(name, text, variant):
    assert variant in every_variant(name, text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("reorder", "Tell me if my card is ready."),
        ("reorder", "I didn't cancel it because I was angry."),
        ("reorder", "I lost my card. Can you freeze it?"),
        ("reorder", "I opened the app and the screen froze."),
        ("reorder", "The empire grew after his death in 1227."),
        ("reorder", "He saw the ditch, which was built by Rome."),
        ("reorder", 'He wrote "if it rains, we stay" on the wall.'),
        ("reorder", "They found a link between wealth and sustained growth."),
        ("reorder", "It was held by Ann, who led the team and is now a coach."),
        ("reorder", "The loss is the result of what, according to them?"),
        ("reorder", "在没有收据的情况下，退货的流程是什么？"),
        ("reorder", "他们意识到了这个问题，而且目前最好的办法是等待。"),
        ("reorder", "I want to send money. Why can't I?"),
        ("reorder", "I am sorry about the box, but it is late."),
        ("reorder", "I would keep the lamp, but it is broken."),
        ("reorder", "I sent a parcel and yet it is missing."),
        ("reorder", "Most users usually pay by card."),
        ("reorder", "他们在农场过着简单的生活。"),
        ("reorder", "where can i find when my rent is due"),
        ("reorder", "Seals are sometimes used with what pumps?"),
        ("reorder", "She sang in a choir and was a member of the club."),
        ("reorder", "最终获批的方案是哪个？"),
        ("voice", "My card was rejected by the shop earlier today."),
        ("reorder", "查找居住在上海的人数"),
        ("reorder", "最近十分钟内有没有新邮件"),
        ("reorder", "经理在 2020 年提出的方案得到批准。"),
        ("reorder", "1983 年，英国巡演在伦敦开始。"),
        ("synonym", "1863 年，但尼丁是一座城市。"),
        ("voice", "The bill was paid by card."),
        ("voice", "The parcel was delivered by Friday."),
        ("voice", "Every shop declined a card."),
        ("voice", "The bank charged my account a fee."),
        ("reorder", "我先付了款，然后商家取消了订单。"),
        ("reorder", "我买了手机，它能退吗？"),
        ("voice", "我的账户被冻结了。"),
        ("voice", "银行没把我的账户冻结。"),
        ("reorder", "Someone used my card and I don't know who."),
        ("reorder", "Can you verify if the parcel has left?"),
        ("reorder", "She wrote a book about the men who sailed in 1990."),
        ("reorder", "分店在何时开设新柜台?"),
        ("voice", "The file was moved to a folder owned by Ann."),
        ("voice", "这部戏由安娜·格林编写，马克·布朗导演。"),
        ("reorder", "I need a card, but I am away."),
        ("reorder", "I think it has left, but can you look again?"),
        ("reorder", "Could you find out if the parcel has left?"),
        ("reorder", "The tour starts with a film and continues with a walk."),
        ("reorder", "最好的办法是更换电池，同时清理接口。"),
        ("reorder", "他生活在 10 世纪。"),
        ("reorder", "what is the date when my lease will end"),
        ("reorder", "The maps can be seen in Leeds, York and many places in between."),
        ("reorder", "Heat harms the seal and oil during storage could soften it."),
        ("reorder", "The app made a mistake and said I paid twice."),
        ("reorder", "Tom drives to the coast and confronts his brother."),
        ("reorder", "经理意识到了这个问题，并提出新的办法。"),
        ("reorder", "人们认为这些材料很耐用，并且具有同样的弹性。"),
        ("typo", "spell necessary"),
        ("homophone", "我叫王建国"),
        ("colloquial", "I know who he is."),
    ],
)
def test_abstains(name, text):
    made = every_variant(name, text)
    assert {variant for variant in made if not variant.endswith(text)} == set()


def test_p34_a_typo_keeps_every_other_character():
    text = "Don't  wait ,\n\tship (today)!"
    variants = every_variant("typo", text)
    assert variants
    for variant in variants:
        assert re.fullmatch(r"Don't  (w... ,\n\tship|wait ,\n\ts...) \(today\)!", variant)
        assert sum(a != b for a, b in zip(text, variant, strict=True)) == 1


def test_p40_a_word_is_never_changed_inside_another():
    assert every_variant("homophone", "Thereby it is there") == {"Thereby it is their"}
    assert every_variant("colloquial", "This is it, yours") == set()
    assert all(
        variant.split()[0] == "This" for variant in every_variant("whitespace", "This is it")
    )


def test_a_typo_is_never_another_word():
    made = {
        word
        for text in ("card", "lost", "lock", "sell")
        for word in every_variant("typo", text, 200)
    }
    assert len(made) > 12
    assert made.isdisjoint({"cart", "care", "cars", "cord", "list", "lick", "luck", "loco", "seal"})


def test_a_long_text_gets_more_than_one_slip():
    text = "The parcel arrived late and the packaging was damaged. " * 8
    for variant in every_variant("typo", text, 5):
        assert sum(a != b for a, b in zip(text, variant, strict=True)) == 3


def test_a_chinese_homophone_sounds_the_same_and_is_no_word():
    variants = every_variant("homophone", "退款")
    assert len(variants) > 1
    for variant in variants:
        assert lazy_pinyin(variant) == ["tui", "kuan"]
        assert not uses_of(variant)


def test_the_dictionary_file_is_read_as_jieba_reads_it():
    lines = Path(find_spec("jieba").origin).with_name("dict.txt").read_text("utf-8").splitlines()
    assert sum(int(line.split()[1]) for line in lines) == pytest.approx(TOTAL_COUNT, rel=0.01)
    for line in [*lines[72::97], lines[-1]]:
        word, uses, _ = line.split()
        assert uses_of(word) == int(uses), word


def test_the_english_lists_are_read_as_lemminflect_reads_them():
    file = Path(find_spec("lemminflect").origin).parent / "resources/lemma_lu.csv.gz"
    lines = gzip.decompress(file.read_bytes()).decode().splitlines()
    for line in [*lines[::97], lines[-1]]:
        word, part, lemmas = line.split(",")
        assert lemmas_of(word)[part] == lemmas.split("/")[0], word
    assert verb_of("wove")[:3] == ("weave", "wove", "woven")
    assert verb_of("kettle") is None


def test_a_pinyin_slip_takes_a_merged_sound():
    sounds = {tuple(lazy_pinyin(variant[:2])) for variant in every_variant("typo", "申请 12345")}
    assert sounds == {("sen", "qing"), ("sheng", "qing"), ("shen", "qin")}


def test_a_question_that_reads_as_a_statement_keeps_its_mark():
    assert all("?" in v or "？" in v for v in every_variant("punctuation", "You charged me?"))


def test_a_distractor_stays_out_of_a_dictated_message_and_off_the_topic():
    text = "translate this: my cat sleeps on the sofa"
    variants = every_variant("distractor", text, 200)
    assert len(variants) > 20
    assert all(variant.endswith(text) and variant.count("sofa") == 1 for variant in variants)


def test_mixed_text_is_misspelt_in_either_language():
    assert every_variant("typo", "我的 password 呢")
    assert every_variant("homophone", "I am on 退款, am I")
