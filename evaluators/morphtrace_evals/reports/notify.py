"""Push a verdict to a team's webhook: plain JSON, Slack, Feishu or DingTalk."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html import escape
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from morphtrace.errors import MorphtraceError, UnavailableError
from morphtrace.redaction import Redactor
from morphtrace_evals.privacy import keeps_content
from morphtrace_evals.reports.cells import as_cell, one_line, preview, trace_url
from morphtrace_evals.reports.model import Cell, Report, Table

_CHAT_BY_HOST = {
    "hooks.slack.com": "slack",
    "open.feishu.cn": "feishu",
    "open.larksuite.com": "feishu",
    "oapi.dingtalk.com": "dingtalk",
}
# Each keeps users' text from paging a channel: `<!channel>` in Slack, `<at>` in Feishu.
_CHAT_BODIES: dict[str, Callable[[str], dict[str, Any]]] = {
    "slack": lambda text: {
        "text": escape(text, quote=False),
        "mrkdwn": False,
        "unfurl_links": False,
    },
    "feishu": lambda text: {"msg_type": "text", "content": {"text": text.replace("<", "＜")}},
    "dingtalk": lambda text: {"msgtype": "text", "text": {"content": text}},
}
_MAX_CHARACTERS = 3900  # Slack cuts at 4,000; Feishu and DingTalk refuse over 20 KB
_TIMEOUT_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Webhook:
    url: str
    chat: str | None  # None: plain JSON


def webhook(address: str) -> Webhook:
    """The format follows from the host, or from a prefix as in `slack+https://...`."""
    prefix, _, rest = address.partition("+")
    url = rest if prefix in _CHAT_BODIES else address
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        # The address is a secret, so it is never repeated.
        raise MorphtraceError(
            "--notify: not a web address. Start it with https://, or with slack+https://, "
            "feishu+https:// or dingtalk+https:// to choose the format."
        )
    return Webhook(url, prefix if prefix in _CHAT_BODIES else _CHAT_BY_HOST.get(parts.hostname))


def notify(hook: Webhook, report: Report, redactor: Redactor, server: str | None = None) -> None:
    content_is_off = not keeps_content(redactor)
    if content_is_off:
        report = Report(report.title, report.verdict, report.tone)

    def redact(value: Any) -> Any:
        return value if content_is_off else redactor.value(value, "report") or type(value)()

    text = "\n".join(_lines(report, redact, server))[:_MAX_CHARACTERS]
    if hook.chat:
        body = _CHAT_BODIES[hook.chat](text)
    else:
        facts = {"title": report.title, "verdict": report.verdict, "reasons": list(report.reasons)}
        body = redact(facts | dict(report.summary)) | {"text": text}
    if problem := _post(hook, body):
        host = urlsplit(hook.url).hostname
        raise UnavailableError(f"The webhook at {host} did not take the report: {problem}.")


def _lines(report: Report, redact: Callable[[Any], Any], server: str | None) -> Iterator[str]:
    yield one_line(redact(f"morphtrace {report.verdict}: {report.title}"))
    yield from (one_line(redact(line)) for line in (*report.reasons, *report.warnings))
    tables = [block for block in report.blocks if isinstance(block, Table) and block.rows]
    # A chat message has room for the headline figures and the lists of cases.
    for table in (t for t in tables if t is tables[0] or t.preview_rows):
        yield f"\n{one_line(redact(table.title))}".rstrip()
        for row in table.rows[: table.preview_rows]:
            cells = [as_cell(value) for value in row]
            # Redacted before it is cut, as half an address would no longer be recognised.
            first, *others = ("".join(p for p, _ in preview(Cell(redact(c.text)))) for c in cells)
            named = zip(table.columns[1:], others, strict=True)
            links = filter(None, (trace_url(cell, server) for cell in cells))
            yield " | ".join([f"• {first}", *(f"{n}: {text}" for n, text in named if text), *links])


def _post(hook: Webhook, body: dict[str, Any]) -> str | None:
    """Return what went wrong, if anything."""
    headers = {"Content-Type": "application/json; charset=utf-8", "User-Agent": "morphtrace"}
    data = json.dumps(body, ensure_ascii=False).encode(errors="replace")
    try:
        with urlopen(Request(hook.url, data, headers), timeout=_TIMEOUT_SECONDS) as response:
            if response.url != hook.url:
                return "it redirects, which drops the message"
            if hook.chat not in ("feishu", "dingtalk"):
                return None
            # These two answer 200 even when they refuse a message.
            answer = dict(json.load(response))
    except HTTPError as error:
        return f"HTTP {error.code}"
    except OSError as error:
        return str(getattr(error, "reason", error))
    except (HTTPException, ValueError, TypeError) as error:
        return type(error).__name__
    refused = answer.get("code") or answer.get("errcode")
    return one_line(f"{refused} {answer.get('msg') or answer.get('errmsg')}") if refused else None
