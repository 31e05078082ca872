"""Just enough Chinese grammar to find a clause's subject. Unsure means None or False."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from morphtrace_evals.metamorphic.operators.chinese.lexicon import words_of
from morphtrace_evals.metamorphic.operators.chinese.tagging import (
    NAME_TAG,
    SOUNDS,
    Token,
    are_nominal,
    holds_verb,
    tokens_of,
)
from morphtrace_evals.metamorphic.operators.marks import is_balanced
from morphtrace_evals.text.language import is_han
from morphtrace_evals.text.words import word_set

DATE = (
    r"(?:\d{3,4} ?年(?:代)?(?: ?\d\d? ?月)?(?: ?\d\d? ?日)?(?:初|底|末)?|\d\d? ?月(?: ?\d\d? ?日)?)"
)
AGE = r"(?:\d+ ?|[一二两三四五六七八九十]+)岁时|年轻时|小时候"
PRONOUN = re.compile(r"[我你您他她它]们?")
THIRD_PERSON = re.compile(r"(?<!其)[他她它]|其(?![他它中实次])")
# These lean on what came before, so their clause cannot come first.
LEANING = re.compile(
    r"[这那该此也还又再却则才就另]|当[时地]|上述|剩[余下]|^第[二三][个位次种]?$|其[他它中余]"
    r"|同[样年时]|[前后]者|[随之然以最]后|后来|于是|从而|因而|甚至|更"
)
_LOOK_ALIKES = re.compile("还没|就[读职任业]|成就|[规原准法]则|应该|[人天]才|另类|更[新改换]|一再")
_ASIDE = re.compile(r"（[^（）]*）|\([^()]*\)|《[^《》]*》|“[^“”]*”")
_POINTER = re.compile("该[^的]{1,2}|这[个些种项][^的]{2}")
NEGATED = re.compile("[不没]|未(?!来)|无(?![线锡])|非(?![常洲裔])")
# Behind one of these, a second predicate is about something else.
ABOUT_A_PART = re.compile(
    "(?:意思|原因|目[的标]|[方办做]法|趋势|任务|作用|问题|结果|功能|总部)$"
    "|的.*(?:前身|名[称字]|大小|颜色|主场)$|^这$"
)
LINKS = re.compile(r"因为|由于|如果|虽|尽管|但|所以|因此|而且|不仅|只要|只有|除非|即使|无论|然而")
REPORTS = re.compile(r"认为|表示|指出|声称|相信|觉得|发现|表明|意味着|知道|说")
# Words of time and of result, which tie an event to its place in the story.
IN_SEQUENCE = re.compile(
    r"\d ?[年月日岁]|[后前](?!往)|最[终初]|开始|立即|成为|出生|去世|逝世|死|杀|退[休役]|定居"
    r"|导致|使(?!用)|因|从而"
    r"|[赢取]得|得到|离开|[回来搬]到|返回|前往|抵达|[加进]入|击败|被迫|娶|嫁|结婚|毕业|发现"
    r"|移[居民]"
)
ROLE = re.compile(
    "(?:[人者长师商]|主[任席编]|导演|教练|总[裁统理]|妻子|丈夫|[父母]亲|儿子|女儿|兄弟"
    "|[姐妹]妹|孙[子女])$"
)
_COMMA = re.compile(r"，|(?<=[^ -~]),|,(?=[^ -~])")
_NO_SUBJECT = re.compile(
    r"[据如若虽尽但而且或除随继]|当(?![地代前今局])|根据|按照|关于|至于|例如|比如|所以|然"
    r"|此外|另外|同时|同样|于是|接着|其中(?![的一大部有历最])|同|与|和|即|直到|截至"
    r"|.{1,3}岁|年轻时|[之以]?[后前]|请|帮|麻烦|最[后终初]|[我你他她它]们?[和与及跟]|实际上"
    r"|这样|这里|为|尤其|特别|甚至"
    r"|[从于在]|专[为门]|比如|自(?![然由行动治己])|有(?![些关的轨效])|[^的]*时间$"
    r"|感[觉到]|觉得|结果|建议|明确|图为|比(?![赛例率特尔利])|[没不]|第.天|那么|因此|只有|关键|以及"
)
_NO_NOUN = re.compile(
    r"(?:^[的地和与及、·更最之]|附近|[年月日时后前上下里内来次]|(?<![高初])中|期间|最多|至|[来回搬迁达]到)$"
)
# The dictionary takes these for nouns or pronouns, and the next for something else.
_NO_NOUNS = word_set("""
    基本上 原本 差点 有点 具体 大多 多数 真的 根本 总体 整体 感觉 这么 那么 这样 此役 此次 以后
    同年 多 比 主动 大量 各种 到 我会""")
_MISTAGGED = word_set("赛季 季度 中心 重心 公共 总部 科技 技术 信息 首都 国内 社区 高中 初中")
_TAKES_A_CLAUSE = word_set("要求 决定 告诉 宣布 使 使得 让 希望 允许 导致 了 是")
_DATED_SUBJECT = re.compile(rf"(\D{{2,}}?|[我他她它]) ?(?:{DATE}|{AGE}) ?")
_WHEN = rf"(?:{DATE}(?: ?[至到] ?{DATE}间?)?|{AGE}|之后)(?! ?[的至到])|[与跟](?=[^是]+$)"
# With no 的 before its verb, a clause that opens so can have no other subject.
_PRONOUN_SUBJECT = re.compile(
    "(?:[他她它]们?|[前后]者|两人)"
    "(?=[与跟][^的是]+(?:[了为]|一[同起]|共同)|发展|最[终后]|后来|连续|随后|[^的和与及们]{2,4}了)"
)
_QUANTITY = re.compile("更多|几乎所有|越来越多|主要的|基本的")
_NOT_IN_NOUN_PHRASE = re.compile(r"[一几些某，,吗呢吧并然给从把被到在]|什么|任何|哪|谁")


class Clause(NamedTuple):
    subject: str
    predicate: str


@lru_cache(maxsize=16)
def clauses_of(sentence: str) -> tuple[str, ...]:
    """Split at the commas; give nothing if that would cut a bracket or leave an empty part."""
    parts = tuple(part.strip() for part in _COMMA.split(sentence))
    return parts if all(part and is_balanced(part) for part in parts) else ()


def comma_of(sentence: str) -> str:
    found = _COMMA.search(sentence)
    return found[0] if found else "，"


def is_predicate(clause: str) -> bool:
    """Tell whether a clause starts with its verb, or with what may only stand before a verb."""
    when, rest = unlink(_WHEN, clause)
    tokens = tokens_of(rest)
    if when in ("与", "跟"):
        return holds_verb(tokens)
    if tokens and tokens[0].part == "verbal":
        return all(token.part != "marker" for token in tokens) and _verb_at(tokens) in (0, None)
    return _verb_at(tokens) == 0 and not _QUANTITY.match(clause)


@lru_cache(maxsize=128)
def clause_of(clause: str) -> Clause | None:
    """Split a clause into its subject and the rest."""
    if pronoun := _PRONOUN_SUBJECT.match(clause):
        return Clause(pronoun[0], clause[pronoun.end() :])
    tokens = tokens_of(clause)
    at = _verb_at(tokens, 1 if _QUANTITY.match(clause) else 0)
    if not at:
        return None
    while at > 1 and _is_adverb(tokens[at - 1]) and tokens[at - 2].part == "noun":
        if tokens[at - 2].text in "该这个本":
            break
        at -= 1
    subject = clause[: tokens[at].start]
    if dated := _DATED_SUBJECT.fullmatch(subject):
        subject = dated[1]
    own = [token for token in tokens[:at] if token.start < len(subject)]
    # In 总统提名安娜为大使, the verb has been taken for a noun.
    has_verb = any(token.part == "verbal" for token in own[1:][-2:])
    is_unsure = has_verb and tokens[at].part == "coverb" and tokens[at].text not in "于由被在"
    is_unsure = is_unsure or tokens[at].text == "到"  # 意识到, 注意到
    is_subject = not is_unsure and _is_subject(subject.strip(), own)
    return Clause(subject, clause[len(subject) :]) if is_subject else None


def _is_adverb(token: Token) -> bool:
    return token.tag in ("t", "ad", "d") or token.text in ("之前", "以前", "此前", "之后")


def _is_subject(part: str, tokens: Sequence[Token]) -> bool:
    if part in ("有些", "有的", "一些"):
        return False
    if PRONOUN.fullmatch(part) or part in ("这", "那") or part.isascii():
        return is_balanced(part) and not part.isdigit()
    head = list(takewhile(lambda token: token.part != "的", reversed(tokens)))
    last = tokens[-1]
    is_count = (
        last.tag in ("m", "q", "mq") and (part[0] in "一两几" or last.text[1:] == "天")
    ) or re.search(r"[年月] ?\d+$", part)
    return (
        1 < len(part) <= 60
        and all(token.part in ("noun", "verbal") for token in head)
        and is_balanced(part)
        and part.count("《") == part.count("》")
        and (tokens[0].tag == NAME_TAG or not _NO_SUBJECT.match(part))
        and (last.tag == NAME_TAG or not _NO_NOUN.search(last.text))
        and not is_count
        and not _holds_no_noun(head[::-1])
        and [token.part for token in tokens] != ["verbal"]
        and "代表" not in part[1:-1]
        and "虽" not in part
        # In 你眼中有远行的人的神情, it is hard to tell the verb from one that describes a noun.
        and not (part[0] in "我你您" and holds_verb(tokens))
        and (tokens[0].part not in ("marker", "coverb", "link") or bool(_QUANTITY.match(part)))
        and not any(PRONOUN.fullmatch(token.text) for token in head)
    )


def _holds_no_noun(head: Sequence[Token]) -> bool:
    """The dictionary's tags are rough, and a run of single characters is likely a name."""
    if not head or any(
        token.tag in ("ad", "ul", "ug") or token.text in _NO_NOUNS for token in head
    ):
        return True
    first, last = head[0], head[-1]
    if len(last.text) > 1 and last.tag in ("a", "d", "f", "l", "i", "t", "z", "s"):
        return last.text not in _MISTAGGED
    # The predicate may have begun here: 光驱转起来, 安娜请马克修理.
    is_stray = len(last.text) == 1 and last.tag in ("v", "d", "b", "p") and last.text not in SOUNDS
    if head[1:] and len(head[-2].text) > 1 and (is_stray or last.part == "verbal"):
        return True
    is_alone = head[1:] and len(first.text) == 1 < len(head[1].text) and first.text not in SOUNDS
    return bool(is_alone) and first.tag in ("v", "d", "zg")


