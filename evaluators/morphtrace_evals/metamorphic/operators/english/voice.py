"""Turn an active clause passive, or a passive one active."""

import re
from collections.abc import Iterator
from random import Random

from morphtrace_evals.metamorphic.operators.english.capitals import lowered, opened_like, rewritten
from morphtrace_evals.metamorphic.operators.english.clauses import (
    DATE,
    Clause,
    clause_of,
    split_opening,
)
from morphtrace_evals.metamorphic.operators.english.dictionary import lemmas_of, verb_of
from morphtrace_evals.metamorphic.operators.english.lexicon import (
    BY_BASE,
    BY_PARTICIPLE,
    BY_PAST,
    BY_THIRD_PERSON,
    DETERMINERS,
    FUNCTION_WORDS,
    MODALS,
    SUBJECTS,
    Verb,
    third_person,
)
from morphtrace_evals.metamorphic.operators.english.nouns import is_noun_phrase, is_plural
from morphtrace_evals.metamorphic.operators.english.references import persons_in
from morphtrace_evals.metamorphic.operators.english.structure import is_simple, own_clauses
from morphtrace_evals.metamorphic.operators.english.words import has_year, is_scoped, words_of
from morphtrace_evals.metamorphic.operators.text import Text
from morphtrace_evals.text.protected import DATES
from morphtrace_evals.text.words import word_map, word_set

_AS_OBJECT = word_map("i:me we:us he:him she:her they:them it:it you:you")
_PASSIVE = re.compile(
    r"(was|were|is|are|(?:has|have|had) been|(?:can|could|may|might|must|will|would|should) be) "
    r"((?:(?:also|later|then|first|often|now|\w+ly) ){0,2})([a-z]+)"
    r"((?: (?:in|on|at|to|from|into|as|for|during) (?:(?! by )[^,])+(?:, \d{4})?)?) by (.+)"
)
# What may stay behind when the noun phrase before it moves: it tells of the verb, not the noun.
_ADJUNCT = re.compile(
    rf"(?: ?,)? (?:{DATE}|yesterday|today|again)$|(?: ?,)? (?={DATE}(?: ?,| [a-z]))"
    r"| (?=(?:during|after|before|following|between \d|from \d|until|as (?!well)|in order to) ?\b)"
    r"|$"
)
_AFTER_NAME = re.compile(r" (?=(?:in|on|at|for|to|through|with|under|using) [^,]+$)")
_ACTIVE = re.compile(r"(ha(?:s|ve|d) )?((?:later|then|first|often|now|\w+ly) )?([a-z]+) (.+)")
_PASSIVE_FORMS = frozenset(
    word
    for forms in (BY_PAST, BY_PARTICIPLE, BY_THIRD_PERSON)
    for word, verb in forms.items()
    if verb.has_passive
)
_ASKS = re.compile(r", (?=(?:what|how|can|could|why|please)\b)")
# After "by" these give a means, a measure, a deadline or a place, and not who did it.
_NOT_AGENTS = DATES | word_set("""
    end time way hour day week month year deadline card cheque check transfer post mail email phone
    door window sea river factor margin vote majority name number percent amount method process""")
_NO_AGENT = word_set("""
    increase reduce raise improve pay place locate stop move order rule bear know mean survive give
    multiply divide measure situate marry call name connect link reach go get do decrease
    extend delay shorten travel characterize characterise define determine""")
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
    return text.pick(rewritten(text, (_each_clause, _wish, _question)), rng)


def _each_clause(sentence: str) -> Iterator[str]:
    """Change any clause with a subject of its own, unless a later one points back at that."""
    words = words_of(sentence)
    if "by" not in words and _PASSIVE_FORMS.isdisjoint(words):
        return
    for start, end in own_clauses(sentence):
        end = ask.start() if (ask := _ASKS.search(sentence, start, end)) else end
        opening, main = split_opening(sentence[start:end])
        clause = clause_of(main)
        if not clause or "," in clause.subject or persons_in(clause.predicate):
            continue
        if persons_in(sentence[end:]) - persons_in(clause.subject[:5]) or is_scoped(main):
            continue
        moved = Clause(lowered(clause.subject), clause.predicate)
        for new in (*_to_active(moved), *_to_passive(moved)):
            yield opened_like(sentence, sentence[:start] + opening + new + sentence[end:])


