"""Turn an active clause passive, or a passive one active."""

import re
from collections.abc import Iterator
from itertools import pairwise
from random import Random

from morphtrace_evals.metamorphic.operators.english.clauses import clause_of, is_plural
from morphtrace_evals.metamorphic.operators.english.dates import DATE
from morphtrace_evals.metamorphic.operators.english.dictionary import verb_of
from morphtrace_evals.metamorphic.operators.english.lexicon import (
    BY_BASE,
    BY_PARTICIPLE,
    BY_PAST,
    BY_THIRD_PERSON,
    MODALS,
    Verb,
    third_person,
)
from morphtrace_evals.metamorphic.operators.english.phrase import Phrase, Pieces
from morphtrace_evals.metamorphic.operators.english.places import Place
from morphtrace_evals.metamorphic.operators.english.references import leans, persons_in
from morphtrace_evals.metamorphic.operators.english.rewriting import (
    behind_opener,
    in_clauses,
    rewritten,
)
from morphtrace_evals.metamorphic.operators.english.structure import (
    is_direct_question,
    is_request,
    is_scoped,
    is_simple,
)
from morphtrace_evals.metamorphic.operators.text import Text
from morphtrace_evals.text.protected import DATES
from morphtrace_evals.text.words import phrase_set, word_map, word_set

_AS_OBJECT = word_map("i:me we:us he:him she:her they:them it:it you:you")
_NOUNS = r"(?:D|Q(?=[anmvzyN]))?(?:[a9NnmvzyY]*D)?[a9NnmvzyY]*(?:[Nnmvzy]|(?<=D)a)\(?"
_PARTY = re.compile(rf"{_NOUNS}(?:f{_NOUNS}){{0,2}}|N+cN+")
_PASSIVE = re.compile(r"X(b?)(r{0,2})e((?:[pts][^Bcdeg,]+)?)B")
_ACTIVE = re.compile(r"(X?)(r?)[edVzw]")
# What may stay behind when the noun phrase before it moves: it tells of the verb, not the noun.
_OF_THE_VERB = phrase_set(
    "during, after, before, following, until, as, in order to, yesterday, today, again"
)
_BEHIND_A_NAME = word_set("in on at for to through with under using")
# After "by" these give a means, a measure, a deadline or a place, and not who did it.
_NOT_AGENTS = DATES | word_set("""
    end time way hour day week month year deadline card cheque check transfer post mail email phone
    door window sea river factor margin vote majority name number percent amount method process
    charter decree""")
_NO_AGENT = word_set("""
    increase reduce raise improve pay place locate stop move order rule bear know mean survive give
    multiply divide measure situate marry call name connect link reach go get do decrease
    extend delay shorten travel characterize characterise define determine""")
_NO_PASSIVE = word_set("""
    begin lose make take hold form follow cause increase reduce improve move return offer lead
    finish open close stop break change represent succeed share catch carry draw receive""")
# What a customer has done for them, so that leaving out the "I" changes nothing.
_SERVICES = word_set("""
    activate add block cancel change close deactivate delete disable enable fix freeze link lock
    move refund remove renew repair replace reschedule reset restore reverse revert terminate
    transfer unblock unfreeze unlock update upgrade verify""")
_ARTICLES = word_set("a an the")
_NO_THINGS = word_set("online asap last next somewhere")
_WISH = re.compile(
    r"((?:how|where|when) (?:do|can)|can|could) i |(i (?:want|need|would like|'d like)) to "
    r"|((?:can|could|would) you(?: please)?|please) "
)
_AFTER_WISH = re.compile(
    r"(?:(?:to|from|into) (?:my|the|a|another|\d)[\w ]*?)?(?: ?,? ?please| ?(?:if|because) .*)?"
)


def voice(text: Text, rng: Random) -> str | None:
    return text.pick(rewritten(text, *_RULES), rng)


def _turn(place: Place) -> Iterator[Pieces]:
    """Change a clause unless what follows takes up its subject, or describes its last noun."""
    opening, subject, predicate = place.clause
    turned = [*_to_active(subject, predicate), *_to_passive(subject, predicate)]
    if not turned or "," in subject.tags or place.before.words[-1:] == ["until"]:
        return
    following = place.after.trimmed()
    is_asked = is_direct_question(following) or is_request(following)
    if (
        following
        and not is_asked
        and not (re.match("[cCSs][^de]", following.tags) and clause_of(following[1:]))
    ):
        return
    # "Having paid, …" needs its subject to stay.
    if re.match("[sSpr]?[gde]", opening.tags) or is_scoped(subject) or is_scoped(predicate):
        return
    points_back = persons_in(predicate) or persons_in(following) - persons_in(subject[:1])
    if is_simple(predicate) and not points_back:
        yield from ((opening, *pieces) for pieces in turned)


def _split_party(phrase: Phrase) -> tuple[Phrase, Phrase] | None:
    """Part the noun phrase that opens `phrase` from what tells of the verb."""
    found = _PARTY.match(phrase.tags)
    if not found or found.end() > 12:
        return None
    party, rest = phrase[: found.end()], phrase[found.end() :]
    if party.has(DATES) or re.search(",(?![NY])|[cde]", rest.tags[1:]) or leans(party[1:]):
        return None
    said = rest.trimmed()
    is_after_name = party.tags[-1] == "N" and rest.first in _BEHIND_A_NAME
    is_apart = not rest or DATE.match(said.tags) or rest.first in _OF_THE_VERB or is_after_name
    return (party, rest) if is_apart else None