def _verb_at(tokens: Sequence[Token], start: int = 0) -> int | None:
    """Find where the predicate starts, passing over verbs that only describe a noun."""
    for at in range(start, len(tokens)):
        part = tokens[at].part
        if part in ("noun", "的", "link"):
            continue
        ahead = tokens[at + 1 :]
        if ahead[1:] and ahead[0].part == "的":
            continue
        if tokens[at].text == "很" and ahead[2:] and ahead[1].part == "的":
            continue  # 很强的内容
        if part == "marker":
            is_preposition = tokens[at].text == "就" and ahead and ahead[0].part == "noun"
            return None if is_preposition else at
        if (noun := _described_noun(tokens, at)) and _has_own_verb(tokens, noun):
            later = _verb_at(tokens, noun)
            # In 由许多细小的零件组成, the last word ends what 由 began.
            return at if part == "coverb" and at and later == len(tokens) - 1 else later
        if part != "verbal":
            is_adjective = (part, tokens[at].tag) == ("coverb", "d") and all(
                each.part == "noun" for each in ahead
            )
            return None if is_adjective else at
        following = next((token for token in ahead if token.part != "noun"), None)
        # A noun that is also a verb is the verb here if it follows a pronoun, or has an object.
        has_object = ahead and (ahead[0].tag in ("r", "m") or ahead[0].text[0] in "《“")
        if at and (PRONOUN.fullmatch(tokens[at - 1].text) or has_object):
            return at
        title = takewhile(lambda token: token.part == "noun", ahead[:3])
        if at and tokens[at - 1].tag in (NAME_TAG, "nrt") and is_han(tokens[at - 1].text[0]):
            return at if following is None or following.part != "marker" else None
        if (at and tokens[at - 1].part == "的") or (following and following.part == "marker"):
            continue
        if following and following.part != "的" and any("·" in token.text for token in title):
            continue
        is_alone = are_nominal(ahead)
        if is_alone:
            return at if ahead and ahead[0].part != "的" else None
        if following is None or following.text not in (
            "位于",
            "于",
            "由",
            "被",
            "的",
            "具有",
            "包括",
        ):
            return None
    return None


