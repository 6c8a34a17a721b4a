"""The search box's files, as a node serves them and as an npm package holds them.

`python -m foretype_node.widget.package FOLDER` writes that package.
"""

import gzip
import json
import re
import sys
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

MANIFEST = {
    "name": "foretype",
    "description": "The search box of Foretype: a custom element and a React hook",
    "type": "module",
    "exports": {
        ".": {"types": "./foretype.d.ts", "default": "./foretype.js"},
        "./react": {"types": "./foretype-react.d.ts", "default": "./foretype-react.js"},
    },
    # Importing it defines the element, so a bundler must not drop it as unused.
    "sideEffects": ["./foretype.js"],
    "peerDependencies": {"react": ">=18"},
    "peerDependenciesMeta": {"react": {"optional": True}},
}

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


def write_package(folder: Path) -> None:
    """Writes the same files that a node serves, ready for `npm pack`."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in MEDIA_TYPES:
        (folder / name).write_bytes(load(name).plain)
    manifest = MANIFEST | {"version": version("foretype")}
    (folder / "package.json").write_text(json.dumps(manifest, indent=2) + "\n")


if __name__ == "__main__":
    write_package(Path(sys.argv[1]))
