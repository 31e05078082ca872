"""The closed word classes of English, and its everyday verbs and nouns."""

from typing import NamedTuple

from morphtrace_evals.text.words import word_set

POSSESSIVES = word_set("my your his her its our their")
DETERMINERS = POSSESSIVES | word_set("the a an this these those")
SUBJECTS = word_set("i you he she it we they")
BE = word_set("am is are was were")
MODALS = word_set("can could will would should shall may might must")
AUXILIARIES = BE | MODALS | word_set("do does did has have had cannot")
PREPOSITIONS = word_set("""
    about above across after against along among around as at before behind below beside between
    beyond by despite during for from in inside into like near of off on onto out outside over per
    since through throughout to toward towards under until up upon via with within without""")
QUESTION_WORDS = word_set("what why how when where who whom whose which")
SUBORDINATORS = word_set("""
    if when whenever because although though while whereas after before since once until unless""")
CONJUNCTIONS = word_set("""
    and but or nor so yet because although though while whereas if unless whether that than""")
# Their reach depends on word order: "everyone saw a film" is not "a film was seen by everyone".
QUANTIFIERS = word_set("""
    all any anyone anything both each either every everyone everything few many most only even
    some several such""")
ADVERBS = word_set("""
    again already also always back currently down ever here however instead just later now often
    once please soon still then there therefore thus too very well away together ago""")
# What follows one of these may be what was said, thought or asked.
REPORTING = word_set("""
    whether say says said think thinks thought believe believes believed know knows knew tell tells
    told ask asked wonder wondering see check sure claim claims claimed argue argued argues state
    states stated suggest suggested suggests remind remember notify verify confirm decide explain
    understand idea mind care happens happen means mean meant seems like hear heard guess suppose
    warned reported announced promised noticed shows showed shown realized realised hope seeing
    checking asking knowing testing""")
PERIODS = word_set("""
    minute minutes hour hours day days week weeks month months year years decade decades century
    centuries season seasons period time""")
FUNCTION_WORDS = (
    DETERMINERS
    | SUBJECTS
    | PREPOSITIONS
    | QUESTION_WORDS
    | CONJUNCTIONS
    | QUANTIFIERS
    | ADVERBS
    | word_set("me him us them be been being mine yours much more")
)


class Verb(NamedTuple):
    base: str
    past: str
    participle: str
    has_passive: bool


# Verbs whose object can become the subject of a passive.
_TRANSITIVE = """
    absorb accept accompany acquire activate add address administer adopt affect allocate
    amend analyse analyze annex announce appoint approve arrange arrest assess assign attack
    attract authenticate authorise authorize ban/banned begin/began/begun block bomb book boost
    break/broke/broken bring/brought broadcast/broadcast build/built buy/bought calculate
    cancel/cancelled capture carry catch/caught cause celebrate challenge change charge check
    choose/chose/chosen cite classify close coin collect combine command commission compile
    complete compose compute condemn conduct confirm connect conquer construct consume
    control/controlled convert coordinate correct cover create credit criticise criticize damage
    deactivate decline deduct defeat defend define delay delete deliver demolish demonstrate deny
    deploy deposit describe design destroy detect determine develop devise direct disable
    discover dismiss display disrupt distribute divide document dominate donate draft
    draw/drew/drawn eat/ate/eaten edit elect emphasise emphasize employ enable encourage endorse
    enforce erase establish evaluate examine exchange exclude execute exhibit expel/expelled
    explain exploit explore export favor favour finance find/found finish fix flag/flagged follow
    forbid/forbade/forbidden form formulate found freeze/froze/frozen fund generate govern hack
    halt handle highlight hire hold/held host identify ignore illustrate implement import impose
    improve increase influence initiate inspect inspire install interpret interrupt introduce
    invade invent investigate invite issue justify kill launch lead/led limit link locate lock
    lose/lost maintain make/made manage manufacture misplace modify monitor motivate move murder
    neglect negotiate nominate observe obtain occupy offer open operate oppose order organise
    organize outline overthrow/overthrew/overthrown overturn own paint pay/paid perform pioneer
    place praise precede preclude predict prepare present preserve prevent print process produce
    prohibit promote prompt propose protect provide publicise publish purchase question raise
    ratify reaffirm rebuild/rebuilt receive recognise recognize recommend record recover recruit
    redeem reduce refine refund refuse register regulate reinforce reject release remove renew
    repair repeal replace report represent request reschedule rescue reserve reset/reset resolve
    restore restrict retain retrieve return reverse revert review revise revive revoke rule
    schedule seize select sell/sold send/sent shape share ship/shipped sign sing/sang/sung slow
    solve sponsor steal/stole/stolen stimulate stop/stopped strengthen submit/submitted succeed
    supply support suppress surpass surround suspend swallow take/took/taken terminate test
    threaten track train transfer/transferred transform translate transport trigger unblock
    undermine unfreeze/unfroze/unfrozen unlock update upgrade upload use utilise utilize validate
    verify violate weaken win/won withdraw/withdrew/withdrawn write/wrote/written"""