def _described_noun(tokens: Sequence[Token], at: int) -> int | None:
    """In 教皇在 1980 年提出的方案, find 方案."""
    has_verb = False
    for index in range(at, len(tokens) - 1):
        token = tokens[index]
        if token.text in _TAKES_A_CLAUSE or REPORTS.fullmatch(token.text):
            break
        has_verb |= token.part in ("verb", "verbal")
        if token.part == "的":
            ahead = (each.text for each in tokens[index:] if each.part not in ("noun", "的"))
            if has_verb or next(ahead, "") in ("是", "很", "位于"):
                return index + 1
    return None


def _has_own_verb(tokens: Sequence[Token], noun: int) -> bool:
    for at in range(noun + 1, len(tokens)):
        token = tokens[at]
        if token.part == "link" or token.text in ("以", "来", "作为", "为", "将"):
            break
        if token.part in ("marker", "verb", "coverb") and not _described_noun(tokens, at):
            return True
    return False


def verb_of(predicate: str) -> str:
    verbs = (t.text for t in tokens_of(predicate) if t.part in ("verb", "verbal") or t.text == "是")
    return next(verbs, predicate)


def is_same_subject(first: Clause, second: Clause) -> bool:
    """Tell whether the second clause's subject can only stand for the first one's."""
    subject, pronoun = first.subject.strip(), second.subject.strip()
    if subject == pronoun:
        return True
    if "的" in subject or THIRD_PERSON.search("".join(first)):
        return False
    if pronoun == "它":
        return re.match("是一|位于", first.predicate) is not None
    # 它是一家公司，该公司…
    if pronoun[0] in "该这" and len(pronoun) > 1:
        is_kind = pronoun[-1] == first.predicate.strip()[-1] or pronoun in ("该片", "该剧", "该书")
        return is_kind and first.predicate.startswith("是一")
    is_person, has_rival = (
        any(token.tag.startswith("nr") or "·" in token.text for token in tokens_of(part))
        for part in first
    )
    is_born = re.search("出生[于在][^的]+$|出生$", first.predicate)
    return pronoun in ("他", "她") and is_person and bool(is_born or not has_rival)


