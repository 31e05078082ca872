"""The options that send a report somewhere other than a file."""

from typing import Annotated

import typer

Notify = Annotated[
    list[str] | None,
    typer.Option(
        "--notify",
        metavar="URL",
        envvar="MORPHTRACE_NOTIFY",
        help="Post the verdict to a webhook: plain JSON, Slack, Feishu or DingTalk.",
    ),
]
Pushgateway = Annotated[
    str | None,
    typer.Option("--pushgateway", metavar="URL", help="Push the metrics to a Pushgateway."),
]
LinkTo = Annotated[
    str | None,
    typer.Option("--link-to", metavar="URL", help="The server that trace links point to."),
]
