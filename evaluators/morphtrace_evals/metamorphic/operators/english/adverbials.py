"""Move an adverb or a phrase within its clause."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.english.clauses import (
    DATE,
    NAME,
    clause_of,
    comma_of,
    is_plural,
    is_scoped,
    is_single,
    lowered,
    opened_like,
    own_clauses,
    persons_in,
    split_opening,
)
from morphtrace_evals.metamorphic.operators.english.dates import tells_one_event
from morphtrace_evals.metamorphic.operators.english.lexicon import AUXILIARIES, SUBJECTS

_SEQUENCE = "later|subsequently|eventually|finally|ultimately|therefore|thus|consequently"
_SETTING = (
    "originally|initially|currently|now|previously|recently|usually|typically|generally|normally"
    "|sometimes|traditionally|historically"
)
_AFTER_SUBJECT = re.compile(
    rf"((?:is|are|was|were|has|have|had|would|will) )?({_SEQUENCE}|{_SETTING}) (?!than|on |in )(.+)"
)
_BEFORE_SUBJECT = re.compile(rf"({_SEQUENCE}|{_SETTING}|then)(?: ?,)? (.+)", re.IGNORECASE)
_VERB = r"\b(\w{2,}ed|born|built|held|made|sold|written|won|met|began)"
_PARTY = rf"(?:by|in|at) {NAME}(?: ?, {NAME}){{0,2}}"
_END = r"(?=$|(?: ?,)? (?:and|but) (?:\w+ed|is|was|has|had|he|she|it|they)\b| ?, (?:when|but) )"
_BEGINNING = "born|died|founded|established|formed|built|released|held|opened|published|recorded"
_DATE_FIRST = re.compile(rf"{_VERB} ({DATE})(?: ?,)? ({_PARTY}){_END}")
_DATE_LAST = re.compile(rf"(\b\w+(?= by)|{_BEGINNING}) ({_PARTY})(?: ?,)? ({DATE}){_END}")
_DESCRIPTION = r"(?:(?:also|formerly|originally) )?(?:born|known|located|founded|built|released) "
_ASIDE = re.compile(
    rf"{_DESCRIPTION}|according to|despite|(?:un)?like |(?:after|before|following|along with) ",
    re.IGNORECASE,
)
_IDENTITY = re.compile(
    r"((?i:the|his|her|its|their) [^,]+?) (is|was) ([A-Z]\w+(?: [A-ZÀ-Þ][\w.]*)+)"
)
_PERSON = re.compile(
    r"^\w+ (?:\w+ ){0,2}(?:owner|wife|husband|father|mother|son|daughter|brother|sister|leader"
    r"|author|director|editor|president|chairman|architect|coach|manager|founder|winner|successor)"
    r"(?: |$)"
)
_OCCASION = re.compile(rf"(.+?) ({DATE})((?: ?,)? when [^,]+)")


def move_adverb(sentence: str) -> Iterator[str]:
    """She later left ↔ Later, she left."""
    if not re.search(rf"{_SEQUENCE}|{_SETTING}|then", sentence.lower()):
        return
    for start, end in own_clauses(sentence):
        part = sentence[start:end]
        for new in (
            *_adverb_first(part, " " if start else comma_of(sentence)),
            *_subject_first(part),
        ):
            yield opened_like(sentence, sentence[:start] + new + sentence[end:])


def _adverb_first(part: str, comma: str) -> Iterator[str]:
    clause = clause_of(part)
    if not clause or not (found := _AFTER_SUBJECT.fullmatch(clause.predicate)):
        return
    auxiliary, adverb, rest = found.groups("")
    if " what " in part or " how " in part:
        return
    # In front, "originally" or "usually" would also cover a second verb.
    if (adverb in _SEQUENCE or is_single(part)) and not is_scoped(part):
        pause = " " if adverb == "now" else comma
        yield f"{adverb}{pause}{lowered(clause.subject)} {auxiliary}{rest}"


def _subject_first(part: str) -> Iterator[str]:
    found = _BEFORE_SUBJECT.fullmatch(part)
    clause = clause_of(found[2]) if found else None
    if not found or not clause or is_scoped(part) or clause.predicate[0] == "'":
        return
    verb, _, rest = clause.predicate.partition(" ")
    adverb = found[1].lower()
    if clause.subject[-1] == "," or re.search(rf"\b(?:{_SEQUENCE}|{_SETTING}|also)\b", found[2]):
        return
    if verb not in AUXILIARIES:
        yield f"{clause.subject} {adverb} {clause.predicate}"
    elif rest and verb not in ("has", "have", "had", "do", "does", "did"):
        yield f"{clause.subject} {verb} {adverb} {rest}"


def swap_phrases(sentence: str) -> Iterator[str]:
    """It was built in 1990 by Ann ↔ It was built by Ann in 1990."""
    for pattern in (_DATE_FIRST, _DATE_LAST):
        for found in pattern.finditer(sentence):
            verb, first, second = found.groups()
            gap = comma_of(sentence) if "," in second else " "
            # These verbs need their "in" next to them.
            needs_in = re.match(
                "result|participat|involv|interest|speciali|major|star|appear", verb
            )
            if re.fullmatch(_VERB, verb) and not needs_in:
                swapped = f"{verb} {second}{gap}{first}"
                yield sentence[: found.start()] + swapped + sentence[found.end() :]


def move_aside(sentence: str) -> Iterator[str]:
    """Born in Rome, Ann studied law ↔ Ann, born in Rome, studied law."""
    opening, main = split_opening(sentence)
    clause, comma = clause_of(main), comma_of(sentence)
    if not clause or clause.subject.lower() in (*SUBJECTS, "there", "this", "that"):
        return
    subject, *asides = re.split(" ?,(?: |$)", clause.subject)
    if is_scoped(subject) or len(subject) > 40:
        return
    is_light = len(opening) < 60 and not clause_of(opening.partition(" ")[2])
    is_known = not persons_in(subject) and not subject.lower().startswith(("a ", "an "))
    if re.match("after|before|following", opening.lower()):
        is_known = re.fullmatch(NAME, subject) is not None
    if _ASIDE.match(opening) and is_light and is_known and not asides:
        aside = opening[0].lower() + opening[1:].rstrip(" ,")
        # Behind "the king of Spain", a description would be of Spain.
        if " of " not in subject or not re.match(_DESCRIPTION, aside):
            yield opened_like(sentence, comma.join((subject, aside, clause.predicate)))
    elif not opening and asides and re.match(_DESCRIPTION, asides[0]) and " of " not in subject:
        yield opened_like(sentence, f"{asides[0]}{comma}{lowered(subject)} {clause.predicate}")


def occasion_first(sentence: str) -> Iterator[str]:
    """It closed in 1990, when the mine shut → In 1990, when the mine shut, it closed."""
    if " when " not in sentence or not (found := _OCCASION.fullmatch(sentence)):
        return
    main, date, occasion = found.groups()
    is_one_event = (clause := clause_of(main)) and tells_one_event(clause.predicate)
    if is_one_event and not is_scoped(main) and not persons_in(occasion) - persons_in(main[:5]):
        yield opened_like(sentence, f"{date}{occasion}{comma_of(sentence)}{lowered(main)}")


def name_first(sentence: str) -> Iterator[str]:
    """The owner was Ann Lee → Ann Lee was the owner."""
    for start, end in own_clauses(sentence):
        found = _IDENTITY.fullmatch(sentence, start, end)
        if found and not is_scoped(found[1]) and not is_plural(found[1]) and clause_of(found[0]):
            role, verb, name = found.groups()
            if _PERSON.search(role.lower()):
                turned = f"{sentence[:start]}{name} {verb} {lowered(role)}{sentence[end:]}"
                yield opened_like(sentence, turned)