def _to_active(subject: Phrase, predicate: Phrase) -> Iterator[Pieces]:
    if not (found := _PASSIVE.match(predicate.tags)):
        return
    adverb, middle = (predicate[slice(*found.span(group))] for group in (2, 3))
    done = predicate.words[found.end(2)]
    verb = BY_PARTICIPLE.get(done) or verb_of(done)
    split = _split_party(predicate[found.end() :])
    if not verb or verb.participle != done or verb.base in _NO_AGENT or not split:
        return
    agent, rest = split
    is_named = agent.tags.rstrip("(")[-1] == "N"
    # A bare noun is a means: "by hand", "by accident".
    is_doer = (is_named or agent.tags[0] == "D" or is_plural(agent)) and "Y" not in agent.tags
    is_heavy = len(subject) > (6 if middle or rest else 12)
    # "Ann was also praised by Bob" adds a praiser; "Bob also praised Ann" would add to Bob's deeds.
    if not is_doer or agent.has(_NOT_AGENTS) or is_heavy or "also" in adverb.words:
        return
    if (is_named or not middle) and subject.first != "there":
        helper = " ".join(predicate.words[: found.end(1)])
        if forms := _conjugate(verb, helper, is_plural(agent)):
            thing = _AS_OBJECT.get(subject.first, subject)
            yield agent, forms[0], adverb, forms[1], thing, middle, rest


def _conjugate(verb: Verb, helper: str, plural: bool) -> tuple[str, str] | None:
    """Return the auxiliary, which may be empty, and the verb."""
    first, _, second = helper.partition(" ")
    if helper in ("was", "were"):
        return "", verb.past
    if helper in ("is", "are"):
        return "", verb.base if plural else third_person(verb.base)
    if first in MODALS and second == "be":
        return first, verb.base
    if first in ("has", "have", "had") and second == "been":
        return "had" if first == "had" else "have" if plural else "has", verb.participle
    return None


def _to_passive(subject: Phrase, predicate: Phrase) -> Iterator[Pieces]:
    if not (found := _ACTIVE.match(predicate.tags)):
        return
    helper, word = predicate.first if found[1] else "", predicate.words[found.end() - 1]
    verb = _transitive(helper, word)
    if not verb or not (split := _split_party(predicate[found.end() :])):
        return
    (thing, rest), adverb = split, predicate[slice(*found.span(2))]
    is_doer = subject.words in (["someone"], ["somebody"]) or _PARTY.fullmatch(subject.tags)
    # Behind a title, "on…" or "in…" may be the rest of it.
    is_cut = rest.first in _BEHIND_A_NAME and not DATE.match(rest.tags)
    is_double = any(  # "charged my account a fee"
        word in _ARTICLES and before != "of" for before, word in pairwise(thing.words)
    )
    if not is_doer or is_cut or is_double or adverb.first in ("also", "just"):
        return
    plural = is_plural(thing)
    if helper in MODALS:
        be: Pieces = (helper, adverb, "be")
    elif helper:
        be = ("had" if helper == "had" else ("has", "have")[plural], adverb, "been")
    else:
        be = ((("was", "were") if word == verb.past else ("is", "are"))[plural], adverb)
    yield thing, *be, verb.participle, "by", subject, rest


def _transitive(helper: str, word: str) -> Verb | None:
    """Return the verb that `word` is a form of behind `helper`, if it has a passive."""
    if helper in MODALS:
        verb = BY_BASE.get(word)
    elif helper:
        verb = BY_PARTICIPLE.get(word) if helper in ("has", "have", "had") else None
    else:
        verb = BY_PAST.get(word) or BY_THIRD_PERSON.get(word)
    return verb if verb and verb.has_passive and verb.base not in _NO_PASSIVE else None


def _wish(sentence: Phrase) -> Iterator[Pieces]:
    """How do I reset my PIN → How can my PIN be reset."""
    found = _WISH.match(" ".join(sentence.words[:6])) if sentence.has(_SERVICES) else None
    if not found:
        return
    at = found[0].count(" ")
    party = re.match("[DQ][a9Nnmvzy]{1,4}", sentence.tags[at + 1 :])
    if sentence.words[at] not in _SERVICES or not party:
        return
    thing, rest = sentence[at + 1 : at + 1 + party.end()], sentence[at + 1 + party.end() :]
    if thing.first not in ("my", "this", "the", "our") or "c" in rest.tags or thing.has(_NO_THINGS):
        return
    done = BY_BASE[sentence.words[at]].participle
    if not _AFTER_WISH.fullmatch(" ".join(rest.words)):
        return
    if found[1]:
        yield found[1].replace(" do", " can"), thing, "be", done, rest
    elif found[2]:
        yield sentence[: at - 1], thing, "to be", done, rest
    else:
        yield sentence[:at], "have", thing, done, rest


def _question(sentence: Phrase) -> Iterator[Pieces]:
    """Who wrote the book → Who was the book written by."""
    if sentence.first != "who" or sentence.words[1] not in BY_PAST:
        return
    verb, thing = _transitive("", sentence.words[1]), sentence[2:]
    if verb and len(thing) < 6 and thing.tags[0] in "DN" and _PARTY.fullmatch(thing.tags):
        yield "who", "were" if is_plural(thing) else "was", thing, verb.participle, "by"


_RULES = (in_clauses(_turn), behind_opener(_wish, _question))
