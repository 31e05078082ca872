"""Move a clause, or a phrase of time or place, where that cannot change what is said."""

import re
from collections.abc import Iterator
from random import Random

from morphtrace_evals.metamorphic.operators.english.adverbials import (
    move_adverb,
    move_aside,
    name_first,
    occasion_first,
    swap_phrases,
)
from morphtrace_evals.metamorphic.operators.english.clauses import (
    LEANING,
    SUBORDINATORS,
    Clause,
    clause_of,
    comma_of,
    embeds,
    has_year,
    is_request,
    is_scoped,
    is_simple,
    is_single,
    lowered,
    opened_like,
    persons_in,
    same_subject,
    stems_of,
    words_of,
)
from morphtrace_evals.metamorphic.operators.english.coordination import (
    first_of_three,
    swap_coordinated,
)
from morphtrace_evals.metamorphic.operators.english.dates import (
    TIME_PHRASE,
    date_to_end,
    date_to_front,
    first_clause,
)
from morphtrace_evals.metamorphic.operators.english.joints import move_joint, swap_contrasted
from morphtrace_evals.metamorphic.operators.english.lexicon import (
    CONJUNCTIONS,
    PREPOSITIONS,
    QUESTION_WORDS,
    SUBJECTS,
)
from morphtrace_evals.metamorphic.operators.rewrites import is_balanced, rewrites, split_ending
from morphtrace_evals.metamorphic.operators.text import Replacement, Text
from morphtrace_evals.text.questions import is_question
from morphtrace_evals.text.words import word_set

_SUBORDINATE = re.compile(
    rf"( ?,)? ((?:even though|as soon as|{'|'.join(sorted(SUBORDINATORS))}) .*)"
)
_CONTRASTS = ("although", "though", "even", "while", "whereas", "because", "since", "unless")
_SETTINGS = SUBORDINATORS | word_set("in on at during from following despite according due as by")
_BINDS_THE_CLAUSE = (PREPOSITIONS | CONJUNCTIONS) - {"up", "out", "through"} | word_set("""
    only even just especially mainly partly largely shortly soon right immediately long ever not
    is was are were be time day days week weeks month months year years hours minutes period
    find learn show called primarily mostly simply""")
_COMMA = re.compile(" ?, ")
_LINK = re.compile(
    r"(?:However|Also|For example|For instance|In fact|Hi|Hello|Hey|Sorry) ?, (?=\S)"
)
_LESSER_MOVES = (date_to_end, occasion_first, swap_phrases, move_adverb, move_aside, name_first)


def reorder(text: Text, rng: Random) -> str | None:
    rules = (_clauses, date_to_front, _linking_word)
    # The further a rule moves things, the more it tests, so the lesser moves wait their turn.
    return (
        text.pick([*rewrites(text, rules), *_question_first(text)], rng)
        or text.pick(rewrites(text, _LESSER_MOVES), rng)
        or text.pick(rewrites(text, (move_joint,)), rng)
    )


def _clauses(sentence: str) -> Iterator[str]:
    """Reorder what follows an opening such as "However,", which keeps its place."""
    link = found[0] if (found := _LINK.match(sentence)) else ""
    for rule in (
        _opening_to_end,
        _subordinate_to_front,
        swap_coordinated,
        swap_contrasted,
        first_of_three,
    ):
        yield from (link + new for new in rule(sentence[len(link) :]))


def _is_main(part: str) -> bool:
    return clause_of(part) is not None or _is_direct_question(part) or is_request(part)


def _is_direct_question(part: str) -> bool:
    """Rule out a relative clause ("which was built…") and a stray predicate ("were sold…")."""
    words = words_of(part)
    has_asker = not SUBJECTS.union(("my", "your", "there", "this")).isdisjoint(words[1:6])
    return (
        is_question(part)
        and words[0] not in ("which", "who")
        and (has_asker or words[0] in ("what", "how", "what's"))
    )


