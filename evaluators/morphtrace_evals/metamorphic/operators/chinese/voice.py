"""Move between the plain, 把, 被 and 由 forms of a clause."""

import re
from collections.abc import Iterator
from random import Random

from morphtrace_evals.metamorphic.operators.chinese.clauses import (
    PRONOUN,
    THIRD_PERSON,
    clause_of,
    clauses_of,
    comma_of,
    is_noun_phrase,
    is_predicate,
    unlink,
)
from morphtrace_evals.metamorphic.operators.chinese.rewriting import rewritten
from morphtrace_evals.metamorphic.operators.chinese.tagging import NAME, tokens_of
from morphtrace_evals.metamorphic.operators.text import Text
from morphtrace_evals.text.questions import is_question
from morphtrace_evals.text.words import word_map

_ASKING = r"((?:请你?|麻烦你?|你?能|你?可以|我想要?|我要|怎么|如何|怎样)?(?:帮我|帮忙|给我)?)"
# After 把, a verb needs a result.
_WITH_RESULT = word_map("""
    打开:打开 开启:打开 关闭:关掉 关掉:关掉 关上:关上
    删除:删掉 删掉:删掉 移除:移除掉 取消:取消掉 清空:清空
    清除:清除掉 调高:调高 调低:调低 调大:调大
    调小:调小 调亮:调亮 调暗:调暗 退掉:退掉 注销:注销掉 列出:列出来""")
_ORDER = re.compile(rf"{_ASKING}(从.{{2,10}}?)?({'|'.join(_WITH_RESULT)})(.+?)([吗吧]?)")
_SENDING = "添加|发送|保存|转发|移动|寄|加"
_ASKED_FOR = re.compile("|".join((*_WITH_RESULT, _SENDING)))
_DELIVERY = re.compile(rf"{_ASKING}({_SENDING})(.+?)([到给].+)")
_DISPOSAL = re.compile(rf"{_ASKING}[把将](.+?)(从.{{2,10}}?)?({'|'.join(_WITH_RESULT)})([吗吧]?)")
_HAPPENED = (
    "取消|冻结|拒绝|删除|关闭|扣除|扣|吞|偷走|偷|拿走|弄丢|弄坏|摔坏|退回|驳回|锁定|锁|封"
    "|拦截|修改|盗用"
    "|击败|打败|收购|摧毁|占领|逮捕|否决|取代|吞并|发错|送错|寄错|签收"
)
_DEED = re.compile(rf"(.+?)(?:把(.+?)给?({_HAPPENED})了|({_HAPPENED})了(.+))")
_TAKEN_AS = "(?:任命|称|选|视|评|列|命名|提名|用|描述|定义|归类|看)[为作].+"
_SUFFERED = re.compile(rf"(.+?)被(.+?)(?:给?({_HAPPENED})了?|({_TAKEN_AS}))")
_REGARDED = re.compile(rf"(.+?)[将把](.+?)({_TAKEN_AS})")
_KNOWN_AS = re.compile(
    "(而|但是?|因此|所以|并)?(.*?)((?:也|还|又|通常|有时|现在|后来|常常?|经常|普遍|一般)*)"
    "被((?:称[为作]|视为|[看用]作|誉为|定义为)(?:[^的并]|的(?!.*[是被]))+)"
)
_MAKING = (
    "执导|导演|创作|编写|撰写|设计|建造|制作|开发|发明|创立|创办|创建|出版|发行|主演|编排"
    "|录制|演唱|献唱|绘制|谱写"
    "|发现|提出|建立|发布|演奏|主持|资助|赞助|翻译|拍摄|修建"
)
_MADE = re.compile(
    rf"(.+?)[均都]?是?(?:由(?!于)|被)(.+?)({_MAKING}|完成|组成|构成|引起|选中|接受|采纳|批准)的?"
)
_MAY_TURN = re.compile(f"[被由把将]|(?:{_HAPPENED}|{_MAKING})了")
_MAKES = re.compile(rf"(.+?)({_MAKING})了(.+)")


def voice(text: Text, rng: Random) -> str | None:
    return text.pick(rewritten(text, _each_clause), rng)


def _each_clause(sentence: str) -> Iterator[str]:
    parts = clauses_of(sentence)
    for at, part in enumerate(parts):
        changed = list(_request(part))
        if _MAY_TURN.search(part):
            link, rest = unlink("而(?![且是])|但是?|因此|所以|因为|虽然|尽管", part)
            turned = [*(link + new for new in _event(rest)), *_name_given(part, is_first=not at)]
            # A new subject would also become that of a following clause that has none.
            if turned and all(map(_stands_alone, parts[at + 1 : at + 2])):
                changed += turned
        for new in changed:
            yield comma_of(sentence).join([*parts[:at], new, *parts[at + 1 :]])


