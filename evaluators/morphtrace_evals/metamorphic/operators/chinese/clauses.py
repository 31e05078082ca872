"""Just enough Chinese grammar to find a clause's subject. Unsure means None or False."""

import re
from functools import lru_cache
from typing import NamedTuple

from morphtrace_evals.metamorphic.operators.chinese.lexicon import Word, words_of
from morphtrace_evals.metamorphic.operators.rewrites import is_balanced

DATE = (
    r"(?:\d{3,4} ?年(?:代)?(?: ?\d\d? ?月)?(?: ?\d\d? ?日)?(?:初|底|末)?|\d\d? ?月(?: ?\d\d? ?日)?)"
)
PRONOUN = re.compile(r"[我你您他她它]们?")
THIRD_PERSON = re.compile(r"(?<!其)[他她它]|其(?![他它中实次])")
# These lean on what came before, so their clause cannot come first.
LEANING = re.compile(
    r"[这那该此也还又再却则才就另]|其[他它中余]|同[样年时]|[前后]者|[随之然以最]后|后来|于是|从而|因而|甚至|更"
)
LINKS = re.compile(r"因为|由于|如果|虽然|尽管|但|所以|因此|而且|不仅|只要|只有|除非|即使|无论|然而")
REPORTS = re.compile(r"认为|表示|指出|声称|相信|觉得|发现|表明|意味着|知道|说")
_COMMA = re.compile(r"，|(?<=[^ -~]),|,(?=[^ -~])")
_OPENS_PREDICATE = re.compile(
    r"(?:是|位于|属于|出生|生于|来自|成为|担任|拥有|具有|包括|包含|曾|已|将|还|也|又|都|被|把|由|于|在|从|向|为"
    r"|以|对|给|会|能|可以|可|遭|受到|可能|应该|必须|需要|想|要|就|才|仍|正|并|不|没|未|无法|有|很|非常|通常|一直|最初"
    r"|最终|后来|随后|首次|再次|目前|现在|主要|开始|继续|因|通过|作为|只|却|则|总是|经常|仅次于|跟随|随|有时|现)"
)
_PLAIN_VERB = re.compile(
    "认为|承认|宣布|提出|击败|获得|得到|导致|造成|提供|使用|采用|出现|进入|加入|离开|前往|返回|回到|搬|移居"
    "|生活|工作|保存|娶|发行|发布|演奏|通往|邻近|靠近|称为|叫做|写作|改编|参加|赢得|含有|带有|设有|设在|[起来]源|坐落|毕业|成立|负责|显示|收到|允许|取得|保持|居住|嫁给|始于|建于"
)
_AFTER_SUBJECT = re.compile(
    rf"[于在] ?{DATE}|(?:[也还都曾]|曾经|现在|目前|最初|后来|通常)?"
    r"(?:是|位于|[坐座]落|出生|[生建]于|毕业|(?:成立|创立|建立|始建|[起来]源)于|来自|由|被|担任|拥有|在)"
)
_DESCRIBED = re.compile(
    rf"[^了是有在于被由将把]{{2,30}}的([^的了是]{{2,8}}?)(?=是|位于|于 ?{DATE})"
)
_STRAY_ADVERB = re.compile("(?:一共|主要|基本|长期|本身|首次|先后|仅|(?<![平人])均)$")
_BRACKETED = re.compile(r"（[^（）]*）|\([^()]*\)")
_SOUNDS = (
    "阿埃艾爱安昂奥巴拜班邦保鲍贝本比彼宾波伯博布查达戴丹道德登迪蒂丁杜多顿厄恩尔法凡范菲费芬夫弗福佛盖甘冈戈格"
    "根古哈海汉豪赫亨胡华霍基吉加贾杰金卡凯坎康考柯科克肯库奎拉莱赖兰朗劳勒雷蕾里利莉丽林琳龙隆卢鲁路伦罗洛马玛"
    "迈麦曼梅门蒙米密莫默姆穆纳娜奈南内尼妮宁纽努诺欧帕潘佩彭皮珀普奇齐乔切琼丘瑞萨塞赛桑瑟森莎沙什施史舒斯丝松"
    "苏索塔泰坦汤特提图托瓦万威韦维温文沃乌伍西希锡夏肖歇谢辛休雅亚娅扬耶伊因尤约泽扎詹兹朱佐茨逊翰士尚洪"
)
NAME = rf"[{_SOUNDS}A-Z][{_SOUNDS}A-Za-zÀ-ž·.& -]{{0,40}}"
# A foreign name, a title, or "this" and a noun.
_PLAIN_SUBJECT = re.compile(
    rf"{NAME}(?:[河县镇村湖山岛]|队|大学|公司|王朝)?|[^的了是在于和与、，]{{0,8}}[{_SOUNDS}]·{NAME}|《[^《》]+》"
    r"|(?:该|这[个座首部张家条种支所本位项])(?:赛季|系列|专辑|单曲|歌曲?|电影|[^的了是有不没也还又都就将已曾会能可])"
)
_NO_SUBJECT = re.compile(
    r"[当据如若虽尽但而且或除自随每继]|根据|按照|关于|至于|例如|比如|所以|然|此外|另外|同时|其中|同|与|和|即|直到|截至"
    r"|.{1,3}岁|年轻时|[之以]?[后前]|请|帮|麻烦|让|使|令|\d|.*的$|[^的]*[年月日时间]$|.*(?:[时后前上下里]|(?<![高初])中|期间)$"
)
_NOT_IN_NOUN_PHRASE = re.compile(r"[一几些某，,吗呢吧并然给从把被到在]|什么|任何|哪|谁")