def _opening_to_end(sentence: str) -> Iterator[str]:
    """If it is late, can I cancel → Can I cancel if it is late."""
    first = sentence.partition(" ")[0].lower()
    if first not in _SETTINGS or is_question(sentence):
        return
    for comma in _COMMA.finditer(sentence):
        opening, main = sentence[: comma.start()], sentence[comma.end() :]
        if _is_main(main := main.removeprefix("then ")):
            break
    else:
        return
    is_contrast = first in (*_CONTRASTS, "despite", "according", "due", "as")
    is_clause = first in SUBORDINATORS and len(words_of(opening)) > 2
    is_timely = has_year(opening) or TIME_PHRASE.match(opening) or first in ("during", "following")
    if not (is_clause or is_timely or (is_contrast and first != "as")) or not is_balanced(opening):
        return
    joint, own = _subordinate(opening)
    clause = clause_of(main)
    if own and clause and own.subject.lower() not in SUBJECTS and same_subject(own, clause):
        # "When Ann left, she cried" is "Ann cried when she left", not "She cried when Ann left".
        if persons_in(clause.predicate) - persons_in(clause.subject) or clause.predicate[0] == "'":
            return
        opening = f"{joint} {clause.subject} {own.predicate}"
        main = f"{own.subject} {clause.predicate}"
    elif _needs_opening(main, opening, own):
        return
    head, tail = first_clause(main) if is_timely and not own else (main, "")
    if re.match(" ?, wh(?:ich|o|ere)", tail):
        return
    if first == "since" and own is None:
        is_contrast = False
    if is_contrast:
        can_attach = is_single(head) and not (embeds(head) and first in ("because", "since"))
    elif first in ("if", "unless") and _is_direct_question(head):
        # A condition at the end of a question still covers the whole of it.
        can_attach = is_single(head) and not {"if", "whether"} & stems_of(head)
    else:
        has_second_verb = re.search(" to (?![A-Z]|the|my)", head) and not is_question(head)
        can_attach = is_simple(head) and not (
            is_scoped(head) or embeds(head) or has_second_verb or re.search(", (?![A-Z])", head)
        )
    if can_attach and not _leans(main) and not (has_year(opening) and has_year(head) and not own):
        is_meanwhile = first == "while" and (own is None or not sentence.endswith(main))
        gap = comma_of(sentence) if is_contrast and not is_meanwhile else " "
        yield opened_like(sentence, head + gap + opening[0].lower() + opening[1:] + tail)


def _subordinate(part: str) -> tuple[str, Clause | None]:
    """Part "when it opened" into its joining word and its clause."""
    joint = re.split(r"(?<![Ee]ven)(?<![Aa]s)(?<!soon) ", part, maxsplit=1)[0]
    return joint, clause_of(part[len(joint) + 1 :])


def _needs_opening(main: str, opening: str, own: Clause | None) -> bool:
    """Tell whether a pronoun in the main clause may stand for something in the opening."""
    pointing = persons_in(main)
    if own:
        return bool(pointing - persons_in(own.subject))
    # The likely referent of "it" is any noun; that of "he" is a name that is not a place.
    is_clause = words_of(opening)[0] in SUBORDINATORS
    has_name = re.search(r"(?<! in)(?<! at)(?<! the)(?<! to) [A-Z]", opening) and (
        is_clause or not has_year(opening)
    )
    is_date = len(opening) < 25 and TIME_PHRASE.match(opening)
    return (
        bool(pointing if has_name else pointing - persons_in(opening))
        and not is_date
        and bool(has_name or pointing - {"he", "she"})
    )


def _leans(part: str) -> bool:
    return not (LEANING - {"there", "only", "more", "one", "also", "that", "both"}).isdisjoint(
        stems_of(part)
    )


