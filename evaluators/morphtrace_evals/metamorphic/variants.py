"""Deal each repeat of a case its variants, round the tiers."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING, Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from morphtrace.errors import MorphtraceError
from morphtrace_evals.cases.model import Case, Tier, Variant
from morphtrace_evals.metamorphic.operators.chunks import CHUNK_OPERATORS
from morphtrace_evals.metamorphic.operators.protocol import TIERS, Operator
from morphtrace_evals.metamorphic.operators.registry import BUILT_IN, guarded, load_operator
from morphtrace_evals.metamorphic.operators.text import Text

if TYPE_CHECKING:
    from morphtrace_evals.runs.runner import Runner

PARAPHRASE = "paraphrase"
_MILD_SHARE = 0.2
_DRAWS = 8  # at a text that this repeat does not have yet

_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class VariantSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    count: int = Field(3, ge=1, le=100, description="Variants a repeat, dealt round the tiers.")
    operators: tuple[_Name, ...] = Field(
        (),
        description="The operators to use: built-in names, `py:module:function` for your own, "
        "and `default` for all the built-in ones. Empty means `default`.",
    )
    protect: tuple[_Name, ...] = Field(
        (), description="Terms that no operator may change, such as product names."
    )
    paraphrase_target: _Name | None = Field(
        None, description="The model that writes and checks paraphrases. Turns `paraphrase` on."
    )


@dataclass(frozen=True, slots=True)
class Deal:
    variants: tuple[Variant, ...]
    no_ops: int = 0  # slots where every draw gave the input, or a variant already dealt
    abstained: tuple[str, ...] = ()  # operators that were tried and did not apply
    abstained_tiers: tuple[Tier, ...] = ()


class Dealer:
    """Deals variants that depend only on the seed, the case and the repeat's number."""

    def __init__(
        self, settings: VariantSettings, seed: int, operators: Sequence[Operator] = ()
    ) -> None:
        self._settings = settings
        self._seed = seed
        self._paraphrases: dict[tuple[str, int], str] = {}
        self._last_text = Text("")
        names, own = _chosen(settings)
        self._operators = {name: BUILT_IN[name] for name in names if name in BUILT_IN}
        for each in guarded([*own, *operators]):
            if each.name in (*BUILT_IN, *CHUNK_OPERATORS, PARAPHRASE, *names):
                raise MorphtraceError(f'Two operators are called "{each.name}". Rename yours.')
            self._operators[each.name] = each
            names.append(each.name)
        self.names = tuple(names)
        by_tier = {tier: [name for name in names if self._tier_of(name) == tier] for tier in TIERS}
        self._by_tier = {tier: members for tier, members in by_tier.items() if members}
        self._mild = {name for name, each in self._operators.items() if each.mild}

    def unsupported(self, language: str) -> tuple[str, ...]:
        """Name the operators in use that never apply to text in `language`."""
        return tuple(
            name for name, each in self._operators.items() if language not in each.languages
        )

    async def prepare(self, cases: Sequence[Case], runner: "Runner", repeats: int) -> int:
        """Have the paraphrases written, if they are on. Return the number of model calls."""
        if PARAPHRASE not in self.names or self._settings.paraphrase_target is None:
            return 0
        from morphtrace_evals.metamorphic.operators.paraphrase import Paraphraser

        writer = Paraphraser(self._settings.paraphrase_target, runner, self._settings.protect)
        self._paraphrases |= await writer.write_all(cases, repeats, self._seed)
        return writer.calls

    def deal(self, case: Case, repeat: int) -> Deal:
        return self._deal(case, repeat, range(self._settings.count))

    def has_variant(self, case: Case, repeat: int) -> bool:
        """Tell whether `deal` gives any, most often by dealing only the cheapest tier."""
        slot = 0 if case.chunks else min(self._settings.count, len(self._by_tier)) - 1
        return bool(self._deal(case, repeat, [slot]).variants or self.deal(case, repeat).variants)

    def _deal(self, case: Case, repeat: int, slots: Sequence[int]) -> Deal:
        if case.variants:
            return _saved(case)
        if self._last_text != case.input:
            self._last_text = Text(case.input, self._settings.protect)
        tiers = list(self._by_tier)
        variants: list[Variant] = []
        abstained: list[str] = []
        empty: list[Tier] = []
        no_ops = 0
        for slot in slots:
            tier = tiers[slot % len(tiers)]
            if tier in empty:
                continue
            rng = Random(f"{self._seed}/{case.id}/{repeat}/{slot}".encode(errors="replace"))
            applied = False
            for name in self._in_turn(tier, case, rng):
                if name in abstained:
                    continue
                variant = self._draw(name, case, repeat, rng, variants)
                if variant is None:
                    abstained.append(name)
                    continue
                applied = True
                if _is_new(variant, case, variants):
                    variants.append(variant)
                    break
            else:
                if applied:
                    no_ops += 1
                elif all(variant.tier != tier for variant in variants):
                    empty.append(tier)
        return Deal(tuple(variants), no_ops, tuple(abstained), tuple(empty))

    def _tier_of(self, name: str) -> Tier:
        if name in self._operators:
            return self._operators[name].tier
        return "syntactic" if name == PARAPHRASE else "distractor"

    def _in_turn(self, tier: Tier, case: Case, rng: Random) -> list[str]:
        """Order a tier's operators by chance, the mild ones last in four slots out of five."""
        has_context = case.request is not None and bool(case.chunks)
        names = [name for name in self._by_tier[tier] if has_context or name not in CHUNK_OPERATORS]
        mild_first = rng.random() < _MILD_SHARE
        return sorted(names, key=lambda name: ((name in self._mild) != mild_first, rng.random()))

    def _draw(
        self, name: str, case: Case, repeat: int, rng: Random, dealt: list[Variant]
    ) -> Variant | None:
        """Return a new variant if there is one, else a repeated one; None on abstaining."""
        variant = self._apply(name, case, repeat, rng)
        for _ in range(_DRAWS):
            if variant is None or _is_new(variant, case, dealt):
                break
            variant = self._apply(name, case, repeat, rng) or variant
        return variant

    def _apply(self, name: str, case: Case, repeat: int, rng: Random) -> Variant | None:
        if name in CHUNK_OPERATORS:
            chunks = CHUNK_OPERATORS[name](case.input, case.chunks, rng)
            return None if chunks is None else Variant(name, "distractor", case.input, chunks)
        text = self._last_text
        if name == PARAPHRASE:
            changed = self._paraphrases.get((case.id, repeat))
        elif text.has_words and text.language in self._operators[name].languages:
            changed = self._operators[name].edit(text, rng)
        else:
            return None
        return None if changed is None else Variant(name, self._tier_of(name), changed)


