"""Move a clause, or a phrase of time or place, where that cannot change what is said."""

import re
from collections.abc import Iterator
from random import Random

from morphtrace_evals.metamorphic.operators.chinese.adverbials import (
    last_date_first,
    round_the_subject,
    round_the_verb,
    setting_first,
    subject_first,
    who_and_when,
)
from morphtrace_evals.metamorphic.operators.chinese.clauses import (
    DATE,
    LEANING,
    LINKS,
    NAME,
    REPORTS,
    THIRD_PERSON,
    can_lead,
    clause_of,
    clauses_of,
    comma_of,
    join,
    unlink,
)
from morphtrace_evals.metamorphic.operators.chinese.lexicon import words_of
from morphtrace_evals.metamorphic.operators.chinese.links import (
    link_first,
    linked_clauses,
    move_link,
)
from morphtrace_evals.metamorphic.operators.chinese.openings import predicate_first
from morphtrace_evals.metamorphic.operators.rewrites import rewrites, split_ending
from morphtrace_evals.metamorphic.operators.text import Replacement, Text
from morphtrace_evals.text.questions import is_question

_FACT = re.compile(
    r"(?:也|还|并且?|现在?)?(?:是(?!因为|为了|由于)|位于|坐落|地处|属于|隶属|来自"
    r"|(?:出生|生|成立|建立|创立|创建|始建|建|毕业"
    rf"|发行|出版|发布|分布|原产)[于在]|由(?!于).+"
    rf"|[于在] ?{DATE}.{{0,12}}(?:成立|出生|发行|出版|上映|建成|发布)$)"
)
_ATTRIBUTE = re.compile(
    r"(?:并且?)?(?:拥有|具有|共有|总部"
    r"|面积|人口|全长|海拔|距|毗邻|靠近|用于|以.+(?:闻名|著称)|现居|居住|担任|效力"
    r"|曾(?!经?被)|为.+之[子女]$|[起来]源于|改编自|专门|主要|提供|生产|旨在|成员|隶属)"
)
_NAMING = re.compile(
    "(?:也|又|通常|之前|以前|曾)?被?(?:称为|称作|叫做|写作)|又名|[又也俗简]称|原名"
)
_ROLE = re.compile("(?:[人者长师]|主[任席编]|导演|教练|总[裁统理]|妻子|丈夫|[父母]亲|儿子|女儿)$")
_CALLED = re.compile(
    "([^，]+有一[个位名])([^，的]{2,3})，((?:名?叫做?|名为)[^，的了他她我你]{2,12})"
)
_STATE = re.compile(
    "(?:通常|主要|都|均|必须)?(?:是|位于|有|拥有|包括|包含|使用|采用|负责|担任|来自|属于|由(?!于)|设在)"
)


def reorder(text: Text, rng: Random) -> str | None:
    rules = (
        subject_first,
        setting_first,
        linked_clauses,
        _two_facts,
        _parallel,
        predicate_first,
        who_and_when,
    )
    # The further a rule moves things, the more it tests, so the lesser moves wait their turn.
    lesser = (round_the_verb, round_the_subject, last_date_first, move_link, _name_first, _called)
    return (
        text.pick([*rewrites(text, rules), *_request_first(text)], rng)
        or text.pick(rewrites(text, lesser), rng)
        or text.pick(rewrites(text, (link_first,)), rng)
    )


