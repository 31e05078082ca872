"""The words that open a subordinate clause, and where such a clause ends."""

import re

from morphtrace_evals.metamorphic.operators.english.clauses import clause_of
from morphtrace_evals.metamorphic.operators.english.phrase import Phrase
from morphtrace_evals.metamorphic.operators.english.structure import is_main
from morphtrace_evals.text.words import phrase_set

CONCEDING = phrase_set("although, though, even though, even if, even when, whereas")
REASONS = phrase_set("""
    because, since, mainly because, mostly because, partly because, largely because,
    primarily because""")
CONDITIONS = phrase_set("if, unless, as long as")
TIMES = phrase_set("""
    when, whenever, while, after, before, once, as soon as, shortly after, shortly before,
    soon after""")
MOVABLE = CONCEDING | REASONS | CONDITIONS | TIMES
_ELLIPTICAL = re.compile(r"(?:r?(?:g|[de](?=[pBtsr]|$)|a$)|r[nma]f)[^XVI]*")


def is_elliptical(inner: Phrase) -> bool:
    """These have no subject but that of the main clause: "when paying", "unless told otherwise"."""
    return _ELLIPTICAL.fullmatch(inner.tags) is not None


def split_at_main(sentence: Phrase) -> tuple[Phrase, Phrase] | None:
    """Part "if it is late, then I cancel" into "it is late" and "I cancel"."""
    for at, word in enumerate(sentence.words[:-1]):
        if at > 1 and (word == "," or (word == "then" and sentence.first == "if")):
            main = sentence[at + 1 + (sentence.words[at + 1] == "then") :]
            if main and main.tags[0] not in "ScC" and is_main(main):
                # A phrase between two commas may belong to either clause.
                clause = clause_of(main)
                is_sure = not clause or "," not in clause.opening.tags
                return (sentence[1:at].trimmed(), main) if is_sure else None
    return None
