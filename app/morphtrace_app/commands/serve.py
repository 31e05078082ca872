"""`morphtrace serve`"""

from typing import Annotated

import typer

from morphtrace_app import options


def command(
    port: Annotated[
        int | None, typer.Option(help="Port for OTLP/HTTP, the API and the pages. Default: 4318.")
    ] = None,
    grpc_port: Annotated[
        int | None, typer.Option(help="Port for OTLP/gRPC. Default: 4317, if it is free.")
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(help="Address to listen on. Default: 127.0.0.1; any other needs a token."),
    ] = None,
    grpc: Annotated[bool | None, typer.Option(help="Receive OTLP/gRPC. Default: yes.")] = None,
    store: options.StoreUrl = None,
) -> None:
    """Receive spans from any tracer over OTLP, and serve the store."""
    from morphtrace_app.server.run import serve
    from morphtrace_app.server.settings import ServerSettings
    from morphtrace_evals.settings import load_settings

    store_settings = options.store_settings(None, store)
    settings = load_settings(
        ServerSettings, "server", host=host, port=port, grpc=grpc, grpc_port=grpc_port
    )
    # Whoever set a token for the commands and the tracer expects the server to ask for it.
    if store_settings.token and not settings.has_tokens:
        settings = load_settings(
            ServerSettings, "server", **dict(settings) | {"token": store_settings.token}
        )
    serve(settings, store_settings, options.configured_redactor())