def is_someone(subject: str) -> bool:
    """Tell a name or a third person, whom a next clause with no subject is surely about.

    Behind a thing or 我, it may be about anyone: 这家店太旧，不建议入住.
    """
    last = tokens_of(subject.strip())[-1]
    return bool(THIRD_PERSON.fullmatch(last.text[0])) or last.tag in (NAME_TAG, "nr", "nrt", "x")


def is_noun_phrase(part: str) -> bool:
    """Accept a short, definite phrase that ends in a noun and holds no clause of its own."""
    words = [word for word in words_of(part) if word.text.strip()]
    if not words or len(part) > 16 or _NOT_IN_NOUN_PHRASE.search(part) or words[0].tag[0] in "uy":
        return False
    # Anything may stand before 的.
    texts = [word.text for word in words]
    head = words[texts.index("的") + 1 :] if "的" in texts else words
    is_nominal = all(word.tag[0] in "nrtsbjxmqa" or word.tag == "vn" for word in head)
    return bool(head) and is_nominal and (head[-1].tag[0] == "n" or head[-1].tag == "vn")


def join(*parts: str) -> str:
    """Join parts, with a space where two figures or Latin words would run together."""
    joined = parts[0]
    for part in parts[1:]:
        run_together = (joined[-1:] + part[:1]).isascii() and joined[-1:].isalnum()
        joined += " " * run_together + part
    return joined


def unlink(links: str, clause: str) -> tuple[str, str]:
    found = re.match(links, clause)
    return (found[0], clause[found.end() :].strip()) if found else ("", clause)


def can_lead(clause: str, other: str) -> bool:
    """Tell whether `clause` points back only at what `other` points back at too."""
    for pointer in _POINTER.findall(other):
        clause = clause.replace(pointer, "")
    return not leans(clause) and set(THIRD_PERSON.findall(clause)) <= set(other[:1])


def without_asides(part: str) -> str:
    """Leave out brackets and titles, whose words play no part in the sentence."""
    return _ASIDE.sub("", part)


def leans(clause: str) -> bool:
    """Tell whether a clause needs what came before it. 就读 and 规则 only look as if they did."""
    return LEANING.search(_LOOK_ALIKES.sub("", clause)) is not None
