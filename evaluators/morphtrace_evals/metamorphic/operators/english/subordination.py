"""Move a subordinate clause, or an opening phrase, to the other end of its sentence."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.english.capitals import comma_of, lowered, opened_like
from morphtrace_evals.metamorphic.operators.english.clauses import (
    Clause,
    clause_of,
    is_statement,
    split_opening,
)
from morphtrace_evals.metamorphic.operators.english.dates import (
    TIME_PHRASE,
    first_clause,
    has_one_verb,
)
from morphtrace_evals.metamorphic.operators.english.lexicon import (
    CONJUNCTIONS,
    FUNCTION_WORDS,
    PREPOSITIONS,
    SUBJECTS,
    SUBORDINATORS,
)
from morphtrace_evals.metamorphic.operators.english.nouns import is_plural
from morphtrace_evals.metamorphic.operators.english.references import (
    leans,
    persons_in,
    same_subject,
)
from morphtrace_evals.metamorphic.operators.english.structure import (
    is_direct_question,
    is_main,
    is_simple,
    is_single,
    main_comma,
)
from morphtrace_evals.metamorphic.operators.english.words import (
    embeds,
    has_year,
    is_scoped,
    stems_of,
    words_of,
)
from morphtrace_evals.metamorphic.operators.marks import is_balanced
from morphtrace_evals.text.questions import is_question
from morphtrace_evals.text.words import word_set

_SUBORDINATE = re.compile(
    rf"( ?,)? (even though|as soon as|{'|'.join(sorted(SUBORDINATORS))}) (?=(.*))"
)
_CONTRASTS = ("although", "though", "even", "while", "whereas", "because", "since", "unless")
_SETTINGS = SUBORDINATORS | word_set("in on at during from following despite according due as by")
_BINDS_THE_CLAUSE = (PREPOSITIONS | CONJUNCTIONS) - {"up", "out", "through"} | word_set("""
    only even just especially mainly partly largely shortly soon right immediately long ever not
    is was are were be time day days week weeks month months year years hours minutes period
    find learn show called primarily mostly simply particularly except possibly perhaps probably
    establish determine test doubt unclear unknown date moment point case age situation""")
# These have no subject but that of the main clause.
_ELLIPTICAL = re.compile(
    r"(?:after|before|while|when|although|though) [a-z]+ing\b(?! (?:is|was|are|were) )"
    r"|(?:when|although|though|if) (?:\w+ly )?(?:[a-z]{2,}ed|born|known) (?:in|on|at|by|as|to"
    r"|with) ",
    re.IGNORECASE,
)
_INFINITIVE = re.compile(" to (?![A-Z]|the|my)")
_HARMLESS = re.compile(r"\b(?:there|only|more|one|also|that|both)\b", re.IGNORECASE)


def opening_to_end(sentence: str) -> Iterator[str]:
    """If it is late, can I cancel → Can I cancel if it is late."""
    first = sentence.partition(" ")[0].lower()
    if first not in _SETTINGS or is_question(sentence) or not (cut := main_comma(sentence)):
        return
    opening, main = sentence[: cut.start()], sentence[cut.end() :].removeprefix("then ")
    is_contrast = first in (*_CONTRASTS, "despite", "according", "due", "as")
    is_clause = first in SUBORDINATORS and len(words_of(opening)) > 2
    is_timely = has_year(opening) or TIME_PHRASE.match(opening) or first in ("during", "following")
    if not (is_clause or is_timely or (is_contrast and first != "as")):
        return
    is_unsure = re.search(", [a-z]", opening) and not SUBORDINATORS.isdisjoint(
        words_of(opening)[3:]
    )
    if is_unsure or (
        "," in opening and main[0].islower() and main.split()[0] not in FUNCTION_WORDS
    ):
        return
    if first not in (*SUBORDINATORS, "even", "as") and not SUBJECTS.isdisjoint(words_of(opening)):
        return
    joint, own = _subordinate(opening)
    own = own if is_clause or first in ("even", "as") else None
    clause = clause_of(main)
    if own and clause and own.subject.lower() not in SUBJECTS and _is_taken_up(own, clause):
        # "When Ann left, she cried" is "Ann cried when she left", not "She cried when Ann left".
        if persons_in(clause.predicate) - persons_in(clause.subject) or clause.predicate[0] == "'":
            return
        opening = f"{joint} {clause.subject} {own.predicate}"
        main = f"{own.subject} {clause.predicate}"
    elif _needs_opening(main, opening, own):
        return
    head, tail = first_clause(main) if is_timely and not own and first != "as" else (main, "")
    if first == "since" and not own and is_question(main):
        return
    if re.match(" ?, wh(?:ich|o|ere)", tail) or _leans(main):
        return
    is_contrast = is_contrast and (first != "since" or own is not None)
    is_dated_twice = has_year(opening) and has_year(head) and not own
    # Behind the main clause, "while" would tell of a time.
    if first == "while" and own and (is_scoped(own.predicate) or own.verb in ("is", "are", "may")):
        opening, first = f"although{opening[5:]}", "although"
    if _takes_an_ending(head, first, is_contrast, own) and not is_dated_twice:
        is_meanwhile = first == "while" and (own is None or not sentence.endswith(main))
        is_apart = (is_contrast and not is_meanwhile) or (own and ", " in head)
        gap = comma_of(sentence) if is_apart else " "
        yield opened_like(sentence, head + gap + opening[0].lower() + opening[1:] + tail)


def _takes_an_ending(main: str, joint: str, is_contrast: bool, own: Clause | None) -> bool:
    """Tell whether what is put behind `main` could only be read as part of the whole of it."""
    if is_contrast:
        is_timely = joint in ("because", "since") or (joint == "while" and own is None)
        return is_single(main) and not (embeds(main) and is_timely)
    if joint in ("if", "unless") and (is_direct_question(main) or own):
        # A condition at the end still covers the whole.
        is_open = embeds(main) and not is_direct_question(main)
        return is_single(main) and not is_open and not {"if", "whether"} & stems_of(main)
    if own and joint == "when" and own.subject.lower() not in ("i", "you", "we"):
        # In "told them to leave", a clause at the end would say when to leave.
        return is_simple(main) and not embeds(main) and "to" not in words_of(main)[-4:]
    clause = clause_of(main)
    # A date at the end of a long predicate is that of the nearest noun.
    if clause and not own and clause.subject.lower() not in ("i", "we", "you"):
        is_long = len(words_of(clause.predicate)) > 12 or " and in " in main
        if is_long or not has_one_verb(clause.predicate):
            return False
    has_second_verb = _INFINITIVE.search(main) and not is_question(main)
    return is_simple(main) and not (
        is_scoped(main) or embeds(main) or has_second_verb or re.search(", (?![A-Z])", main)
    )


def _subordinate(part: str) -> tuple[str, Clause | None]:
    """Part "when it opened" into its joining word and its clause."""
    joint = re.split(r"(?<![Ee]ven)(?<![Aa]s)(?<!soon) ", part, maxsplit=1)[0]
    return joint, clause_of(part[len(joint) + 1 :])


def _is_taken_up(own: Clause, main: Clause) -> bool:
    """Behind a subordinate clause, a pronoun stands for its subject if no other could be meant."""
    if main.subject.lower() in ("he", "she") and re.fullmatch(r"(?:[A-Z]\S+ ?)+", own.subject):
        return bool(persons_in(own.predicate) & persons_in(main.subject)) or same_subject(own, main)
    if main.subject.lower() in ("it", "they") and own.subject.lower().startswith(
        ("the ", "a ", "an ")
    ):
        is_dummy = re.search(r" (?:that|to|whether) ", main.predicate)
        return not is_dummy and is_plural(own.subject) == (main.subject.lower() == "they")
    return same_subject(own, main)


def _needs_opening(main: str, opening: str, own: Clause | None) -> bool:
    """Tell whether a pronoun in the main clause may stand for something in the opening."""
    pointing = persons_in(main)
    clause = clause_of(main)
    if clause and not persons_in(clause.subject):
        pointing = persons_in(re.sub(r"\b(?:its|their) ", "", main))
    if own:
        is_named = own.subject.lower() in SUBJECTS and clause and not persons_in(clause.subject)
        # "When they came, the guards let them in" would make the guards come.
        return bool(pointing - persons_in(own.subject) or (is_named and pointing))
    if clause and _ELLIPTICAL.match(opening):
        return bool(pointing - persons_in(clause.subject))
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
    return leans(_HARMLESS.sub("", part))


def subordinate_to_front(sentence: str) -> Iterator[str]:
    """It failed when I paid → When I paid, it failed."""
    if SUBORDINATORS.isdisjoint(words_of(sentence)):
        return
    for found in _SUBORDINATE.finditer(sentence):
        main, inner = sentence[: found.start()], found[3]
        joint = found[2].partition(" ")[0]
        is_gerund = _ELLIPTICAL.match(f"{found[2]} {inner}") is not None
        if not is_balanced(main) or not (is_gerund or is_statement(inner)):
            continue
        if _can_open(main, joint, inner, has_comma=bool(found[1]), is_gerund=is_gerund):
            moved = f"{found[2]} {inner}{comma_of(sentence)}{lowered(main)}"
            yield opened_like(sentence, moved)
        return


def _can_open(main: str, joint: str, inner: str, *, has_comma: bool, is_gerund: bool) -> bool:
    if len(words_of(main)) < 3 or words_of(main)[-1] in _BINDS_THE_CLAUSE or not is_main(main):
        return False
    is_apart = joint in _CONTRASTS and (has_comma or joint in ("because", "although", "whereas"))
    if not (
        is_single(inner) if is_apart or joint == "if" else is_simple(inner)
    ) or _has_afterthought(inner):
        return False
    is_whole = is_apart and (has_comma or joint != "because") and is_single(main)
    if joint in ("while", "whereas") and has_comma:
        return False  # the two change places instead
    is_reported = embeds(re.sub(r" (?:is|are) (?:said|thought) to ", " ", main))
    if not is_whole and (is_reported or not is_simple(main)):
        return False
    opening, rest = split_opening(main)
    if main_comma(rest) or main.endswith(("find out", "figure out", "work out")):
        return False
    if (opening and not is_whole) or (is_gerund and has_comma and "though" not in joint):
        return False
    if joint in ("because", "since") and (is_question(main) or (is_scoped(main) and not has_comma)):
        return False
    # After a comma, "when" may just go on with the story, unless it gives someone's age.
    is_age = inner.endswith(" old")
    goes_on = has_comma and joint not in (*_CONTRASTS, "if", "after") and not is_age
    is_wait = joint == "until" or (joint == "before" and main.lower().startswith("how "))
    if is_wait or goes_on or _leans(inner):
        return False
    # "Remind me to call when I land": the clause belongs to the second verb.
    if joint not in (*_CONTRASTS, "if") and _INFINITIVE.search(main) and not is_question(main):
        return False
    clause, own = clause_of(rest), clause_of(inner)
    if (is_age and clause) or is_gerund or (clause and own and same_subject(clause, own)):
        return True
    # In front, a pronoun is taken for the main subject. It must not have meant another noun.
    strangers = persons_in(inner) - persons_in(main)
    is_told = clause is not None and clause.subject.lower() not in SUBJECTS
    has_rival = is_told and own is not None and bool(persons_in(own.subject) & strangers)
    return not strangers & {"he", "she"} and not (has_rival and len(words_of(main)) > 8)


def _has_afterthought(part: str) -> bool:
    """What follows a comma may belong to the whole sentence, unless it ends a name or a date."""
    pieces = re.split(" ?, ", part)[1:]
    return any(not re.match(r"[A-Z\d]", piece) for piece in pieces)
