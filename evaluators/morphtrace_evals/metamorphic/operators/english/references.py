"""What a clause needs from the words before it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from morphtrace_evals.metamorphic.operators.english.clauses import Clause, clause_of, is_plural
from morphtrace_evals.metamorphic.operators.english.lexicon import BE, PERIODS, SUBJECTS
from morphtrace_evals.metamorphic.operators.english.phrase import Phrase
from morphtrace_evals.text.words import word_map, word_set

_PERSONS = word_map(
    "he:he him:he his:he she:she her:she it:it its:it they:they them:they their:they"
)
_OWNED = word_set("its their")
# These lean on what came before, so their clause cannot come first.
_POINTING = {"as well"} | word_set("""
    this that these those there then so too again another same such latter former instead thus
    therefore consequently otherwise also both neither mine either else thereafter afterwards
    subsequently others other rest exceptions two""")
_LEANING = _POINTING | word_set("""
    later eventually finally one ones following next further more""")
# Each is the tag before, the word, and the tags behind: "there is", "one of", "said that it…".
_LOOK_ALIKES = re.compile(
    r". there [XV]|X there [DQ]|[NnmvyzVdea9ow] that ..|. one [fnmaT]|. more a"
    r"|. (?:n?either|both) .*c|[^D] (?:two|other|rest) |. two [anmyz]"
)
_NO_REFERENCE = re.compile(r"i[XV][rb]*(?:[anm]t[wb]|[eanm]?T)")
_CUT_SHORT = re.compile("^Qr*[XVdv]|^[^WX].*Xr?$")  # "most were sold", "the shop does not"
_RIVALS = {
    "it": re.compile(r"[nmvN](?![nmvNyzY9])"),
    "they": re.compile(r"[yz]|[Nnm]c"),
    "he": re.compile(r"(?<![pNf,D])N|D[nm](?![nm])"),
}


def persons_in(phrase: Phrase) -> set[str]:
    """The third persons that pronouns name, less the "it" of "it seems that…"."""
    if _PERSONS.keys().isdisjoint(phrase.words):
        return set()
    return {
        _PERSONS[word]
        for at, word in enumerate(phrase.words)
        if word in _PERSONS and not (word == "it" and _NO_REFERENCE.match(phrase.tags, at))
    }


def outside_persons(phrase: Phrase) -> set[str]:
    """Like `persons_in`, but "its" and "their" behind a full subject are that subject's."""
    persons = persons_in(phrase)
    clause = clause_of(phrase) if persons else None
    if (
        not clause
        or clause.subject.first in SUBJECTS
        or persons_in(phrase[: -len(clause.predicate)])
    ):
        return persons
    said = {_PERSONS.get(word) for word in clause.predicate.words if word not in _OWNED}
    return persons - ({pronoun_for(clause.subject)} - said)


def pronoun_for(subject: Phrase) -> str:
    if subject.first in SUBJECTS:
        return subject.first
    return "they" if is_plural(subject) else "it"


def same_subject(first: Clause, second: Clause) -> bool:
    """Tell whether the second clause's pronoun can only mean the first clause's subject."""
    pronoun, subject = second.subject.first, first.subject
    if len(second.subject) > 1 or pronoun not in SUBJECTS:
        return False
    if subject.first in SUBJECTS or pronoun not in _PERSONS:
        return pronoun == subject.first and not _NO_REFERENCE.match(f"i{second.predicate.tags}")
    if pronoun == "it" and _NO_REFERENCE.match(f"i{second.predicate.tags}"):
        return False
    if pronoun in ("he", "she"):
        is_own = pronoun in persons_in(first.predicate)
        return set(subject.tags) == {"N"} and (is_own or not has_rival(first, "he"))
    # A name may be a person's, and behind "the use of Latin", "it" may be Latin.
    is_thing = set(subject.tags) != {"N"} or first.is_passive or first.predicate.tags[:2] == "XD"
    is_clear = pronoun == "they" or (is_thing and "f" not in subject.tags)
    return is_clear and pronoun_for(subject) == pronoun and not has_rival(first, pronoun)


