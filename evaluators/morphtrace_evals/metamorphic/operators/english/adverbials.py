"""Move an adverb or a phrase within its clause."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.english.capitals import comma_of, lowered, opened_like
from morphtrace_evals.metamorphic.operators.english.clauses import DATE, clause_of, split_opening
from morphtrace_evals.metamorphic.operators.english.dates import MAY_BE_DATED, has_one_verb
from morphtrace_evals.metamorphic.operators.english.lexicon import (
    AUXILIARIES,
    FUNCTION_WORDS,
    SUBJECTS,
    SUBORDINATORS,
)
from morphtrace_evals.metamorphic.operators.english.nouns import NAME, is_plural
from morphtrace_evals.metamorphic.operators.english.references import persons_in
from morphtrace_evals.metamorphic.operators.english.structure import (
    is_simple,
    is_single,
    own_clauses,
)
from morphtrace_evals.metamorphic.operators.english.words import (
    embeds,
    has_year,
    is_scoped,
    words_of,
)
from morphtrace_evals.metamorphic.operators.marks import is_balanced

_SEQUENCE = (
    "later|subsequently|eventually|finally|ultimately|therefore|thus|consequently|soon"
    "|nevertheless|instead"
)
_SETTING = (
    "originally|initially|currently|now|previously|recently|usually|typically|generally|normally"
    "|formerly|occasionally|sometimes|traditionally|historically"
)
_AFTER_SUBJECT = re.compile(
    rf"((?:is|are|was|were|has|have|had|would|will) )?({_SEQUENCE}|{_SETTING}|then) (?!than"
    rf"|on |in |of |after)(.+)"
)
_BEFORE_SUBJECT = re.compile(rf"({_SEQUENCE}|{_SETTING}|then)(?: ?,)? (.+)", re.IGNORECASE)
_VERB = r"\b(\w{2,}ed|born|built|held|made|sold|written|won|met|began)"
_PARTY = rf"(?:by|in|at) {NAME}(?: ?, {NAME}){{0,2}}"
_END = r"(?=$|(?: ?,)? (?:and|but) (?:\w+ed|is|was|has|had|he|she|it|they)\b| ?, (?:when|but) )"
_BEGINNING = "born|died|founded|established|formed|built|released|held|opened|published|recorded"
_DATE_FIRST = rf"{_VERB} ({DATE})(?: ?,)? ({_PARTY}){_END}"
_DATE_LAST = rf"(\b\w+(?= by)|{_BEGINNING}) ({_PARTY})(?: ?,)? ({DATE}){_END}"
_DESCRIPTION = r"(?:(?:also|formerly|originally) )?(?:born|known|located|founded|built|released) "
# These say how a clause stands to the last one, and so fit even behind a pronoun's verb.
_LINKING = re.compile(
    r"however|meanwhile|nevertheless|moreover|furthermore|for (?:example|instance)"
    r"|[ib][ny] contrast"
    r"|in (?:fact|addition|practice|principle|general|turn|short)|as a result"
    r"|at (?:the|that) time"
    r"|on the other hand|of course|by then|unfortunately|according to .+"
)
_SETS_THE_SCENE = re.compile(
    r"despite|(?:un)?like |along with|because of|due to|owing to|instead of|as part of"
    r"|by \w+ing|with the"
    r"|(?P<when>(?:after|before|following|during|since|until|between|from|throughout|by \d"
    r"|at the age"
    r"|when|while|as of) |(?:in|on) .*\d)|(?P<clause>(?:although|though|because|if|unless) )"
)
_ADJUNCT = re.compile(
    r"(?: ?,)? ((?:because of|due to|owing to|as a result of|despite|according to|in order to"
    r"|(?P<when>during|following(?= the| an? | his| her| its| their)|throughout (?=his|her"
    r"|its|their)"
    r"|after(?= the| an? | his| her| its| their| \d)|since(?= the| its| \d)|until(?= the| his"
    r"| her| its| \d))"
    r") ?[^,]+)$"
)
_SPAN = re.compile(
    r"\b(?:days?|weeks?|months?|years?|decades?|hours?|minutes|period|time|first|largest"
    r"|second|\d+|\w+est \w+)$| (?:from|the \w+est) |^(?:\S+ )+(?:is|are) "
)
_IDENTITY = re.compile(
    r"((?i:the|his|her|its|their) [^,]+?) (is|was) ([A-Z]\w+\.?(?: [A-ZÀ-Þ][\w.]*)+)"
)
_PERSON = re.compile(
    r"^\w+ (?:\w+ ){0,2}(?:owner|wife|husband|father|mother|son|daughter|brother|sister|leader"
    r"|author|director|editor|president|chairman|architect|coach|manager|founder|winner|successor)"
    r"(?: |$)"
)
_OCCASION = rf"(.+?) ({DATE})((?: ?,)? when [^,]+)"


def move_adverb(sentence: str) -> Iterator[str]:
    """She later left ↔ Later, she left."""
    if not re.search(rf"{_SEQUENCE}|{_SETTING}|then", sentence.lower()):
        return
    for start, end in own_clauses(sentence):
        part = sentence[start:end]
        if re.search(r"\b(?:when|if|until|after|unless) $", sentence[:start].lower()):
            continue
        if start and part.startswith("then ") and "and" not in sentence[start - 5 : start]:
            continue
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
    if " what " in part or " how " in part or (adverb == "then" and auxiliary in ("is ", "are ")):
        return
    # In front, "originally" or "usually" would also cover a second verb.
    if (adverb in _SEQUENCE or adverb == "then" or is_single(part)) and not is_scoped(part):
        pause = " " if adverb in ("now", "then") else comma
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
    for pattern in (_DATE_FIRST, _DATE_LAST) if MAY_BE_DATED.search(sentence) else ():
        for found in re.finditer(pattern, sentence):
            verb, first, second = found.groups()
            gap = comma_of(sentence) if "," in second else " "
            # These verbs need their "in" next to them.
            needs_in = re.match(
                "result|participat|involv|interest|speciali|major|star|appear", verb
            )
            if re.fullmatch(_VERB, verb) and not needs_in:
                swapped = f"{verb} {second}{gap}{first}"
                yield sentence[: found.start()] + swapped + sentence[found.end() :]


def subject_first(sentence: str) -> Iterator[str]:
    """Despite the rain, the shop opened → The shop, despite the rain, opened."""
    spans = own_clauses(sentence)
    if spans[0][0] and len(spans) > 1:
        opening, main = sentence[: spans[1][0]], sentence[spans[1][0] :]
        yield from (
            opened_like(sentence, new) for new in _with_aside(opening, main, len(spans) > 2)
        )
        spans = ()
    for start, end in spans:
        opening, main = split_opening(sentence[start:end])
        is_followed = re.match(r" ?, (?:and|so) ", sentence[end:]) is not None
        is_followed = is_followed or any(map(clause_of, main.split(" and ")[1:]))
        for new in _with_aside(opening, main, is_followed) if opening else ():
            yield opened_like(sentence, sentence[:start] + new + sentence[end:])


def _with_aside(opening: str, main: str, is_followed: bool) -> Iterator[str]:
    """`is_followed` says that another clause comes after, which the opening may cover too."""
    clause, comma = clause_of(main), comma_of(opening + main)
    aside = opening[0].lower() + opening[1:].rstrip(" ,")
    if not clause or "," in clause.subject or len(words_of(clause.subject)) > 7:
        return
    # "The decision was made to…" is one phrase.
    if re.match(r"(?:was|is) \w+ to ", clause.predicate):
        return
    subject, (verb, _, rest) = clause.subject, clause.predicate.partition(" ")
    is_linking = _LINKING.fullmatch(aside)
    if subject.lower() in (*SUBJECTS, "there", "this", "that", "these", "one"):
        if is_linking and verb in AUXILIARIES and rest and not rest.startswith("not"):
            yield comma.join((f"{subject} {verb}", aside, rest))
        return
    if is_scoped(subject) or persons_in(subject) or len(words_of(aside)) > 12:
        return
    # A whole clause between a subject and its verb is stilted, unless it is short and concedes.
    is_clause = clause_of(aside.partition(" ")[2]) is not None and aside.split()[0] in SUBORDINATORS
    if is_clause and not (aside.startswith(("although", "though")) and aside.count(" ") < 8):
        return
    scene = _SETS_THE_SCENE.match(aside) if aside.count(" ") > 1 or has_year(aside) else None
    if scene and (scene["when"] or scene["clause"]):
        # Behind "a war", a date would be the war's, and "they" would be the subject.
        is_doer = re.fullmatch(NAME, subject) or (
            subject.startswith("the ") and " of " not in subject
        )
        is_pointing = not SUBJECTS.isdisjoint(words_of(aside))
        if is_followed or is_pointing or not (is_doer or scene["clause"]):
            return
        if subject.startswith(("this ", "these ", "that ", "such ")) or re.search(", [a-z]", aside):
            return
        # A bare date reads well only behind a name, and with no commas.
        if re.fullmatch(rf"{DATE}|(?:since|by|until) \d+", aside):
            if re.fullmatch(NAME, subject) and verb not in AUXILIARIES and aside[:3] == "in ":
                yield f"{subject} {aside} {clause.predicate}"
            return
    # Behind "the king of Spain", a description would be of Spain.
    is_description = re.match(_DESCRIPTION, aside) and " of " not in subject
    if is_linking or ((scene or is_description) and not subject.startswith(("a ", "an "))):
        yield comma.join((subject, aside, clause.predicate))


def description_first(sentence: str) -> Iterator[str]:
    """Ann, born in Rome, studied law → Born in Rome, Ann studied law."""
    if (clause := clause_of(sentence)) and ", " in clause.subject:
        subject, aside, *_ = re.split(" ?,(?: |$)", clause.subject)
        if re.match(_DESCRIPTION, aside) and " of " not in subject and not is_scoped(subject):
            moved = f"{aside}{comma_of(sentence)}{lowered(subject)} {clause.predicate}"
            yield opened_like(sentence, moved)


def adjunct_first(sentence: str) -> Iterator[str]:
    """The shop closed because of the rain → Because of the rain, the shop closed."""
    for start, end in own_clauses(sentence):
        found = _ADJUNCT.search(sentence, start, end)
        joint, after = sentence[:start].lower(), sentence[end:]
        if not found or re.search(r"\b(?:when|if|until|after|unless|where) $", joint):
            continue
        main, adjunct = sentence[start : found.start()], found[1]
        clause = clause_of(main)
        if not clause or not has_one_verb(clause.predicate) or re.match(" ?, (?:and|so) ", after):
            continue
        is_bound = words_of(main)[-1] in (*FUNCTION_WORDS, *AUXILIARIES) or main.endswith("ly")
        is_whole = (
            is_simple(adjunct) and is_balanced(adjunct) and not clause_of(adjunct.partition(" ")[2])
        )
        is_whole = is_whole and AUXILIARIES.isdisjoint(words_of(adjunct))
        is_whole = is_whole and ", with " not in main
        # In "the years after the war", a time belongs to its noun.
        is_of_noun = found["when"] and _SPAN.search(main)
        pointing = persons_in(adjunct) - persons_in(clause.subject)
        if is_whole and not (is_bound or is_of_noun or is_scoped(main) or embeds(main) or pointing):
            moved = f"{sentence[:start]}{adjunct}{comma_of(sentence)}{lowered(main)}{after}"
            yield opened_like(sentence, moved)


def occasion_first(sentence: str) -> Iterator[str]:
    """It closed in 1990, when the mine shut → In 1990, when the mine shut, it closed."""
    if " when " not in sentence or not MAY_BE_DATED.search(sentence):
        return
    if not (found := re.fullmatch(_OCCASION, sentence)):
        return
    main, date, occasion = found.groups()
    is_one_event = (clause := clause_of(main)) and has_one_verb(clause.predicate)
    pointing = persons_in(re.sub(r"\b(?:its|their) ", "", occasion)) - persons_in(main[:5])
    if is_one_event and not (is_scoped(main) or embeds(main) or pointing):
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
