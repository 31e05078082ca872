"""Users' own scorers."""

import inspect
import numbers
from collections.abc import Awaitable, Iterable
from dataclasses import replace
from typing import Protocol

from morphtrace.errors import MorphtraceError
from morphtrace_evals.cases.model import Case
from morphtrace_evals.offline.metrics import BUILT_IN
from morphtrace_evals.targets.importing import import_object
from morphtrace_evals.targets.model import Reply
from morphtrace_evals.targets.secrets import Secrets

Score = bool | float | None

_ERROR_CHARACTERS = 500


class Scorer(Protocol):
    """A function, sync or async, whose name is its metric's.

    False fails the case, a number from 0 to 1 is only averaged, and None leaves the case out.
    """

    def __call__(self, case: Case, reply: Reply, /) -> Score | Awaitable[Score]: ...


class ScorerFailed(Exception):
    pass


def load_scorers(given: Iterable[str | Scorer]) -> dict[str, Scorer]:
    scorers: dict[str, Scorer] = {}
    for each in given:
        scorer = import_object(each) if isinstance(each, str) else each
        name = getattr(scorer, "__name__", type(scorer).__name__)
        try:
            inspect.signature(scorer).bind(None, None)
        except (TypeError, ValueError):
            raise MorphtraceError(
                f"The scorer {name} cannot be called. Write it as {name}(case, reply)."
            ) from None
        if name in BUILT_IN or name in scorers:
            raise MorphtraceError(f"Two metrics would be called {name}. Rename the scorer.")
        scorers[name] = scorer
    return scorers


async def run_scorer(name: str, scorer: Scorer, case: Case, reply: Reply) -> Score:
    if case.request:  # it is held packed, which `json.dumps` and the like refuse
        case = replace(case, request=dict(case.request))
    try:
        given = scorer(case, reply)
        score: object = await given if inspect.isawaitable(given) else given
    except (Exception, SystemExit) as error:
        cause = Secrets().hide(f"{type(error).__name__}: {error}")[:_ERROR_CHARACTERS]
        raise ScorerFailed(f"the scorer {name} raised {cause}") from None
    if score is None or type(score).__name__ == "bool":  # numpy has a bool of its own
        return None if score is None else bool(score)
    if not (isinstance(score, numbers.Real) and 0 <= float(score) <= 1):
        raise ScorerFailed(
            f"the scorer {name} returned {score!r:.40}, not True, False, None or 0 to 1"
        )
    return float(score)