_OTHER = """
    agree allow appear apply argue arrive ask attempt attend become/became/become believe belong
    call claim come/came/come compete consider consist contain continue cost/cost crash decide
    depend die disappear drive/drove/driven drop/dropped emigrate end enter exist expect expire fail
    fall/fell/fallen feel/felt fight/fought fly/flew/flown forget/forgot/forgotten get/got/gotten
    give/gave/given go/went/gone graduate grow/grew/grown happen hear/heard help hope include join
    keep/kept know/knew/known learn leave/left let/let lie/lay/lain like live look marry
    mean/meant meet/met name need note notice occur/occurred pass plan/planned play
    prefer/preferred put/put reach read/read realise realize refer/referred remain remember remind
    require resign retire rise/rose/risen run/ran/run say/said score see/saw/seen seem serve set/set
    settle show/showed/shown speak/spoke/spoken spend/spent stand/stood start state stay study
    suggest teach/taught tell/told think/thought travel try turn understand/understood visit wait
    want watch wonder work"""
_NOUNS = word_set("""
    account address alarm amount answer apartment appointment balance bank battery benefit bill
    birthday brand business calendar calorie card cash chicken city code company contact cost
    country coupon currency customer date debit delivery detail device dinner direction discount
    document email error event extra fact family fee file flight food fraud free friend funny good
    health holiday home hotel house idea insurance interest invoice item joke language last late
    life light limit list long luggage meal meeting message minimum money music name news next
    number office online package parcel passport password people phone point policy price problem
    product question rate ready reason receipt recipe restaurant reward right room safe score screen
    service size song speed status store subscription table taxes thank thing ticket time tire
    traffic trip vacation virtual voice volume water weather wrong""")
_ENDINGS = ("tion", "sion", "ment", "ness", "able", "ible", "ful", "ous", "ive", "ity", "ing", "ed")


def _verbs(entries: str, has_passive: bool) -> list[Verb]:
    verbs = []
    for entry in entries.split():
        base, *forms = entry.split("/")
        stem = f"{base[:-1]}i" if base[-1] == "y" and base[-2] not in "aeo" else base
        forms = forms or [f"{stem.removesuffix('e')}ed"]
        verbs.append(Verb(base, forms[0], forms[-1], has_passive))
    return verbs


def third_person(base: str) -> str:
    if base[-1] == "y" and base[-2] not in "aeo":
        return f"{base[:-1]}ies"
    return f"{base}es" if base.endswith(("s", "sh", "ch", "x", "o")) else f"{base}s"


_VERBS = _verbs(_TRANSITIVE, True) + _verbs(_OTHER, False)
BY_BASE = {verb.base: verb for verb in _VERBS}
BY_PAST = {verb.past: verb for verb in _VERBS}
BY_PARTICIPLE = {verb.participle: verb for verb in _VERBS}
BY_THIRD_PERSON = {third_person(verb.base): verb for verb in _VERBS}
_COMMON = _NOUNS.union(BY_BASE, BY_PAST, BY_PARTICIPLE, BY_THIRD_PERSON)


def is_common(word: str) -> bool:
    """Tell whether a lower-case word is surely not a name."""
    return (
        word in _COMMON
        or word.removesuffix("s") in _NOUNS
        or (len(word) > 5 and word.removesuffix("s").endswith(_ENDINGS))
    )
