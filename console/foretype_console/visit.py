"""What a page's function gets: one request by one editor, and the ways to answer it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from rich.filesize import decimal
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Route

from foretype.errors import ForetypeError
from foretype.index import Index
from foretype.store import open_existing_store
from foretype.text.spelling import tidy_all
from foretype.wording import counted, moment
from foretype_builder.live.figures import FigureCounter
from foretype_builder.live.options import history_for
from foretype_builder.publishing.editing import Editor
from foretype_console.access import LONGEST_BODY, Session, Sessions, address_of, own_address
from foretype_console.settings import Settings
from foretype_console.store_view import Contents, Latest, StoreView

LONGEST_NAME = 80
PAGE_ROWS = 50


def link(path: str, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value})
    return f"{path}?{query}" if query else path


def _score(score: float) -> str:
    if score < 0.001:
        return "< 0.001"
    return f"{score:,.0f}" if score >= 100 else f"{score:.3g}"


TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals["link"] = link
TEMPLATES.filters |= {
    "counted": counted,
    "moment": moment,
    "size": decimal,
    "number": lambda number: f"{number:,.0f}",
    "score": _score,
    "share": lambda part, whole: f"{part / whole:.0%}" if whole else "–",
}


class Console:
    """What all visits share."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.sessions = Sessions(settings.password)
        self.store = open_existing_store(settings.store)
        self.view = StoreView(self.store)
        self.counter = FigureCounter(history_for(self.store, settings.history))
        self.latest: Callable[..., Latest[Any]] = lru_cache(32)(lambda *name: Latest())
        """The slow work of each name."""


class Paged[Item](NamedTuple):
    items: Sequence[Item]
    number: int
    last: int
    total: int


@dataclass
class Visit:
    request: Request
    fields: dict[str, str]
    """From the address, and from the form if one was sent."""
    files: dict[str, bytes] = field(default_factory=dict)

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    @property
    def console(self) -> Console:
        console: Console = self.request.app.state.console
        return console

    @property
    def session(self) -> Session:
        session: Session = self.request.state.session
        return session

    @property
    def editor(self) -> Editor:
        header = self.console.settings.editor_header
        named = self.request.headers.get(header, "") if header else ""
        name = tidy_name(named.encode("latin-1").decode(errors="replace")) or self.session.name
        return Editor(self.console.store, name, "console")

    @cached_property
    def contents(self) -> Contents:
        return self.console.view.contents()

    def index(self, version: str = "") -> Index:
        return self.console.view.index(self.contents, version)

    def upload(self) -> tuple[str, bytes]:
        """The name and the bytes of the file that was sent."""
        if not self.files:
            raise ForetypeError("choose a file to import")
        return next(iter(self.files.items()))

    def paged[Item](self, items: Sequence[Item]) -> Paged[Item]:
        last, asked = max((len(items) + PAGE_ROWS - 1) // PAGE_ROWS, 1), self["page"][:9]
        number = min(max(int(asked), 1), last) if asked.isdecimal() else 1
        return Paged(items[(number - 1) * PAGE_ROWS : number * PAGE_ROWS], number, last, len(items))

    def render(self, template: str, status: int = 200, **values: object) -> Response:
        notices: list[str] = []
        if self.session:
            notices, self.session.notices = self.session.notices, []
        page = TEMPLATES.get_template(f"{template}.html").render(
            visit=self, here=address_of(self.request), notices=notices, **values
        )
        return HTMLResponse(page, status)

    def back(self, otherwise: str) -> str:
        """The page that the editor came from."""
        return own_address(self["back"] or otherwise)

    def done(self, otherwise: str, *notices: str) -> Response:
        """Ends a change: goes back to the editor's page, which then shows the notices."""
        self.session.notices += notices
        return RedirectResponse(self.back(otherwise), 303)


def tidy_name(name: str) -> str:
    return tidy_all([name[:LONGEST_NAME]])[0]


def download(name: str, pieces: Iterable[bytes]) -> Response:
    disposition = {"content-disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(pieces, headers=disposition, media_type="text/csv")


async def visit_of(request: Request) -> Visit:
    visit = Visit(request, dict(request.query_params))
    if request.method == "POST":
        async with request.form(max_files=1, max_fields=20, max_part_size=LONGEST_BODY) as form:
            for name, value in form.items():
                if not isinstance(value, UploadFile):
                    visit.fields[name] = value.replace("\r\n", "\n")
                elif value.filename:
                    visit.files[value.filename] = await value.read()
    return visit


def route(method: str, path: str, page: Callable[[Visit], Response]) -> Route:
    """Routes to a page's function, which runs on a thread since it may wait for the store."""

    def answer(visit: Visit) -> Response:
        try:
            return page(visit)
        except (ForetypeError, OSError) as error:
            return visit.render("error", 400 if method == "POST" else 409, error=error)

    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(answer, await visit_of(request))

    return Route(path, endpoint, methods=[method])