def _two_facts(sentence: str) -> Iterator[str]:
    """它是一个小镇，位于河边 → 它位于河边，是一个小镇."""
    parts = clauses_of(sentence)
    if len(parts) < 2 or not (first := clause_of(parts[0])) or LINKS.search(sentence):
        return
    if first.subject.endswith(("意思", "原因", "目的", "目标")):
        return
    if len(parts) > 2 and (not _FACT.match(parts[2]) or re.match("并?[由是]", parts[2])):
        return
    link, second = unlink("并且|且|并(?![不没未非])|也|还|同时", parts[1])
    if (
        not second
        or ("是" not in second[:1] and link in ("也", "还"))
        or LEANING.search(second)
        or LEANING.match(first.predicate)
        or not can_lead(second, first.subject)
    ):
        return
    are_facts = _are_facts(first.predicate, second)
    if (link in ("也", "还") or first.subject == "这") and first.predicate[0] + second[0] != "是是":
        return
    verb = words_of(first.predicate)[0]
    is_parallel = link and second.startswith(verb.text) and not re.search(DATE, sentence)
    if are_facts or is_parallel:
        yield comma_of(sentence).join(
            [join(first.subject, second), link + first.predicate, *parts[2:]]
        )


def _are_facts(first: str, second: str) -> bool:
    """Tell whether two predicates describe one subject, in an order that tells nothing."""
    if _NAMING.match(first):
        return _FACT.match(second) is not None
    if _FACT.match(first):
        return bool(_FACT.match(second) or _ATTRIBUTE.match(second) or _NAMING.match(second))
    # With an object before it, 是 may describe that object.
    return bool(
        re.match("以.+(?:闻名|著称)$|[起来]源于|[于在].+(?:开放|开业|开设|举行|创立|创办)$", first)
        and second.startswith("是")
    )


def _parallel(sentence: str) -> Iterator[str]:
    """卖家承担运费，买家承担税费 → 买家承担税费，卖家承担运费."""
    parts = clauses_of(sentence)
    if (
        len(parts) != 2
        or LINKS.search(sentence)
        or REPORTS.search(sentence)
        or " . " in sentence
        or is_question(sentence)
    ):
        return
    first, second = clause_of(parts[0]), clause_of(parts[1])
    if first and second and can_lead(parts[1], parts[0]) and first.subject[0] not in "该这他她它《":
        verbs = {words_of(clause.predicate)[0].text for clause in (first, second)}
        verb = words_of(first.predicate)[0]
        is_echo = len(verbs) == 1 and (verb.tag == "v" or verb.text == "由")
        are_states = _STATE.match(first.predicate) and _STATE.match(second.predicate)
        # A second subject that repeats a word of the first predicate takes up what that brought in.
        is_new = not any(w.text in first.predicate for w in words_of(second.subject) if w.text[1:])
        # After "X is an album", "the music" is that album's.
        is_new = is_new and (first.predicate[0] != "是" or second.predicate[0] == "是")
        if is_echo or (are_states and is_new and len(second.subject.strip()) > 3):
            yield parts[1] + comma_of(sentence) + parts[0]


def _name_first(sentence: str) -> Iterator[str]:
    """他的妻子是安娜·格林 → 安娜·格林是他的妻子."""
    parts = clauses_of(sentence)
    for at, part in enumerate(parts):
        clause, following = clause_of(part), parts[at + 1 : at + 2]
        if not clause or not re.fullmatch(f"是 ?{NAME}(?:先生|女士)?", clause.predicate):
            continue
        role, name = clause.subject.strip(), clause.predicate[1:].strip()
        if _ROLE.search(role) and len(name) > 2 and all(map(clause_of, following)):
            yield sentence.replace(part, f"{name}是{role}", 1)


def _called(sentence: str) -> Iterator[str]:
    """他有一个儿子，叫蔡茂 → 他有一个叫蔡茂的儿子."""
    if found := _CALLED.fullmatch(sentence):
        yield f"{found[1]}{found[3]}的{found[2]}"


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
    is_request = re.match("请|麻烦|帮我|能不能|可以", ask) or (
        is_question(ask + ending) and ending != "。"
    )
    is_told = re.search("了|没|不|还|已经|一直|^我", account) and len(account) > 3
    is_hanging = re.search(
        r"^[在当从自对根按关]|如果|要是|假如|因为|由于|虽然|尽管|为了|除了|请问|你好|您好|还是"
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