class Clause(NamedTuple):
    subject: str
    predicate: str


def clauses_of(sentence: str) -> list[str]:
    """Split at the commas; give nothing if that would cut a bracket or leave an empty part."""
    parts = [part.strip() for part in _COMMA.split(sentence)]
    return parts if all(part and is_balanced(part) for part in parts) else []


def comma_of(sentence: str) -> str:
    found = _COMMA.search(sentence)
    return found[0] if found else "，"


def _opens_predicate(words: tuple[Word, ...], at: int) -> bool:
    word = words[at]
    following = words[at + 1].text if at + 1 < len(words) else ""
    marker = _OPENS_PREDICATE.match(word.text)
    # 都 and 会 are also parts of names, where no verb follows them.
    is_in_name = (
        len(word.text) == 1
        and word.text in "都会可就才正只"
        and not _is_verbal(words[at + 1 : at + 2])
    )
    if marker and not is_in_name and (marker[0] == word.text or word.tag in ("v", "d", "p", "c")):
        return True
    if (word.text + following).startswith("出生"):
        return True
    is_verb = word.tag == "v" and len(word.text) > 1 and following != "的"
    return is_verb or (word.tag[0] == "v" and following in ("了", "过", "在", "于", "到"))


def _is_verbal(words: tuple[Word, ...]) -> bool:
    return any(word.tag[0] in "vdpac" for word in words)


def is_predicate(clause: str) -> bool:
    """Tell whether a clause starts with its verb, or with what may only stand before a verb."""
    words = words_of(clause)
    return bool(words) and _opens_predicate(words, 0)


@lru_cache(maxsize=64)
def clause_of(clause: str) -> Clause | None:
    """Split a clause into its subject and the rest."""
    if pronoun := PRONOUN.match(clause):
        rest = clause[pronoun.end() :]
        if is_predicate(rest) or (rest and words_of(rest)[0].tag[0] in "vdpt"):
            goes_on = re.match(r"[^了是在于]{1,4}的|[和与及跟]", rest)
            return None if goes_on or _is_relative(rest) else Clause(pronoun[0], rest)
    found = _named_subject(clause) or _tagged_subject(clause) or _long_subject(clause)
    if found is None or _is_relative(found.predicate) or found.subject.endswith(("·", "、")):
        return None
    if adverb := _STRAY_ADVERB.search(found.subject, 2):
        return Clause(clause[: adverb.start()], clause[adverb.start() :])
    return found


def _is_relative(predicate: str) -> bool:
    """In 教皇在 1980 年提出的方案被接受, what looks like a predicate only describes 方案."""
    words = words_of(predicate)
    verb = next((w for w in words if w.tag == "v" and len(w.text) > 1), None)
    if predicate[0] not in "在于就对向从为给以" or verb is None:
        return False
    return predicate[verb.end :].startswith("的") and not re.search("[了是]", predicate[: verb.end])


