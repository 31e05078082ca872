"""What the pages and the API of one server work with."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from morphtrace.redaction import Redactor
from morphtrace_dash.web.probe import Prober
from morphtrace_dash.web.recent import RecentResults
from morphtrace_evals.online.settings import AbSettings
from morphtrace_store.protocol import Store


@dataclass(frozen=True, slots=True)
class Site:
    store: Store
    redactor: Redactor
    ab: AbSettings
    prober: Prober
    recent: RecentResults = field(default_factory=RecentResults)


async def _site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


ThisSite = Annotated[Site, Depends(_site_of)]