def _subordinate_to_front(sentence: str) -> Iterator[str]:
    """It failed when I paid → When I paid, it failed."""
    if SUBORDINATORS.isdisjoint(words_of(sentence)) or not (found := _SUBORDINATE.search(sentence)):
        return
    main, subordinate = sentence[: found.start()], found[2]
    joint = subordinate.partition(" ")[0]
    inner = re.sub(r"^(?:even though|as soon as|\w+) ", "", subordinate)
    is_gerund = joint in ("after", "before", "while") and inner.partition(" ")[0].endswith("ing")
    if len(words_of(main)) < 3 or not _is_main(main) or not (clause_of(inner) or is_gerund):
        return
    is_apart = joint in _CONTRASTS and (found[1] or joint == "because")
    is_one = is_single(inner) if is_apart else is_simple(inner)
    if (
        words_of(main)[-1] in _BINDS_THE_CLAUSE
        or not is_one
        or ", " in inner
        or (is_gerund and found[1])
    ):
        return
    if not (found[1] and is_apart and is_single(main)) and (embeds(main) or not is_simple(main)):
        return
    if joint in ("because", "since") and (is_question(main) or (is_scoped(main) and not found[1])):
        return
    # After a comma, "when" may just go on with the story, unless it gives someone's age.
    goes_on = found[1] and joint not in (*_CONTRASTS, "if", "after") and not inner.endswith(" old")
    if joint == "before" and main.lower().startswith("how "):
        return
    if joint == "until" or goes_on or _leans(inner):
        return
    # "Remind me to call when I land": the clause belongs to the second verb.
    if (
        joint not in _CONTRASTS
        and joint != "if"
        and re.search(" to (?![A-Z]|the|my)", main)
        and not is_question(main)
    ):
        return
    clause = clause_of(main)
    strangers = (persons_in(inner) & {"he", "she"}) - persons_in(main)
    if (inner.endswith(" old") and clause) or is_gerund:
        strangers = set()
    own = clause_of(inner)
    if strangers and not (clause and own and same_subject(clause, own)):
        return
    yield opened_like(sentence, subordinate + comma_of(sentence) + lowered(main))


def _linking_word(sentence: str) -> Iterator[str]:
    """However, the fee stays → The fee, however, stays."""
    if sentence.startswith(("However", "For example", "For instance", "In fact", "Meanwhile")):
        link, _, rest = sentence.partition(", ")
        clause = clause_of(rest)
        if (
            clause
            and "," not in clause.subject
            and len(link) < 14
            and clause.subject.lower() not in (*SUBJECTS, "there")
        ):
            comma = comma_of(sentence)
            parts = (clause.subject, link.lower().strip(), clause.predicate)
            yield opened_like(sentence, comma.join(parts))


def _question_first(text: Text) -> Iterator[Replacement]:
    """My card is blocked. What can I do? → What can I do? My card is blocked."""
    if not 0 < len(text.sentences) <= 4:
        return
    start, last = text.sentences[-1]
    begin, end = text.sentences[0][0], start + len(last)
    if len(text.sentences) == 1:
        account, _, ask = last.partition(", ")
        gap = " "
        if not _is_direct_question(split_ending(ask)[0]):
            return
    else:
        account, ask = text[begin:start].rstrip(), last
        gap = text[begin + len(account) : start]
    if not account or not ask or not split_ending(ask)[1]:
        return
    if is_question(ask) and (
        not ask.endswith("?")
        or "?" in account
        or words_of(ask)[-1] in (*QUESTION_WORDS, "i", "not")
    ):
        return
    if is_question(account) and len(text.sentences) == 2:
        is_movable = clause_of(ask) is not None and account.endswith("?")
    else:
        is_movable = clause_of(account) is not None and (is_question(ask) or is_request(ask))
    words = stems_of(ask)
    stands_alone = (
        len(words) > 2 and not persons_in(ask) and (LEANING - {"there"}).isdisjoint(words)
    )
    if is_movable and stands_alone and words_of(ask)[0] not in CONJUNCTIONS:
        closed = account if split_ending(account)[1] else f"{account}."
        yield begin, end, opened_like(account, ask) + gap + closed
