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
REPORTS = re.compile(r"认为|表示|指出|声称|相信|觉得|发现|表明|意味着|知道|说")
_COMMA = re.compile(r"，|(?<=[^ -~]),|,(?=[^ -~])")
_OPENS_PREDICATE = re.compile(
    r"(?:是|位于|属于|出生|生于|来自|成为|担任|拥有|具有|包括|包含|曾|已|将|还|也|又|都|被|把|由|于|在|从|向|为"
    r"|以|对|给|会|能|可以|可|遭|受到|可能|应该|必须|需要|想|要|就|才|仍|正|并|不|没|未|无法|有|很|非常|通常|一直|最初"
    r"|最终|后来|随后|首次|再次|目前|现在|主要|开始|继续|因|通过|作为|只|却|则|总是|经常)"
)
_NO_SUBJECT = re.compile(
    r"[当据如若虽尽但而且或除自随每继]|根据|按照|关于|至于|例如|比如|所以|然|此外|另外|同时|其中|同|与|和|即|直到|截至"
    r"|[之以]?[后前]|请|帮|麻烦|让|使|令|\d|.*的$|[^的]*[年月日时间]$|.*(?:[时后前中上下里]|期间)$"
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
            return None if goes_on else Clause(pronoun[0], rest)
    words = words_of(clause)
    at = next((at for at in range(len(words)) if _opens_predicate(words, at)), 0)
    if not at:
        return None
    subject, predicate = clause[: words[at].start], clause[words[at].start :]
    # In 他在北京买的房子很大 the real subject is 房子.
    is_modifier = re.match(r"(?![是位于出])[^了是]{1,14}的.*(?:是|很|都|已经|包[含括])", predicate)
    if re.match("到|为(?!了)|以及", predicate):
        return None
    is_subject = _is_subject(subject.strip(), [word for word in words[:at] if word.text.strip()])
    return Clause(subject, predicate) if is_subject and not is_modifier else None


def _is_subject(part: str, words: list[Word]) -> bool:
    if not 1 < len(part) <= 24:
        return part in ("这", "那")
    if not is_balanced(part) or part.count("《") != part.count("》") or _NO_SUBJECT.match(part):
        return False
    if any(word.tag in ("v", "p", "d", "c") and len(word.text) > 1 for word in words):
        return False
    # An adverb, or a verb that the dictionary lists as a noun, may have slipped in at the end.
    last = words[-1]
    is_modified = len(words) > 1 and words[-2].text == "的"
    is_adverbial = len(last.text) > 1 and last.tag in ("a", "ad", "m", "t", "s") and not is_modified
    is_a_count = last.tag in ("m", "q", "d") and part[0] in "一两几"
    return not (is_adverbial or is_a_count or part.endswith(("地", "附近", "时间", *"和与及")))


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
