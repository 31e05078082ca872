"""Turn an active clause passive, or a passive one active."""

import re
from collections.abc import Iterator
from random import Random

from morphtrace_evals.metamorphic.operators.english.clauses import (
    clause_of,
    has_year,
    is_noun_phrase,
    is_plural,
    is_scoped,
    lowered,
    opened_like,
    own_clauses,
    persons_in,
    words_of,
)
from morphtrace_evals.metamorphic.operators.english.lexicon import (
    BY_BASE,
    BY_PARTICIPLE,
    BY_PAST,
    SUBJECTS,
    Verb,
    third_person,
)
from morphtrace_evals.metamorphic.operators.rewrites import rewrites
from morphtrace_evals.metamorphic.operators.text import Text
from morphtrace_evals.text.protected import DATES
from morphtrace_evals.text.words import word_map, word_set

_AS_OBJECT = word_map("i:me we:us he:him she:her they:them it:it you:you")
_OPENING = re.compile(r"(?:(?:In|On|During|After|Later|However)\b[^,]{0,40}(?:, \d{4} ?)?, )?")
# Where the clause ends, or where only its date or its setting is left.
_TAIL = re.compile(
    r" (?:in|on) (?:\d\d? )?(?:[A-Z][a-z]+ )?(?:\d\d? ?, )?\d{4}$| (?:yesterday|today|again)$"
    r"|(?: ?,)? (?:because|when|after|although|while|and|but|so) (?=(?:[Ii]|we|my|the|there)\b)"
    r"|, (?=(?:what|how|can|could|why|please)\b)|$"
)
_JOINT = re.compile(r", (?:and|but|so|while|whereas) | (?:because|although|when|but) ")
_PASSIVE = re.compile(
    r"(was|were|is|are|(?:has|have|had) been) ((?:also|later|then|first|originally) )?(\w+)"
    r"( (?:in|on) [\w ]*\d{4})? by (.+)"
)
# After "by" these give a means, a measure, a deadline or a place, and not who did it.
_NOT_AGENTS = DATES | word_set("""
    end time way hour day week month year deadline card cheque check transfer post mail email phone
    door window sea river factor margin vote majority name number percent amount method process""")
_NO_AGENT = word_set("increase reduce raise improve pay place locate stop move order rule")
_NO_PASSIVE = word_set("""
    begin lose make take hold form follow cause increase reduce improve move return offer lead
    finish open close stop break change represent succeed share catch carry draw""")
# What a customer has done for them, so that leaving out the "I" changes nothing.
_SERVICES = word_set("""
    activate add block cancel change close deactivate delete disable enable fix freeze link lock
    move refund remove renew repair replace reschedule reset restore reverse revert terminate
    transfer unblock unfreeze unlock update upgrade verify""")
_WISH = re.compile(
    r"(?:((?:how|where|when) (?:do|can)|can|could) i|(i(?: want| need| would like|['’]d like)) to"
    r"|((?:can|could|would) you(?: please)?|please)) (\w+) ((?:my|this|the|our) .+?)"
    r"((?: (?:to|from|into) (?:my|the|a|another|\d)[\w ]*)?(?:,? please| (?:if|because) .*)?)",
    re.IGNORECASE,
)


def voice(text: Text, rng: Random) -> str | None:
    return text.pick(rewrites(text, (_statement, _last_clause, _own_clause, _wish, _question)), rng)


def _statement(sentence: str, *, opens: bool = True) -> Iterator[str]:
    if (
        " by " not in sentence
        and BY_PARTICIPLE.keys().isdisjoint(words_of(sentence))
        and BY_PAST.keys().isdisjoint(words_of(sentence))
    ):
        return
    opening = found[0] if (found := _OPENING.match(sentence)) else ""
    clause = clause_of(sentence[len(opening) :])
    if clause is None or not (tail := _TAIL.search(clause.predicate)):
        return
    predicate, rest = clause.predicate[: tail.start()], clause.predicate[tail.start() :]
    if is_scoped(f"{clause.subject} {predicate}") or persons_in(predicate) or persons_in(rest):
        return
    # "and the…" may go on with the same noun phrase.
    if " and " in tail[0] and clause_of(clause.predicate[tail.end() :]) is None:
        return
    if "," in clause.subject:
        return
    subject = lowered(clause.subject)
    for new in (*_to_active(subject, predicate), *_to_passive(subject, predicate)):
        yield opening + new + rest if opening or not opens else opened_like(sentence, new + rest)