def _chosen(settings: VariantSettings) -> tuple[list[str], list[Operator]]:
    """Return the built-in names in their fixed order, and the user's own operators."""
    asked = dict.fromkeys(settings.operators or ("default",))
    known = (*BUILT_IN, *CHUNK_OPERATORS, PARAPHRASE)
    for name in asked:
        if name not in (*known, "default") and not name.startswith("py:"):
            raise MorphtraceError(
                f'There is no operator "{name}". Use py:module:function for your own, '
                f"or one of: {', '.join(known)}."
            )
    if PARAPHRASE in asked and settings.paraphrase_target is None:
        raise MorphtraceError(
            "The operator paraphrase needs a model. Set paraphrase_target under [variants] "
            'in morphtrace.toml, for example to "openai:MODEL", and run the gate.'
        )
    names = [name for name in known if name in asked or "default" in asked]
    if settings.paraphrase_target is None and PARAPHRASE in names:
        names.remove(PARAPHRASE)
    return names, [load_operator(name) for name in asked if name.startswith("py:")]


def _is_new(variant: Variant, case: Case, dealt: Sequence[Variant]) -> bool:
    if variant.text == case.input and variant.chunks in (None, case.chunks):
        return False
    return all((variant.text, variant.chunks) != (other.text, other.chunks) for other in dealt)


def _saved(case: Case) -> Deal:
    variants: list[Variant] = []
    for variant in case.variants:
        if _is_new(variant, case, variants):
            variants.append(variant)
    return Deal(tuple(variants), no_ops=len(case.variants) - len(variants))
