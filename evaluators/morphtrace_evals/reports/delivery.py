"""Everywhere that a command sends its report."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from morphtrace.errors import MorphtraceError, UnavailableError
from morphtrace_evals.reports.model import Report
from morphtrace_evals.reports.render import check_outputs, print_json, print_report, write_report


@dataclass(frozen=True, slots=True)
class Delivery:
    """Made before the work starts, so that a bad path or address costs no call."""

    outputs: Sequence[Path] = ()
    as_json: bool = False
    webhooks: Sequence[str] = ()
    pushgateway: str | None = None
    server: str | None = None  # the base address of trace links

    def __post_init__(self) -> None:
        check_outputs(self.outputs)
        if self.pushgateway and not self.pushgateway.startswith(("http://", "https://")):
            raise MorphtraceError("--pushgateway: not a web address. Start it with http://.")
        for address in self.webhooks:
            from morphtrace_evals.reports.notify import webhook

            webhook(address)

    def send(
        self,
        report: Report,
        document: bytes,
        *,
        run_file: Path | None = None,
        grouping: Mapping[str, str] | None = None,
    ) -> None:
        """`document` is the `--json` output; a `.json` file is a copy of `run_file`, if any."""
        if self.as_json:
            print_json(document)
        else:
            print_report(report, server=self.server)
        for path in self.outputs:
            write_report(path, report, document=run_file or document, server=self.server)
        if self.pushgateway:
            from morphtrace_evals.reports.prometheus import push

            with _warning_only():
                push(self.pushgateway, report.gauges, grouping or {})
        if self.webhooks:
            self._notify(report)

    def _notify(self, report: Report) -> None:
        from morphtrace_evals.privacy import run_redactor
        from morphtrace_evals.reports.notify import notify, webhook

        redactor = run_redactor()
        for address in self.webhooks:
            with _warning_only():
                notify(webhook(address), report, redactor, self.server)


@contextmanager
def _warning_only() -> Iterator[None]:
    """The exit code is the verdict's: a chat service that is down must not change it."""
    try:
        yield
    except UnavailableError as error:
        print(f"warning: {error}", file=sys.stderr)