def _last_clause(sentence: str) -> Iterator[str]:
    """Change the clause after "but" or "because", and leave what comes before it."""
    for joint in _JOINT.finditer(sentence):
        before = sentence[: joint.end()]
        yield from (before + new for new in _statement(sentence[joint.end() :], opens=False))


def _own_clause(sentence: str) -> Iterator[str]:
    """Change a clause that another follows, unless that one points back at its subject."""
    for start, end in own_clauses(sentence)[:-1]:
        if not persons_in(sentence[end:]):
            for new in _statement(sentence[start:end], opens=not start):
                yield sentence[:start] + new + sentence[end:]


def _to_active(subject: str, predicate: str) -> Iterator[str]:
    found = _PASSIVE.fullmatch(predicate)
    verb = BY_PARTICIPLE.get(found[3]) if found else None
    if not found or not verb or not verb.has_passive or verb.base in _NO_AGENT:
        return
    be, adverb, _, date, agent = found.groups("")
    if not is_noun_phrase(agent) or not _NOT_AGENTS.isdisjoint(words_of(agent)) or has_year(agent):
        return
    # "Ann was also praised by Bob" adds a praiser; "Bob also praised Ann" would add to Bob's deeds.
    if adverb != "also ":
        done = _conjugate(verb, be, is_plural(agent))
        yield f"{agent} {adverb}{done} {_AS_OBJECT.get(subject.lower(), subject)}{date}"


def _conjugate(verb: Verb, be: str, plural: bool) -> str:
    if be in ("was", "were"):
        return verb.past
    if be in ("is", "are"):
        return verb.base if plural else third_person(verb.base)
    have = "had" if be == "had been" else "have" if plural else "has"
    return f"{have} {verb.participle}"


def _to_passive(subject: str, predicate: str) -> Iterator[str]:
    word, _, thing = predicate.partition(" ")
    is_perfect = word in ("has", "have")
    if is_perfect:
        word, _, thing = thing.partition(" ")
    verb = (BY_PARTICIPLE if is_perfect else BY_PAST).get(word)
    if not verb or not verb.has_passive or verb.base in _NO_PASSIVE or subject.lower() in SUBJECTS:
        return
    is_agent = subject.lower() in ("someone", "somebody") or is_noun_phrase(subject)
    if is_agent and thing and is_noun_phrase(thing) and DATES.isdisjoint(words_of(thing)):
        forms = ("has been", "have been") if is_perfect else ("was", "were")
        agent = subject.lower() if subject.lower().startswith("some") else subject
        yield f"{thing} {forms[is_plural(thing)]} {verb.participle} by {agent}"


def _wish(sentence: str) -> Iterator[str]:
    """How do I reset my PIN → How can my PIN be reset."""
    found = _WISH.fullmatch(sentence)
    if not found or found[4] not in _SERVICES or not is_noun_phrase(found[5]):
        return
    asking, wanting, requesting, base, thing, rest = found.groups()
    done = BY_BASE[base].participle
    if " and " in rest or " or " in rest:
        return
    if asking:
        yield f"{asking.replace(' do', ' can')} {thing} be {done}{rest}"
    elif wanting:
        yield f"{wanting} {thing} to be {done}{rest}"
    else:
        yield f"{requesting} have {thing} {done}{rest}"


def _question(sentence: str) -> Iterator[str]:
    """Who wrote the book → Who was the book written by."""
    first, _, rest = sentence.partition(" ")
    word, _, thing = rest.partition(" ")
    verb = BY_PAST.get(word) if first.lower() == "who" else None
    if (
        verb
        and verb.has_passive
        and verb.base not in _NO_PASSIVE
        and thing
        and is_noun_phrase(thing)
    ):
        yield f"{first} {'were' if is_plural(thing) else 'was'} {thing} {verb.participle} by"