def has_rival(clause: Clause, pronoun: str) -> bool:
    """Tell whether the predicate names something else that `pronoun` could mean."""
    # A date is never meant, and a complement of "be" is the subject again.
    is_owner_named = any(word.endswith("'s") for word in clause.predicate.words)
    if pronoun in ("he", "she") and (is_owner_named or "N" in clause.opening.tags):
        return True
    pairs = zip(clause.predicate.words, clause.predicate.tags, strict=True)
    tags = "".join("Y" if word in PERIODS else tag for word, tag in pairs)
    tags = re.sub(r"[ps][Da9nm]*f?[Da9]*Y", "", tags)
    if clause.verb in BE:
        tags = re.sub(r"^r*Xr*(?:D[a9nmvN]+|[anm]+)", "", tags)
    return _RIVALS["he" if pronoun == "she" else pronoun].search(tags) is not None


def leans(phrase: Phrase, *, strictly: bool = True, unless_in: Sequence[str] = ()) -> bool:
    """Tell whether a phrase points back or, `strictly`, goes on from something.

    A word of `unless_in` points past both phrases, and so does not count.
    """
    if _CUT_SHORT.match(phrase.tags):
        return True
    words, tags = _LEANING if strictly else _POINTING, f"-{phrase.tags}"
    return not words.isdisjoint(phrase.words) and any(
        not _LOOK_ALIKES.match(f"{tags[at]} {word} {tags[at + 2 :]}")
        for at, word in enumerate(phrase.words)
        if word in words and word not in unless_in
    )


def takes_up(phrase: Phrase, other: Phrase) -> bool:
    """Tell whether `phrase` says "the card" of what `other` brought in as "a card"."""
    # "…a 50% chance of rain, while Leeds has a 20% chance" leaves out what is the same.
    is_shortened = (phrase.words[-1], "of") in pairwise(other.words)
    is_repeated = re.match("D[nmv][XVd]", phrase.tags) and phrase.words[1] in other.words[1:]
    new = _nouns_after(other, ("a", "an"))
    return is_shortened or bool(is_repeated) or not new.isdisjoint(_nouns_after(phrase, ("the",)))


def _nouns_after(phrase: Phrase, articles: tuple[str, ...]) -> set[str]:
    return {
        phrase.words[found.end() - 1]
        for found in re.finditer("D[aN]*[nmv]+", phrase.tags)
        if phrase.words[found.start()] in articles
    }


def can_lead(phrase: Phrase, other: Phrase) -> bool:
    """Tell whether a clause that followed `other` needs nothing that `other` brought in."""
    if leans(phrase) or takes_up(phrase, other):
        return False
    # "He" in both clauses is someone earlier. An "it" of the first alone would find a new noun.
    first, persons = clause_of(other), outside_persons(phrase)
    known = persons_in(first.subject[:1]) if first else set()
    return persons <= known and known - {"he", "she"} <= persons


def can_come_first(inner: Phrase, main: Phrase) -> bool:
    """Tell whether a subordinate clause can go before `main` with each pronoun read as it was."""
    clause, own = clause_of(main), clause_of(inner)
    strangers = outside_persons(inner) - persons_in(clause.subject if clause else main)
    if takes_up(inner, main):
        return False
    if not clause or clause.subject.first in ("i", "we", "you"):
        return not strangers or (strangers == {"it"} and len(main) < 9)
    # A subject that points back would find a nearer noun.
    subject = clause.subject
    is_pointing = subject.tags == "Q" or subject.first in persons_in(
        main[len(clause.opening) :][:4]
    )
    if (
        is_pointing
        and own
        and own.subject.tags not in ("I", "i")
        and own.subject.first != subject.first
    ):
        return False
    # In front, a pronoun is taken for the main subject. It must not have meant another noun.
    is_named, is_age = set(subject.tags) == {"N"}, inner.words[-1] == "old"
    return all(
        (is_named if each in ("he", "she") else each == pronoun_for(subject))
        and (is_age or not has_rival(clause, each))
        for each in strangers
    )
