"""Word the first of a subject's two predicates so that it can stand before the subject."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.english.capitals import lowered, opened_like
from morphtrace_evals.metamorphic.operators.english.clauses import Clause, clause_of
from morphtrace_evals.metamorphic.operators.english.dictionary import gerund_of, verb_of
from morphtrace_evals.metamorphic.operators.english.lexicon import (
    AUXILIARIES,
    BE,
    BY_PARTICIPLE,
    BY_PAST,
    FUNCTION_WORDS,
)
from morphtrace_evals.metamorphic.operators.english.structure import is_simple
from morphtrace_evals.metamorphic.operators.english.verbs import is_predicate
from morphtrace_evals.metamorphic.operators.english.words import has_year, is_negated, stems_of
from morphtrace_evals.text.words import word_set

LASTING = word_set("included incorporated contained featured consisted covered comprised had")
_HAVE = ("has", "have", "had")
_NOT_DESCRIBED = word_set("i we you this that someone somebody")
_STATES = word_set("are am 's 'm 're have can may must")
_STAGES = word_set("starts begins continues ends becomes reaches returns finishes dies")
# With one of these, the two halves are steps of a story.
_STEPS = word_set("""
    then later soon eventually finally subsequently afterwards after before until now became began
    started ended died left went came moved returned arrived reached joined entered retired married
    graduated attended studied grew won lost fell took was were is are remained continued
    finished completed sailed qualified trained defeated founded opened""")


def as_opening(first: Clause, second: str, *, concedes: bool) -> str | None:
    """She was born in Rome and… → "born in Rome". `concedes` says that the joint was "but"."""
    verb, _, after = first.predicate.partition(" ")
    if first.subject.lower() in _NOT_DESCRIBED or first.subject[-1] == ",":
        return None
    if is_negated(first.predicate):
        is_denied = concedes and verb in BE and after.startswith("not ")
        return f"despite not being {after[4:]}" if is_denied else None
    if verb == "died" or {"while", "because", "although", "if"} & stems_of(after):
        return None
    if verb in BE:
        return _as_description(verb, after.removeprefix("then "), second, concedes=concedes)
    despite = "despite " * concedes
    if verb in _HAVE and (after.startswith("been ") or starts_with_participle(after)):
        is_earlier = not second.startswith("had ") and not starts_with_participle(second)
        return f"{despite}having {after}" if is_earlier else None
    words = stems_of(f"{first.predicate} {second}")
    is_story = has_year(first.predicate) or not (_STEPS | _STAGES).isdisjoint(words)
    if is_state(first) or verb == "had" or not (is_story or concedes):
        # What a named person does is told in order, and "…and sold them" builds on the first half.
        is_thing = first.subject.lower().split(" ")[0] in ("the", "this", "it", "its", "they")
        is_apart = is_thing and not is_negated(second) and words.isdisjoint(("i", "it", "them"))
        doing = _gerund(verb) if concedes or is_apart else None
        return doing and f"{despite or 'in addition to '}{doing} {after}"
    done = _participle(verb)
    is_earlier = verb not in LASTING and _is_earlier(first.predicate, second, concedes=concedes)
    return f"{despite}having {done} {after}" if done and is_earlier else None


def _as_description(verb: str, what: str, second: str, *, concedes: bool) -> str | None:
    if not concedes and re.match(r"(?:first|\w+ly) \w+ed ", what):
        return f"having been {what}" if what.startswith("first") else what
    if starts_with_participle(what):
        return f"although {what}" if concedes else what
    # With no verb of its own, what once was would take the tense of the second half.
    if verb in ("was", "were") and second.startswith(("is ", "are ", "has ", "have ")):
        return None
    if concedes:
        return None if re.match(r"to |\w+ing\b", what) else f"despite being {what}"
    return what if what.startswith(("a ", "an ", "the ")) and verb in ("is", "was") else None


def _is_earlier(first: str, second: str, *, concedes: bool) -> bool:
    years = [re.findall(r"\b\d{4}\b", part) for part in (first, second)]
    if all(years) and max(years[0]) >= min(years[1]):
        return False
    words = stems_of(second)
    is_timeless = is_state(Clause("", second)) and not {"now", "currently", "today"} & words
    return not (
        (is_timeless and not concedes)
        or second.startswith(("was a", "was the", "were "))
        or {"previously", "earlier", "had"} & words
    )


def _gerund(word: str) -> str | None:
    if word in _HAVE:
        return "having"
    verb = None if word in AUXILIARIES or word in FUNCTION_WORDS else verb_of(word)
    return gerund_of(verb.base) if verb else None


def _participle(past: str) -> str | None:
    if past == "did":
        return "done"
    verb = None if past in AUXILIARIES else BY_PAST.get(past) or verb_of(past)
    return verb.participle if verb and verb.past == past else None


def first_of_three(sentence: str) -> Iterator[str]:
    """She was born in Rome, grew up in Bern and… → Born in Rome, she grew up in Bern and…"""
    subject, born, rest = sentence.partition(" was born ")
    clause = clause_of(sentence) if born else None
    if clause and clause.subject == subject and "," not in subject:
        for comma in re.finditer(" ?, ", rest):
            birth, life = rest[: comma.start()], rest[comma.end() :]
            if is_predicate(life):
                is_active = not re.match(r"raised|educated|brought|bapti|\w+ by", life)
                if is_active and " and " in life and is_simple(birth):
                    yield opened_like(sentence, f"born {birth}{comma[0]}{lowered(subject)} {life}")
                return


def starts_with_participle(part: str) -> bool:
    word = part.partition(" ")[0]
    if word in BY_PARTICIPLE or word.endswith("ed") or word == "born":
        return True
    verb = verb_of(word) if word not in FUNCTION_WORDS and word not in AUXILIARIES else None
    return verb is not None and verb.participle == word != verb.base


def is_state(clause: Clause) -> bool:
    """What is told of a third party in the present tense holds at any time."""
    is_present = clause.verb.endswith("s") and clause.verb != "was"
    return clause.verb in _STATES or (is_present and clause.verb not in _STAGES)