def _long_subject(clause: str) -> Clause | None:
    """Accept a subject with a clause before its 的, where a word that is never a noun follows."""
    found = _DESCRIBED.match(clause)
    if not found or not is_balanced(subject := found[0]) or REPORTS.search(subject):
        return None
    head = [word for word in words_of(found[1]) if word.text.strip()]
    is_nominal = head and all(word.tag[0] in "nxjb" or word.tag == "vn" for word in head)
    opens = not _NO_SUBJECT.match(subject) and not is_predicate(subject)
    return Clause(subject, clause[found.end() :]) if is_nominal and opens else None


def _tagged_subject(clause: str) -> Clause | None:
    words = words_of(clause)
    at = next((at for at in range(len(words)) if _opens_predicate(words, at)), 0)
    if not at:
        return None
    subject, predicate = clause[: words[at].start], clause[words[at].start :]
    # In 他在北京买的房子很大 the real subject is 房子.
    is_modifier = re.match(r"(?![是位于出])[^了是]{1,14}的.*(?:是|很|都|已经|包[含括])", predicate)
    if re.match("到|为(?!了)|以及|曾经的", predicate) or not _is_sure_start(words, at, predicate):
        return None
    is_subject = _is_subject(subject.strip(), [word for word in words[:at] if word.text.strip()])
    return Clause(subject, predicate) if is_subject and not is_modifier else None


def _named_subject(clause: str) -> Clause | None:
    """Cut by the characters: the dictionary finds verbs in names, as 利于 in 格林利于 1990 年."""
    found = _AFTER_SUBJECT.search(clause, 1)
    if not found or not is_balanced(subject := clause[: found.start()]):
        return None
    bare = _BRACKETED.sub("", subject).strip()
    # What stands before a name has to be a title: 作家克里斯·西维.
    title = re.sub(f"{NAME}.?$", "", bare) if "·" in bare else ""
    is_titled = all(word.tag[0] in "nxjb" for word in words_of(title))
    is_plain = is_titled and _PLAIN_SUBJECT.fullmatch(bare)
    return Clause(subject, clause[found.start() :]) if is_plain else None


def _is_sure_start(words: tuple[Word, ...], at: int, predicate: str) -> bool:
    """Most verbs are nouns too (电子学习课程), so one with no marker has to be a known one."""
    if re.match(rf".于 ?{DATE}", predicate) and predicate[0] not in "生建始成将曾并也还又":
        return False
    is_marked = predicate[len(words[at].text) :].startswith(("了", "过", "着", "于", "到"))
    is_name = re.fullmatch(NAME, "".join(word.text for word in words[:at]))
    if is_name and not re.match(f"[{_SOUNDS}]|.{{0,3}}·", predicate):
        return True
    return bool(is_marked or _OPENS_PREDICATE.match(predicate) or _PLAIN_VERB.match(predicate))


def _is_subject(part: str, words: list[Word]) -> bool:
    if not 1 < len(part) <= 24:
        return part in ("这", "那")
    if not is_balanced(part) or part.count("《") != part.count("》") or _NO_SUBJECT.match(part):
        return False
    if re.search("任何|载有|代表|[家者员师] ?(?:分析|研究|调查)$", part):
        return False
    if any(word.tag in ("v", "p", "d", "c") and len(word.text) > 1 for word in words):
        return False
    # An adverb, or a verb that the dictionary lists as a noun, may have slipped in at the end.
    last = words[-1]
    is_modified = len(words) > 1 and words[-2].text == "的"
    is_adverbial = len(last.text) > 1 and last.tag in ("a", "ad", "m", "t", "s") and not is_modified
    is_a_count = last.tag in ("m", "q", "d") and part[0] in "一两几"
    return not (is_adverbial or is_a_count or part.endswith(("地", "附近", "时间", *"和与及更最")))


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
    pointing = set(THIRD_PERSON.findall(clause))
    return not LEANING.search(clause.replace("还没", "")) and pointing <= set(other[:1])
