"""The searches in a web server's access log, in the common or the combined log format."""

import re
from collections.abc import Iterator, Sequence
from ipaddress import ip_address
from urllib.parse import parse_qsl

import pyarrow as pa
import pyarrow.compute as pc

from foretype_builder.reading.table import Broken, File, Report, Table

_QUOTED = r'(?:[^"\\]|\\.)*'
LINE = (
    r"^(?:\S+ )?(?P<ip>[^ -]\S*) \S+ \S+ \[(?P<date>\d\d/\w{3}/\d{4}):[^\]]*\] "
    rf'"(?P<request>{_QUOTED})" (?P<status>\d{{3}}) \S+'
    rf'(?: "{_QUOTED}" "(?P<agent>{_QUOTED})"(?: "(?P<forwarded>{_QUOTED})")?)?'
)
"""Apache may start with the virtual host, and nginx may end with X-Forwarded-For."""
PARAMETERS = (
    *("q", "query", "s", "search", "search_query", "searchterm", "search_term", "keyword"),
    *("keywords", "term", "text", "k", "ssearch", "ntt"),
)
NO_SEARCH = "no search (--column query=NAME names the search page's parameter)"

_is_search_page = re.compile(
    r"^/([a-z]{2}([-_][a-z]{2})?/?)?(index\.php)?$"
    r"|(\b|_|catalog)(search|suche|recherche|busca|busqueda|r?i?cerca|zoek|tim-kiem)"
).search
_is_no_page = re.compile(
    r"suggest|autocomplete|typeahead|predictive|ajax|\b(admin|backend)|\.(js|css|png|jpe?g|webp)$"
).search
"""What a box asks for while someone types, what staff look up, and files."""
_is_robot = re.compile(
    r"(?<!cu)bot\b|crawl|spider|slurp|headless|lighthouse|externalhit|python|scrapy|wget|^curl",
    re.IGNORECASE,
).search


def open_access_log(file: File, named: Sequence[str]) -> Table:
    """Opens a log as a table of searches.

    `named` has the search page's parameter, if the user gave it. It then counts on any page.
    """
    column = named[0] if named else "search parameter"

    def read(columns: Sequence[str], report: Report) -> Iterator[pa.RecordBatch]:
        first = 1
        for block in file.blocks():
            lines = block.removesuffix("\n").split("\n")
            hits = pc.extract_regex(pa.array(lines, pa.string()), LINE)
            for index in pc.indices_nonzero(hits.is_null()).to_pylist():
                cause = "expected a line of an access log" if lines[index].strip() else ""
                report(Broken(first + index, cause))
            first += len(lines)
            yield _searches(hits.drop_null(), column, named).select(columns)

    columns = [column, "ip", "date"]
    return Table(
        file.name, columns, read, format="access log", known={"query": [column]}, no_text=NO_SEARCH
    )


def _searches(hits: pa.StructArray, column: str, named: Sequence[str]) -> pa.RecordBatch:
    """Returns a row for each hit. Only those with a query string travel to Python."""
    may_search = pc.and_(
        pc.match_substring_regex(hits.field("request"), r"^GET \S*\?"),
        pc.less(hits.field("status"), "400"),
    )
    some = hits.filter(may_search).to_pylist()
    queries = [None if _is_robot(hit["agent"]) else _query(hit["request"], named) for hit in some]
    clients = [query and _client(hit) for query, hit in zip(queries, some, strict=True)]
    nulls = pa.nulls(len(hits), pa.string())
    return pa.record_batch(
        {
            column: pc.replace_with_mask(nulls, may_search, pa.array(queries, pa.string())),
            "ip": pc.replace_with_mask(nulls, may_search, pa.array(clients, pa.string())),
            "date": hits.field("date"),
        }
    )


def _query(request: str, named: Sequence[str]) -> str | None:
    path, _, parameters = request.split(" ")[1].partition("?")
    path = path.lower()
    if _is_no_page(path):
        return None
    # Servers write a byte outside ASCII as \xC3.
    pairs = parse_qsl(parameters.replace("\\x", "%").replace('\\"', '"'))
    values = {name.lower(): value for name, value in pairs}
    names = [name.lower() for name in named] or (PARAMETERS if _is_search_page(path) else ())
    query = next((values[name] for name in names if name in values), None)
    return None if query and "\N{REPLACEMENT CHARACTER}" in query else query


def _client(hit: dict[str, str]) -> str:
    """Returns the visitor's address.

    Behind the site's own proxy that is the one that the proxy added, as a visitor can forge others.
    """
    forwarded = hit["forwarded"].rpartition(",")[2].strip()
    try:
        return str(ip_address(forwarded)) if ip_address(hit["ip"]).is_private else hit["ip"]
    except ValueError:
        return hit["ip"]
