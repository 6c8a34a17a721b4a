"""Makes a product's link from its cells, by `--url-template`."""

import re
from collections.abc import Mapping
from functools import cache
from urllib.parse import quote

from foretype.errors import ForetypeError

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_OF_A_LINK = "%/:?#[]@!$&'()*+,;="


@cache
def placeholders(template: str | None) -> list[str]:
    """What stands between braces: a column or a role, after a `+` if it is part of a link."""
    if template is None:
        return []
    names = _PLACEHOLDER.findall(template)
    if not names or {"{", "}"} & {*_PLACEHOLDER.sub("", template)}:
        raise ForetypeError(
            f"--url-template {template}: expected a column between braces, as in /products/{{id}}"
        )
    return names


def link_of(template: str, cells: Mapping[str, str]) -> str | None:
    """Takes a cell for each placeholder. With an empty one, there is no link."""
    cells = {name: cell.strip() for name, cell in cells.items()}
    if not all(map(cells.get, placeholders(template))):
        return None
    return _PLACEHOLDER.sub(lambda found: _escaped(found[1], cells[found[1]]), template)


def _escaped(name: str, cell: str) -> str:
    if name == "id":
        cell = re.sub(r"^(\d+)\.0$", r"\1", cell)  # as a dataframe writes it in a column with gaps
    return quote(cell, _OF_A_LINK if name == "url" or name.startswith("+") else "")
