"""`morphtrace serve`"""

from typing import Annotated

import typer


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
    store: Annotated[
        str | None, typer.Option(help="A clickhouse:// URL, in place of the embedded store.")
    ] = None,
) -> None:
    """Receive spans from any tracer over OTLP, and serve the store."""
    from morphtrace_store.settings import StoreSettings

    from morphtrace_app.server.run import serve
    from morphtrace_app.server.settings import ServerSettings
    from morphtrace_evals.settings import load_settings
    from morphtrace_store.ingest import RedactionSettings

    store_settings = load_settings(StoreSettings, "store", url=store)
    settings = load_settings(
        ServerSettings, "server", host=host, port=port, grpc=grpc, grpc_port=grpc_port
    )
    serve(settings, store_settings, load_settings(RedactionSettings, "redaction").redactor())
