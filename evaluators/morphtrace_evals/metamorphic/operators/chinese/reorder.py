"""Move a clause, or a phrase of time or place, where that cannot change what is said."""

import re
from collections.abc import Iterator
from random import Random

from morphtrace_evals.metamorphic.operators.chinese.adverbials import (
    means_first,
    round_the_subject,
    round_the_verb,
    swap_phrases,
    who_and_when,
)
from morphtrace_evals.metamorphic.operators.chinese.clauses import (
    LEANING,
    LINKS,
    ROLE,
    THIRD_PERSON,
    clause_of,
    clauses_of,
    comma_of,
    is_noun_phrase,
    join,
)
from morphtrace_evals.metamorphic.operators.chinese.coordination import (
    besides_first,
    swap_clauses,
    swap_predicates,
)
from morphtrace_evals.metamorphic.operators.chinese.links import (
    link_first,
    link_to_middle,
    linked_clauses,
    move_link,
)
from morphtrace_evals.metamorphic.operators.chinese.openings import predicate_first, purpose_first
from morphtrace_evals.metamorphic.operators.chinese.parallels import swap_echoed, swap_judgements
from morphtrace_evals.metamorphic.operators.chinese.rewriting import rewritten
from morphtrace_evals.metamorphic.operators.chinese.settings import (
    afterthought_first,
    last_setting_first,
    setting_first,
    subject_first,
)
from morphtrace_evals.metamorphic.operators.chinese.tagging import NAME, are_nominal, tokens_of
from morphtrace_evals.metamorphic.operators.marks import split_ending
from morphtrace_evals.metamorphic.operators.text import Replacement, Text
from morphtrace_evals.text.questions import is_question

_INTRODUCED = re.compile(
    f"([^，]+[了是给])({NAME})，(?:(即|他(?=是)|她(?=是))是?)([^，、一]{{3,24}})"
)
_DESCRIBED = re.compile(
    "([^，]+[是有]一[个位名家条座种款部本所])([^，]{2,16})，"
    "((?:位于|来自|仅次于|用于|旨在|连接|从.+(?:通往|延伸[到至])|由(?!于).+(?:组成|构成)(?=$))[^，]{0,20})"
)
_WONDERING = re.compile("可能|也许|难道|谁|怎么说呢")
_CALLED = re.compile(
    "([^，]+有一[个位名])([^，的]{2,3})，((?:名?叫做?|名为)[^，的了他她我你]{2,12})"
)


def reorder(text: Text, rng: Random) -> str | None:
    # The further a rule moves things, the more it tests, so the lesser moves wait their turn.
    return (
        text.pick([*rewritten(text, *_WHOLE_MOVES), *_request_first(text)], rng)
        or text.pick(rewritten(text, *_LESSER_MOVES), rng)
        or text.pick(rewritten(text, link_first, link_to_middle), rng)
    )


def _name_first(sentence: str) -> Iterator[str]:
    """他的妻子是安娜·格林 → 安娜·格林是他的妻子."""
    parts = clauses_of(sentence)
    for at, part in enumerate(parts):
        if "是" not in part:
            continue
        clause, following = clause_of(part), parts[at + 1 : at + 2]
        if not clause or clause.predicate[0] != "是" or not all(map(clause_of, following)):
            continue
        subject, other = clause.subject.strip(), clause.predicate[1:].strip()
        is_named = re.fullmatch(f"{NAME}(?:先生|女士)?", other) and len(other) > 2
        is_single = _is_the_one(subject, other) or _is_the_one(other, subject)
        if (is_named and ROLE.search(subject)) or (is_single and not is_question(sentence)):
            yield sentence.replace(part, f"{other}是{subject}", 1)


def _is_the_one(description: str, thing: str) -> bool:
    """Only 最好的房间 and its like can change places with what they are; 一个房间 cannot."""
    if not re.search("最(?![初终后近])|唯一|主要", description) or not 1 < len(thing) < 20:
        return False
    are_nouns = all(
        tokens_of(part)[-1].tag[0] in "nx" and part[0] not in "在由从为因以其这那"
        for part in (description, thing)
    )
    is_plain = are_nominal(tokens_of(thing))
    is_loose = re.search("(?<!唯)一|[，并而]", description + thing) or clause_of(description)
    return are_nouns and is_plain and not is_loose and not THIRD_PERSON.search(thing)


def _described_first(sentence: str) -> Iterator[str]:
    """他有一个儿子，叫蔡茂 → 他有一个叫蔡茂的儿子.

    Likewise 他娶了安娜，她是国王的女儿 → 他娶了国王的女儿安娜.
    """
    if found := _CALLED.fullmatch(sentence):
        yield f"{found[1]}{found[3]}的{found[2]}"
    elif (found := _DESCRIBED.fullmatch(sentence)) and not LEANING.search(found[3]):
        if "的" not in found[3] and "位于" not in found[2] and is_noun_phrase(found[2]):
            yield f"{found[1]}{found[3]}的{found[2]}"
    elif (found := _INTRODUCED.fullmatch(sentence)) and ROLE.search(found[4]):
        lead, name, pronoun, role = found.groups()
        first = clause_of(lead + name)
        # Otherwise 他 may stand for the subject.
        if first and (pronoun == "即" or first.subject + pronoun in ("他她", "她他")):
            yield join(lead, role, name)


_WHOLE_MOVES = (
    subject_first,
    setting_first,
    linked_clauses,
    swap_predicates,
    swap_clauses,
    swap_echoed,
    swap_judgements,
    predicate_first,
    purpose_first,
    afterthought_first,
    who_and_when,
)
_LESSER_MOVES = (
    besides_first,
    round_the_verb,
    swap_phrases,
    round_the_subject,
    last_setting_first,
    means_first,
    move_link,
    _name_first,
    _described_first,
)


def _request_first(text: Text) -> Iterator[Replacement]:
    """我的卡丢了，怎么挂失？ → 怎么挂失？我的卡丢了。"""
    if not 0 < len(text.sentences) <= 3:
        return
    begin, (start, last) = text.sentences[0][0], text.sentences[-1]
    body, ending = split_ending(last)
    parts = clauses_of(body)
    if not parts or (len(parts) == 1 and len(text.sentences) == 1):
        return
    ask = parts[-1]
    account = text[begin : start + body.rindex(ask)].rstrip("，, ")
    # 没什么意思！ has a question word, and asks nothing.
    is_asked = is_question(ask + ending) and not re.search(
        "[。！!…]|[没不]有?[什怎]么", ask + ending
    )
    is_request = re.match("请|麻烦|帮我|能不能", ask) or (is_asked and not _WONDERING.match(ask))
    is_told = re.search("了|没|不|还|已经|一直|^我", account) and len(account) > 3
    is_hanging = re.search(
        r"^[在当从自对根按关\d]|既然|难道|另外|还有[一个]|^[并而]且|如果|要是|假如|因为|由于|虽然|尽管|为了|除了|请问|你好|您好|还是"
        r"|(?:[后前时中]|的话|知道|问)(?:，|$)",
        account,
    )
    stands_alone = len(ask) > 2 and not LEANING.search(ask) and not THIRD_PERSON.search(ask)
    goes_on = LINKS.match(ask) or re.match("[是对好行]吗|[是对]不[是对]|并|而|或", ask)
    if (
        is_request
        and is_told
        and stands_alone
        and not (is_hanging or goes_on or is_question(account))
    ):
        closed = account + "。" * (bool(ending) and not split_ending(account)[1])
        yield begin, start + len(last), ask + (ending or comma_of(body)) + closed
