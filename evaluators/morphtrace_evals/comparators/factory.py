"""Build a comparator from its name. Only what that one needs is imported."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from morphtrace.errors import MorphtraceError
from morphtrace_evals.comparators.base import Comparator, answer_of
from morphtrace_evals.comparators.exact import LabelComparator, NumberComparator
from morphtrace_evals.comparators.settings import CompareSettings
from morphtrace_evals.outputs import parse_json
from morphtrace_evals.targets.model import Reply

if TYPE_CHECKING:
    from morphtrace_evals.runs.runner import Runner


async def open_comparator(
    name: str | Callable[[str, str], Any],
    settings: CompareSettings,
    runner: "Runner | None" = None,
    replies: Iterable[Reply] = (),
) -> Comparator:
    """Return a comparator that is ready for outputs like `replies`, or raise at once.

    `name` comes from `choose_comparator`, or is the user's function. Only a judge needs `runner`.
    """
    if name == "label":
        return LabelComparator()
    if name == "number":
        return NumberComparator(settings.tolerance)
    if name in ("text", "json", "tool_call"):
        return await _open_with_embeddings(str(name), settings, list(replies))

    from morphtrace_evals.comparators.delegated import FunctionComparator, JudgeComparator

    if callable(name):
        return FunctionComparator(getattr(name, "__name__", "function"), name)
    if name.startswith("py:"):
        from morphtrace_evals.targets.importing import import_object

        return FunctionComparator(name, import_object(name))
    if name == "judge" and settings.judge and runner:
        return JudgeComparator(settings.judge, runner)
    raise MorphtraceError(
        f'The comparator "{name}" is not set up. Check [compare] in the settings.'
    )


async def _open_with_embeddings(
    name: str, settings: CompareSettings, replies: list[Reply]
) -> Comparator:
    from morphtrace_evals.comparators.structured import Fields, JsonComparator, ToolCallComparator
    from morphtrace_evals.comparators.text import TextComparator

    text = TextComparator(settings)
    if name == "text":
        await text.load()
        return text
    fields = Fields(settings, text)
    if name == "json":
        values = [parse_json(answer_of(reply)).value for reply in replies]
    else:
        values = [call.arguments for reply in replies for call in reply.tool_calls]
        values += [answer_of(reply) for reply in replies if not reply.tool_calls]
    if fields.has_text(values):
        await text.load()
    return JsonComparator(fields) if name == "json" else ToolCallComparator(fields, text)