def _stands_alone(clause: str) -> bool:
    if re.match("请|怎么|麻烦|为什么|能", clause):
        return True
    own = clause_of(unlink("而|但是?|因此|所以|因为", clause)[1])
    # In 它由甲编剧，乙导演, the second clause borrows the first one's 由.
    if own is None or len(own.predicate) < 4:
        return False
    return tokens_of(own.subject)[0].part == "noun" and not THIRD_PERSON.search(clause)


def _request(clause: str) -> Iterator[str]:
    """请取消我的订单 ↔ 请把我的订单取消掉."""
    if not _ASKED_FOR.search(clause):
        return
    if (
        (found := _ORDER.fullmatch(clause))
        and is_noun_phrase(found[4])
        and not _ORDER.search(found[4])
    ):
        asking, source, verb, thing, particle = found.groups("")
        yield f"{asking}把{thing}{source}{_WITH_RESULT[verb]}{particle}"
    elif (found := _DELIVERY.fullmatch(clause)) and is_noun_phrase(found[3]) and "的" in found[3]:
        yield f"{found[1]}把{found[3]}{found[2]}{found[4]}"
    elif (found := _DISPOSAL.fullmatch(clause)) and is_noun_phrase(found[2]):
        asking, thing, source, verb, particle = found.groups("")
        yield f"{asking}{source}{verb}{thing}{particle}"


def _event(clause: str) -> Iterator[str]:
    """银行把我的卡冻结了 ↔ 我的卡被银行冻结了."""
    if (found := _SUFFERED.fullmatch(clause)) and _are_parties(found[2], found[1]):
        yield f"{found[2]}把{found[1]}{found[3] + '了' if found[3] else found[4]}"
    elif (found := _MADE.fullmatch(clause)) and _are_parties(found[2], found[1]):
        yield f"{found[2].strip()}{found[3]}了{found[1]}"
    elif (found := _REGARDED.fullmatch(clause)) and _are_parties(found[1], found[2]):
        if not THIRD_PERSON.search(found[2]):
            yield f"{found[2]}被{found[1]}{found[3]}"
    elif (found := _MAKES.fullmatch(clause)) and _are_parties(found[1], found[3]):
        if not THIRD_PERSON.search(found[3]) and not re.search(
            r"[\d一两三四五六七八九十多]", found[3]
        ):
            yield f"{found[3].strip()}是由{found[1]}{found[2]}的"
    elif found := _DEED.fullmatch(clause):
        thing, verb = found[2] or found[5], found[3] or found[4]
        is_definite = found[2] or not re.search(r"[\d两三四五六七八九十百千钱]|多少", thing)
        if is_definite and _are_parties(found[1], thing) and not THIRD_PERSON.search(thing):
            yield f"{thing}被{found[1]}{verb}了"


def _name_given(clause: str, *, is_first: bool) -> Iterator[str]:
    """这种卡通常被称为副卡 → 人们通常把这种卡称为副卡."""
    if (found := _KNOWN_AS.fullmatch(clause)) and not is_question(clause):
        link, thing, adverb, name = found.groups("")
        if not thing and not is_first:
            yield f"{link.replace('并', '')}人们{adverb}将其{name}"
        elif (own := clause_of(clause[len(link) :])) and own.subject == thing != "这":
            yield f"{link}人们{adverb}把{thing.strip()}{name}"


def _are_parties(doer: str, thing: str) -> bool:
    return "自己" not in thing and all(map(_is_party, (doer, thing)))


def _is_party(part: str) -> bool:
    if is_question(part):
        return False
    if PRONOUN.fullmatch(part) or re.fullmatch(
        f"《[^《》]+》|[^的在于，]{{1,6}}(?:·[^的在于了是]{{1,6}})+|{NAME}(?:[、和]{NAME})+", part
    ):
        return True
    tokens = tokens_of(part)
    is_nominal = all(token.part in ("noun", "的") and token.tag != "t" for token in tokens)
    is_unsure = re.search(
        r"^\d|\d ?[年月]|[一几些某哪谁]|什么|任何|^[与和其这那]$|^[与和当据]|[的后时中]$", part
    )
    if not tokens or is_unsure or not 1 < len(part) < 40:
        return False
    return (is_nominal and tokens[-1].tag[0] in "nxj") or (
        is_noun_phrase(part) and not is_predicate(part)
    )
