"""How the parts of a clause hang together."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.english.clauses import clause_of, subject_span
from morphtrace_evals.metamorphic.operators.english.lexicon import BY_BASE, QUANTIFIERS, REPORTING
from morphtrace_evals.metamorphic.operators.english.parts import Part, has_second_clause, parts_of
from morphtrace_evals.metamorphic.operators.english.phrase import Phrase
from morphtrace_evals.text import questions
from morphtrace_evals.text.protected import NEGATING
from morphtrace_evals.text.words import word_set

_NEGATING = NEGATING | {"only"}
_ASKERS = word_set("my your this")


def is_question(phrase: Phrase) -> bool:
    return phrase.tags.startswith(("W", "X", "S")) and questions.is_question(str(phrase))


def is_direct_question(phrase: Phrase) -> bool:
    """Rule out a relative clause ("which was built…") and a stray predicate ("were sold…")."""
    asker = phrase[1:6]
    has_asker = "I" in asker.tags or "i" in asker.tags or asker.has(_ASKERS)
    return (
        is_question(phrase)
        and phrase.first not in ("which", "who")
        and (has_asker or phrase.first in ("what", "how"))
    )


def is_request(phrase: Phrase) -> bool:
    return len(phrase) > 2 and (
        phrase.first == "please" or (phrase.first in BY_BASE and phrase.tags[1] in "DQo")
    )


def is_main(phrase: Phrase) -> bool:
    return is_direct_question(phrase) or is_request(phrase) or clause_of(phrase) is not None


def _hanging(phrase: Phrase) -> Iterator[Part]:
    """The parts behind the main verb."""
    verb = (subject_span(phrase.tags) or (0, 0))[1]
    return (part for part in parts_of(phrase.tags)[1:] if part.start > verb)


def is_single(phrase: Phrase) -> bool:
    """Tell whether no clause or predicate stands beside the first. One may hang from it."""
    return not any(
        part.joint in ("C", "-")
        or (part.joint in ("c", "") and part.is_finite)
        or (part.joint == "c" and phrase.tags[part.body : part.body + 1] in ("S", "W", "d"))
        or (part.joint == "S" and part.has_comma)
        for part in _hanging(phrase)
    )


def is_verbless(phrase: Phrase) -> bool:
    return all(part.kind == "phrase" and part.joint != "S" for part in parts_of(phrase.tags))


def is_simple(phrase: Phrase) -> bool:
    """Tell whether `phrase` has one verb, so that whatever joins it can only mean that one."""
    return not has_second_clause(phrase.tags) and all(
        part.kind == "phrase" and part.joint in ("", "c", "s") for part in _hanging(phrase)
    )


def reporting_verb(phrase: Phrase) -> int | None:
    """Find a verb of saying, thinking or asking."""
    if not phrase.has(REPORTING):
        return None
    pairs = enumerate(zip(phrase.words, phrase.tags, strict=True))
    return next((at for at, (word, tag) in pairs if word in REPORTING and tag not in "Nny"), None)


def reports(phrase: Phrase) -> bool:
    """Tell whether what follows `phrase` could still be something said, thought or asked."""
    if (verb := reporting_verb(phrase)) is None:
        return any(part.joint == "T" and part.kind == "clause" for part in _hanging(phrase))
    rest = phrase[verb + 1 :]
    is_quoted = rest.first[:1] in ('"', "“", "`")
    return is_quoted or has_second_clause(phrase.tags) or bool(re.search("[SWT]", rest.tags))


def is_negated(phrase: Phrase) -> bool:
    return phrase.has(_NEGATING) or any(
        word.endswith(("n't", "no longer")) for word in phrase.words
    )


def is_scoped(phrase: Phrase) -> bool:
    """Tell whether a negation or a quantifier reaches over whatever follows it."""
    return phrase.has(QUANTIFIERS) or is_negated(phrase)


def has_one_verb(predicate: Phrase) -> bool:
    """Tell whether what follows this predicate could only be said of its main verb."""
    rest = re.sub("^r*(?:X[rb]*[eg]?|[Vdz])", "", predicate.tags)
    is_plain = not re.search("[degw]|t[bmv]|c[rp]", rest) and is_simple(predicate)
    return is_plain and reporting_verb(predicate) is None
