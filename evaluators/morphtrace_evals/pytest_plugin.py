"""The `morphtrace_gate` fixture. pytest loads this for every project, so it imports little."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from morphtrace_evals.metamorphic.result import GateResult


@pytest.fixture
def morphtrace_gate(request: pytest.FixtureRequest) -> Callable[..., "GateResult"]:
    """`morphtrace_evals.gate`, as a test: it fails if the build should, and skips if not proven."""

    def run(*arguments: Any, **settings: Any) -> "GateResult":
        __tracebackhide__ = True
        from morphtrace.errors import MorphtraceError
        from morphtrace_evals.metamorphic.api import gate
        from morphtrace_evals.metamorphic.report import gate_report
        from morphtrace_evals.reports.terminal import terminal

        settings.setdefault("progress", False)
        try:
            result = gate(*arguments, **settings)
        except MorphtraceError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        report = gate_report(result)
        for name in ("avs", "net_avs", "noise"):
            request.node.user_properties.append((name, getattr(result.candidate, name)))
        if result.exit_code:
            pytest.fail(terminal(report), pytrace=False)
        if result.verdict != "pass":
            pytest.skip(f"{report.verdict}: {' '.join(result.reasons)}")
        return result

    return run
