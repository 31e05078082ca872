"""The built-in operators by name, and the loading of a user's own."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from random import Random

from morphtrace.errors import MorphtraceError
from morphtrace_evals.cases.model import Tier
from morphtrace_evals.metamorphic.operators import surface
from morphtrace_evals.metamorphic.operators.distractor import distractor
from morphtrace_evals.metamorphic.operators.protocol import Edit, Operator, operator
from morphtrace_evals.metamorphic.operators.text import Text
from morphtrace_evals.text.language import is_han

_PACKAGES = {"en": "english", "zh": "chinese"}


@cache
def _rules(language: str, module: str, name: str) -> Edit:
    """Load a language's rules on first use: an English run never pays for Chinese ones."""
    edit: Edit = getattr(import_module(f"{__package__}.{_PACKAGES[language]}.{module}"), name)
    return edit


def _bilingual(name: str, tier: Tier, module: str, *, mild: bool = False) -> Operator:
    def edit(text: Text, rng: Random) -> str | None:
        variant = _rules(text.language, module, name)(text, rng)
        # Spelling needs no grammar, so in mixed text the other language's words will do.
        if variant is None and tier == "character" and not text.isascii():
            if text.language == "zh":
                return _rules("en", module, name)(text, rng)
            if any(map(is_han, text)):
                return _rules("zh", module, name)(text, rng)
        return variant

    return Operator(name, tier, edit, tuple(_PACKAGES), mild)


BUILT_IN = {
    built_in.name: built_in
    for built_in in (
        _bilingual("typo", "character", "spelling"),
        _bilingual("homophone", "character", "spelling"),
        surface.punctuation,
        surface.whitespace,
        surface.case,
        _bilingual("voice", "syntactic", "voice"),
        _bilingual("reorder", "syntactic", "reorder"),
        _bilingual("synonym", "syntactic", "wording", mild=True),
        _bilingual("colloquial", "syntactic", "wording", mild=True),
        distractor,
    )
}


def load_operator(spec: str) -> Operator:
    """Load `py:module:name` from the working directory. A bare function is a character edit."""
    from morphtrace_evals.targets.importing import import_object

    found = import_object(spec)
    if isinstance(found, Operator):
        return found
    if not callable(found):
        raise MorphtraceError(f'"{spec}" is not a function. Name one that takes (text, rng).')
    return operator("character")(found)


def guarded(own: Sequence[Operator]) -> list[Operator]:
    """Hold a user's operators to the built-in ones' promise, and name the one that fails."""
    return [replace(each, edit=_guard(each)) for each in own]


def _guard(own: Operator) -> Edit:
    def edit(text: Text, rng: Random) -> str | None:
        try:
            variant: object = own.edit(text, rng)
        except (Exception, SystemExit) as error:
            raise MorphtraceError(
                f'The operator "{own.name}" failed: {type(error).__name__}: {error}. '
                "It must take (text, rng), and return None where it does not apply."
            ) from error
        if variant is None:
            return None
        if not isinstance(variant, str):
            raise MorphtraceError(
                f'The operator "{own.name}" returned {type(variant).__name__}. '
                "Return the changed text, or None."
            )
        return str(variant) if text.is_kept_in(variant) else None

    return edit
