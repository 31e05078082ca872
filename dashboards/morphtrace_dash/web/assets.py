"""The stylesheet, scripts and icon. An address holds a hash, so a browser may keep them."""

from functools import cache
from hashlib import sha256
from importlib.resources import files

from fastapi import APIRouter, HTTPException, Response

from morphtrace_evals.reports.charts import chart_script
from morphtrace_evals.reports.html import stylesheet

router = APIRouter(include_in_schema=False)

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {"Cache-Control": "max-age=31536000, immutable", "X-Content-Type-Options": "nosniff"}


@router.get("/static/{name}")
async def asset(name: str) -> Response:
    if name not in _contents():
        raise HTTPException(404)
    return Response(_contents()[name], headers=_HEADERS, media_type=_TYPES[name.split(".")[-1]])


@cache
def asset_url(name: str) -> str:
    return f"/static/{name}?v={sha256(_contents()[name].encode()).hexdigest()[:12]}"


@cache
def _contents() -> dict[str, str]:
    def own(name: str) -> str:
        return (files("morphtrace_dash.web") / "static" / name).read_text("utf-8")

    return {
        "site.css": stylesheet() + own("site.css") + own("trace.css") + own("review.css"),
        "site.js": own("site.js"),
        "charts.js": chart_script(),
        "theme.js": own("theme.js"),
        "icon.svg": own("icon.svg"),
    }
