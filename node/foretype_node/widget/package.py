"""The search box as an npm package: `python -m foretype_node.widget.package FOLDER`."""

import json
import sys
from importlib.metadata import version
from pathlib import Path

from foretype_node.widget.files import MEDIA_TYPES, load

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


def write_package(folder: Path) -> None:
    """Writes the same files that a node serves, ready for `npm pack`."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in MEDIA_TYPES:
        (folder / name).write_bytes(load(name).plain)
    manifest = MANIFEST | {"version": version("foretype")}
    (folder / "package.json").write_text(json.dumps(manifest, indent=2) + "\n")


if __name__ == "__main__":
    write_package(Path(sys.argv[1]))
