"""The `[gate]` section."""

from pydantic import Field

from morphtrace_evals.stats.gate_checks import Limits


class GateSettings(Limits):
    allow_constant: bool = Field(
        False, description="Accept one answer to every case when nothing says that it is wrong."
    )
    by: tuple[str, ...] = Field((), description="Case fields whose groups are also judged alone.")
    by_language: bool = Field(True, description="Also judge each language alone.")
    shrink_calls: int = Field(
        100, ge=0, description="The most calls spent on confirming and shrinking fragile cases."
    )
