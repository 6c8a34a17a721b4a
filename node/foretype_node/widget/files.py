"""The widget's files as a node serves them."""

import gzip
import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

SCRIPT, DECLARATIONS = "text/javascript", "text/plain"
MEDIA_TYPES = {
    "foretype.js": SCRIPT,
    "foretype.d.ts": DECLARATIONS,
    "foretype-react.js": SCRIPT,
    "foretype-react.d.ts": DECLARATIONS,
}
# Each after those that it imports.
MODULES = (
    *("settings", "client", "history", "rows", "form", "combobox"),
    *("style", "placement", "drawing", "element", "foretype"),
)
# Imports, exports but for the entry's, comments on a line of their own, and indentation.
_ONLY_FOR_SOURCE = re.compile(r"^(?:import .*\n|export (?!\{)| *(?://.*|/\*.*\*/)?\n| +)", re.M)


class File(NamedTuple):
    plain: bytes
    gzipped: bytes
    etag: str


@cache
def load(name: str) -> File:
    plain = (_joined_modules() if name == "foretype.js" else _source(name)).encode()
    return File(plain, gzip.compress(plain, mtime=0), f'W/"{xxh3_64_hexdigest(plain)}"')


def _joined_modules() -> str:
    """One request for the page, and no build step. So their top-level names must all differ."""
    return "".join(_ONLY_FOR_SOURCE.sub("", _source(f"{module}.js")) for module in MODULES)


def _source(name: str) -> str:
    return (files(__package__) / name).read_text("utf-8")
