"""An exception, as a failure type and as text."""

import traceback

from morphtrace.schema import Failure

_PARSE_ERRORS = {
    "APIResponseValidationError",
    "JSONDecodeError",
    "LengthFinishReasonError",
    "OutputParserException",
    "ValidationError",
}
_INNERMOST_FRAMES = 30


def is_failure(error: BaseException) -> bool:
    if isinstance(error, SystemExit):
        return bool(error.code)
    return not isinstance(error, GeneratorExit)


def failure_type(error: BaseException) -> Failure:
    """Go by class names, so that no library has to be imported to recognise its errors."""
    cause: BaseException | None = error
    for _ in range(5):  # `raise ... from` chains can loop
        if cause is None:
            break
        names = {kind.__name__ for kind in type(cause).__mro__}
        timed_out = any("Timeout" in name or "DeadlineExceeded" in name for name in names)
        if timed_out or getattr(cause, "status_code", None) in (408, 504):
            return "timeout"
        if names & _PARSE_ERRORS:
            return "parse"
        cause = cause.__cause__
    return "other"


def message_of(error: BaseException) -> str:
    """The error's text. Pydantic abridges the values that it quotes, which hides half an address
    from redaction, so those are left out."""
    errors = getattr(error, "errors", None)
    if type(error).__module__.startswith("pydantic_core") and errors:
        return "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in errors())
    return str(error)


def stack_of(error: BaseException) -> str:
    """Files, lines and functions. Reading the source lines would hold up the app."""
    frames = list(traceback.walk_tb(error.__traceback__))[-_INNERMOST_FRAMES:]
    return "\n".join(
        f'  File "{frame.f_code.co_filename}", line {line}, in {frame.f_code.co_name}'
        for frame, line in frames
    )
