"""Word the first of a subject's two predicates so that it can stand before the subject."""

import re

from morphtrace_evals.metamorphic.operators.english.clauses import Clause
from morphtrace_evals.metamorphic.operators.english.dictionary import gerund_of, verb_of
from morphtrace_evals.metamorphic.operators.english.lexicon import BE
from morphtrace_evals.metamorphic.operators.english.phrase import Phrase, Pieces
from morphtrace_evals.metamorphic.operators.english.references import leans
from morphtrace_evals.metamorphic.operators.english.structure import is_negated
from morphtrace_evals.text.words import word_set

_HAVE = ("has", "have", "had")
_NOT_DESCRIBED = word_set("i we you this that someone somebody")
_TIMELESS = word_set("can may must")
_LASTING = word_set("""
    included incorporated contained featured consisted covered comprised owned belonged
    corresponded represented""")
_PLACED = word_set("situated located based known composed often usually generally")
_STAGES = word_set("starts begins continues ends becomes reaches returns finishes dies")
# What follows one of these came after it.
_STEPS = word_set("""
    became began started left went came moved returned arrived reached joined entered retired
    married graduated attended studied grew won lost fell finished completed sailed qualified
    trained defeated emigrated migrated immigrated escaped fled resigned captured conquered
    invaded landed emerged settled signed received bought acquired did crossed""")
_LATER = word_set("then later soon eventually finally subsequently afterwards")
_NOW = word_set("now currently today still")
_EARLIER = word_set("previously earlier had formerly originally")


def as_opening(first: Clause, second: Clause, joint: str, *, has_comma: bool) -> Pieces | None:
    """She was born in Rome and… → "born in Rome"."""
    predicate, concedes = first.predicate, joint != "and"
    if joint == "so" or first.subject.first in _NOT_DESCRIBED or first.subject.tags[-1] == ",":
        return None
    if is_negated(predicate) or "S" in predicate.tags or first.verb == "died":
        return None
    adverb, after = predicate[: first.verb_at], predicate[first.verb_at + 1 :]
    if adverb.has(_LATER | {"also"}) or after.first in ("then", "also"):
        return None
    if first.verb in BE:
        return None if adverb else _as_description(first, after, second, concedes=concedes)
    if first.verb in _HAVE and re.match("r?[eb]", after.tags):
        is_earlier = second.verb != "had" and second.predicate.tags[0] not in "de"
        return ("despite" * concedes, "having", after) if is_earlier and not adverb else None
    if not concedes and _is_over(first, second) and (past := verb_of(first.verb)):
        return ("having", adverb, past.participle, after)
    doing = _gerund(first)
    link = "despite" if concedes else _link(first, second, has_comma=has_comma)
    return (link, adverb, doing, after) if doing and link is not None and after else None


def _as_description(
    first: Clause, what: Phrase, second: Clause, *, concedes: bool
) -> Pieces | None:
    if first.is_passive:
        return ("although", what) if concedes else ("having been" * (what.first == "first"), what)
    # With no verb of its own, what once was would take the tense of the second half.
    if first.verb in ("was", "were") and second.is_present:
        return None
    if concedes:
        return None if what.tags[0] in "tg" else ("despite being", what)
    is_role = what.first in ("a", "an", "the")
    if what.first in ("a", "an") and first.verb in ("is", "was") and first.subject.tags[0] in "NIi":
        return (what,)
    # A short "was late and left" gives a cause.
    is_fact = is_role or (
        len(what) > 4 and what.tags[0] in "ran" and not is_negated(second.predicate)
    )
    return ("as well as being", what) if is_fact and not second.predicate.has(_LATER) else None


def _is_over(first: Clause, second: Clause) -> bool:
    """Tell a dated event from what holds now: "opened in 1990 and has grown since"."""
    is_now = second.verb in ("has", "have") or second.predicate[:3].has(_NOW)
    return (
        is_now
        and "Y" in first.predicate.tags
        and first.predicate.tags[first.verb_at] in "dV"
        and not is_state(first)
    )


def _link(first: Clause, second: Clause, *, has_comma: bool) -> str | None:
    """Choose the word before "doing…", which may be none. Return None if unsure."""
    predicates = (first.predicate, second.predicate)
    years = [re.findall(r"\b\d{4}\b", str(predicate)) for predicate in predicates]
    if all(years):
        return "after" if max(years[0]) < min(years[1]) else None
    if second.predicate.has(_EARLIER) or is_negated(second.predicate):
        return None
    if second.predicate[:2].has(_LATER) or (first.verb in _STEPS and not is_state(second)):
        is_role = second.verb in BE and not second.is_passive
        return None if is_role or is_state(first) else "after"
    # What a named person does is told in order, and "…and sold them" builds on the first half.
    is_thing = first.subject.tags[0] not in "NI" or first.subject.first == "they"
    is_brief = min(map(len, predicates)) < 6 and not has_comma
    is_story = any(years) or not {first.verb, second.verb}.isdisjoint(_STEPS | _STAGES)
    builds_on = re.search("[oiI]", first.predicate.tags + second.predicate.tags)
    is_result = second.is_passive and not is_state(second)
    if is_story or builds_on or is_result or (is_brief and not is_thing):
        return None
    # A bare "doing…" leaves open whether two deeds were one, or came in turn.
    are_facts = is_state(first) or first.verb == "had" or (is_thing and not leans(second.predicate))
    return "in addition to" if are_facts else ""


def _gerund(clause: Clause) -> str | None:
    if clause.verb in _HAVE:
        return "having"
    if clause.verb == "did" and clause.predicate.tags[1] in "Dan":
        return "doing"
    verb = None if clause.predicate.tags[clause.verb_at] == "X" else verb_of(clause.verb)
    return gerund_of(verb.base) if verb else None


def is_state(clause: Clause) -> bool:
    """What is told in the present tense holds at any time, and so does what a thing was."""
    verb = clause.verb
    if verb in ("was", "were"):
        is_event = re.match("r*Xr*[egw]", clause.predicate.tags) and not clause.predicate[:3].has(
            _PLACED
        )
        return not is_event and "Y" not in clause.predicate.tags
    if verb in ("will", "would"):
        return re.match("Xb[pDan]", clause.predicate.tags) is not None
    return verb in _TIMELESS or verb in _LASTING or (clause.is_present and verb not in _STAGES)
