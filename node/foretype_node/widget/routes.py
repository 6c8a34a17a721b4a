"""The widget's files and the OpenSearch description, over HTTP."""

from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from foretype_node.settings import Settings
from foretype_node.widget.description import DESCRIPTION_TYPE, describe
from foretype_node.widget.package import MEDIA_TYPES, load

FILE_HEADERS = {
    # A page gets a module from another origin only by CORS, and these files hold nothing private.
    "access-control-allow-origin": "*",
    "cache-control": "public, max-age=600",
    "vary": "accept-encoding",
    "x-content-type-options": "nosniff",
}


def widget_routes(settings: Settings) -> list[Route]:
    return [
        Route("/opensearch.xml", partial(_description, settings)),
        *(Route(f"/{name}", partial(_file, name)) for name in MEDIA_TYPES),
    ]


async def _file(name: str, request: Request) -> Response:
    file = load(name)
    headers = FILE_HEADERS | {"etag": file.etag}
    if file.etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        headers["content-encoding"] = "gzip"
        return Response(file.gzipped, 200, headers, MEDIA_TYPES[name])
    return Response(file.plain, 200, headers, MEDIA_TYPES[name])


async def _description(settings: Settings, request: Request) -> Response:
    as_requested = str(request.url.replace(query="")).removesuffix("/opensearch.xml")
    document = describe(settings.public_url or as_requested, settings.search_url)
    # It may hold the Host that the caller sent, so no cache may hand it to another.
    return Response(document, 200, {"cache-control": "private"}, DESCRIPTION_TYPE)
