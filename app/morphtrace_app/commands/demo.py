"""`morphtrace demo`"""

from typing import Annotated

import typer


def command(
    serve: Annotated[bool, typer.Option(help="Leave the server up at the end.")] = True,
    seed: Annotated[int, typer.Option(help="Seeds the variants.")] = 0,
) -> None:
    """Run the whole loop on a small local model: trace, replay, gate and A/B.

    With OPENAI_BASE_URL and OPENAI_MODEL set, it uses that model, for about 1,400 short calls.
    """
    from morphtrace_app.demo.loop import run_demo
    from morphtrace_app.demo.pages import serve_pages

    run_demo(seed)
    if serve:
        serve_pages()