def _split_object(part: str) -> tuple[str, str] | None:
    """Part the noun phrase that opens `part` from what tells of the verb."""
    cuts = [found.start() for pattern in (_AFTER_NAME, _ADJUNCT) if (found := pattern.search(part))]
    for cut in sorted(cuts):
        thing, rest = part[:cut], part[cut:]
        is_name = thing.rpartition(" ")[2][:1].isupper()
        if thing and _is_party(thing) and (is_name or _ADJUNCT.match(rest)):
            is_one = is_simple(f"it{rest}") and not re.search(r", (?!\d)", rest[3:])
            return (thing, rest) if is_one else None
    return None


def _is_party(part: str) -> bool:
    """Accept a short noun phrase, with a title before a name or one "of"."""
    head, _, owner = part.partition(" of ")
    if is_noun_phrase(part) or (owner and is_noun_phrase(head) and is_noun_phrase(owner)):
        return True
    words = part.replace(" 's ", " ").replace("'s ", " ").split(" ")
    words = words[words[0].lower() in DETERMINERS :]
    if not 0 < len(words) <= 6 or not all(word.replace("-", "").isalpha() for word in words):
        return False
    is_plain = all(
        word[0].isupper()
        or (
            word not in FUNCTION_WORDS
            and not word.endswith(("ing", "ed", "ly"))
            and {"noun", "adj"} & lemmas_of(word).keys()
        )
        for word in words
    )
    return bool(is_plain) and (words[-1][0].isupper() or "noun" in lemmas_of(words[-1]))


def _to_active(clause: Clause) -> Iterator[str]:
    if not (found := _PASSIVE.fullmatch(clause.predicate)):
        return
    be, adverb, done, middle, after = found.groups("")
    verb = BY_PARTICIPLE.get(done) or verb_of(done)
    if not verb or verb.participle != done or verb.base in _NO_AGENT:
        return
    agent, rest = _split_object(after) or ("", "")
    if not agent or not _NOT_AGENTS.isdisjoint(words_of(agent)) or has_year(agent):
        return
    is_named = agent.rpartition(" ")[2][0].isupper()
    # A bare noun is a means: "by hand", "by accident".
    is_doer = is_named or agent.partition(" ")[0] in DETERMINERS or is_plural(agent)
    # In "was moved to a site owned by Ann", the "by" belongs to another verb.
    has_verb = any(word.endswith("ed") or word in BY_PARTICIPLE for word in words_of(middle))
    is_heavy = len(words_of(clause.subject)) > (6 if middle or rest else 12)
    # "Ann was also praised by Bob" adds a praiser; "Bob also praised Ann" would add to Bob's deeds.
    if is_doer and (is_named or not middle) and not (has_verb or is_heavy or "also" in adverb):
        thing = _AS_OBJECT.get(clause.subject.lower(), clause.subject)
        *helper, last = _conjugate(verb, be, is_plural(agent)).split(" ")
        yield f"{' '.join([agent, *helper])} {adverb}{last} {thing}{middle}{rest}"


def _conjugate(verb: Verb, be: str, plural: bool) -> str:
    if be in ("was", "were"):
        return verb.past
    if be in ("is", "are"):
        return verb.base if plural else third_person(verb.base)
    if (modal := be.removesuffix(" be")) in MODALS:
        return f"{modal} {verb.base}"
    have = "had" if be == "had been" else "have" if plural else "has"
    return f"{have} {verb.participle}"


def _to_passive(clause: Clause) -> Iterator[str]:
    subject, predicate = clause
    found = _ACTIVE.fullmatch(predicate)
    if not found or subject.lower() in (*SUBJECTS, "this", "these", "there"):
        return
    helper, adverb, word, after = found.groups("")
    verb = BY_PARTICIPLE.get(word) if helper else BY_PAST.get(word) or BY_THIRD_PERSON.get(word)
    if not verb or not verb.has_passive or verb.base in _NO_PASSIVE:
        return
    thing, rest = _split_object(after) or ("", "")
    is_somebody = subject.lower() in ("someone", "somebody")
    # Behind a title, "on…" or "in…" may be the rest of it.
    if re.match(r" (?!in \d|on \d)(?:in|on|at|for|to|with) ", rest) and thing[0].isupper():
        return
    if (
        not thing
        or not (is_somebody or _is_party(subject))
        or not DATES.isdisjoint(words_of(thing))
    ):
        return
    if helper:
        forms = ("had", "had") if helper == "had " else ("has", "have")
        be = f"{forms[is_plural(thing)]} {adverb}been "
    else:
        forms = ("was", "were") if word == verb.past else ("is", "are")
        be = f"{forms[is_plural(thing)]} {adverb}"
    yield f"{thing} {be}{verb.participle} by {subject.lower() if is_somebody else subject}{rest}"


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
