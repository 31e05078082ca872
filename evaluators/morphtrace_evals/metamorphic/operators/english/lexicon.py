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
    accept acquire activate add adopt announce approve arrange assign attack authorise authorize
    begin/began/begun block book break/broke/broken bring/brought build/built buy/bought calculate
    cancel/cancelled capture carry catch/caught cause change charge check choose/chose/chosen close
    collect compile complete compose conduct confirm connect conquer construct control/controlled
    convert correct cover create credit damage deactivate decline deduct defeat define delay delete
    deliver deny deposit describe design destroy determine develop direct disable discover
    distribute draw/drew/drawn eat/ate/eaten edit elect enable erase establish exchange execute
    explain find/found finish fix flag/flagged follow form found freeze/froze/frozen fund
    generate govern hack handle hire hold/held host identify ignore illustrate improve increase
    influence inspire install introduce invade invent investigate issue kill launch lead/led link
    locate lock lose/lost maintain make/made manage manufacture misplace modify move observe occupy
    offer open operate order organise organize own paint pay/paid perform place prepare present
    print process produce propose protect provide publish purchase raise receive recognise
    recognize record recover redeem reduce refund refuse register reject release remove renew
    repair replace report represent request reschedule reserve reset/reset resolve restore
    retrieve return reverse revert review revoke rule schedule sell/sold send/sent share
    ship/shipped sign sing/sang/sung solve sponsor steal/stole/stolen stop/stopped submit/submitted
    succeed supply support surround suspend swallow take/took/taken terminate test track train
    transfer/transferred translate unblock unfreeze/unfroze/unfrozen unlock update upgrade upload
    use verify win/won withdraw/withdrew/withdrawn write/wrote/written"""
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
