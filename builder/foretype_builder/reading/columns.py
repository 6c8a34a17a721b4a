"""Decides which column of a table plays which role, and says so."""

import re
import shlex
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache

import pyarrow as pa

from foretype.errors import ForetypeError
from foretype_builder.catalog.links import placeholders
from foretype_builder.reading.exports import recognise
from foretype_builder.reading.roles import (
    CATALOG,
    COUNT_NAMES,
    KINDS,
    PASSING_IDS,
    PHRASES,
    QUERIES,
    Kind,
    Role,
    plain,
)
from foretype_builder.reading.table import UNDECODABLE, Table
from foretype_builder.settings import Settings

LISTED_COLUMNS = 12
HISTORY_COLUMNS = ["query", "client_id", "timestamp", "results", "count"]
"""The first columns in a history's files, and all that release 0.2.0 wrote."""

_is_about_another = re.compile("(ids?|no|nr|code|key|count|url|slug|image)$").search
"""Tells `category_id` from a misspelled `category`."""


class NoTextError(ForetypeError):
    """A table has no column for its kind's text."""


@dataclass(frozen=True)
class Choice:
    """The columns of one table that a build reads."""

    roles: dict[str, list[str]]
    """The columns of each role that has any."""
    tags: dict[str, str]
    """The column of each tag, by the tag's name."""
    suggested: list[str]
    fields: dict[str, str]
    linked: dict[str, str]
    """The column of each `--field`, and of each placeholder in `--url-template`."""

    @property
    def played(self) -> list[str]:
        return [column for columns in self.roles.values() for column in columns]

    @property
    def columns(self) -> list[str]:
        named = [
            column for each in (self.tags, self.fields, self.linked) for column in each.values()
        ]
        return list(dict.fromkeys([*self.played, *named, *self.suggested]))


@dataclass(frozen=True)
class Matches:
    """The options that found their column. One is wrong only if no input of the build has it."""

    options: set[str] = field(default_factory=set)
    columns: dict[str, None] = field(default_factory=dict)
    """All that were seen, in order."""


class Chooser:
    """Chooses each table's columns: by the options, then by its export, then by usual names."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.named: dict[str, list[str]] = {}
        roles = [role.name for kind in KINDS for role in kind.roles if role.name != "market"]
        for option in settings.columns:
            role, equals, column = option.partition("=")
            if not equals or role not in roles:
                raise ForetypeError(
                    f"--column {option}: expected ROLE=COLUMN, with one of {', '.join(roles)}"
                )
            self.named.setdefault(role, []).append(column)
        if settings.market and is_client_id(QUERIES, settings.market):
            raise ForetypeError(f"--market {settings.market}: client ids are never published")
        self.named["market"] = [settings.market or ""]
        self._fields = {
            f"--field {option}": (option.partition("=")[0], option.split("=", 1)[-1])
            for option in settings.fields
        }
        self._linked = {
            f"--url-template {{{name}}}": (name, name.removeprefix("+"))
            for name in placeholders(settings.url_template)
        }
        self.matches = Matches()

    def count_known(self, kind: Kind, cells: Sequence[str]) -> int:
        """How like a header these cells are: a point for each known name, and more for a text."""
        export = recognise(kind, cells)
        names = {*map(plain, cells)}
        has_text = any(names & tier for tier in _tiers(kind.roles[0]))
        known = {
            name
            for role in kind.roles
            for names in (*_tiers(role), map(plain, self.named.get(role.name, [])))
            for name in names
            if name and not name.isdigit()
        }
        return len(known & names) + has_text + (len(export.find(cells)) if export else 0)

    def choose(self, kind: Kind, table: Table) -> Choice:
        self.matches.columns.update(dict.fromkeys(table.columns))
        roles = {role.name: self._named(role, table) for role in kind.roles}
        taken = {column for columns in roles.values() for column in columns}
        reserved = {c for key, columns in table.known.items() if key not in roles for c in columns}
        for role in kind.roles:
            if roles[role.name] or "" in self.named.get(role.name, []):
                continue
            known = [column for column in table.known.get(role.name, []) if column not in taken]
            if role.cells == "flags":
                roles[role.name] = [*dict.fromkeys(known + _usual(role, table, taken | reserved))]
            else:
                roles[role.name] = known[:1] or _usual(role, table, taken | reserved)
        text = kind.roles[0].name
        if not roles[text] and not table.headed and len(table.columns) <= 1 + (kind == PHRASES):
            roles |= {r.name: [c] for r, c in zip(kind.roles, table.columns, strict=False)}
        if not roles[text]:
            garbled = UNDECODABLE in "".join(table.columns)
            raise NoTextError(
                f"{table.name}: found no {text} column among {_listed(table.columns)}"
                f"{'' if table.headed else ' (it has no header)'}: name it with "
                f"--column {text}=COLUMN{', and the encoding with --encoding' if garbled else ''}"
            )
        roles = {role: columns for role, columns in roles.items() if columns}
        suggested = self.settings.suggest_columns if kind == CATALOG else ()
        found = [self._match(f"--suggest-column {name}", name, table) for name in suggested]
        fields, linked = (
            self._by_name(options, table, roles) if kind == CATALOG else {}
            for options in (self._fields, self._linked)
        )
        return Choice(roles, self._tags(kind, table, roles), [*filter(None, found)], fields, linked)

    def allows(self, role: str, column: str) -> bool:
        """False if `--column` gives the role to another column."""
        return plain(column) in map(plain, self.named.get(role, [column]))

    def check_all_matched(self, *elsewhere: Matches) -> None:
        settings, matches = self.settings, [self.matches, *elsewhere]
        for option in (
            *(f"--column {option}" for option in settings.columns if not option.endswith("=")),
            *([f"--market {settings.market}"] if settings.market else ()),
            *(f"--tag {option}" for option in settings.tags),
            *(f"--suggest-column {option}" for option in settings.suggest_columns),
            *self._fields,
            *self._linked,
        ):
            if not any(option in each.options for each in matches):
                seen = list({column: None for each in matches for column in each.columns})
                raise ForetypeError(
                    f"{option}: no input that it applies to has that column; found {_listed(seen)}"
                )

    def _named(self, role: Role, table: Table) -> list[str]:
        names = filter(None, self.named.get(role.name, []))
        option = "--market " if role.name == "market" else f"--column {role.name}="
        found = [self._match(option + name, name, table) for name in names]
        return [column for column in found if column][: None if role.cells == "flags" else 1]

    def _tags(self, kind: Kind, table: Table, roles: dict[str, list[str]]) -> dict[str, str]:
        tags = {}
        for option in self.settings.tags:
            name, _, wanted = option.partition("=")
            wanted = wanted or name
            by_role = roles.get(wanted, [wanted])[0]
            if column := self._match(f"--tag {option}", by_role, table):
                if column in roles.get("client_id", []) or is_client_id(kind, column):
                    raise ForetypeError(f"--tag {option}: client ids are never published")
                tags[tag_name(option)] = column
        return tags

    def _by_name(
        self, options: dict[str, tuple[str, str]], table: Table, roles: dict[str, list[str]]
    ) -> dict[str, str]:
        """Finds the options' columns. Each gives a name, and the role or column behind it."""
        found = {
            name: self._match(option, roles.get(wanted, [wanted])[0], table)
            for option, (name, wanted) in options.items()
        }
        return {name: column for name, column in found.items() if column}

    def _match(self, option: str, name: str, table: Table) -> str | None:
        alike = [column for column in table.columns if plain(column) == plain(name)]
        if not alike:
            return None
        self.matches.options.add(option)
        return name if name in alike else alike[0]


def describe(kind: Kind, table: Table, choice: Choice) -> list[str]:
    """Lines for the summary: the format, the columns used, those left, and near misses."""
    used = [f"{role} = {' and '.join(columns)}" for role, columns in choice.roles.items()]
    used += [f"tag {name} = {column}" for name, column in choice.tags.items()]
    used += [f"suggested: {column}" for column in choice.suggested]
    used += [f"field {name} = {column}" for name, column in choice.fields.items()]
    lines = [f"format: {table.format}"] if table.format else []
    lines.append(f"columns{'' if table.headed else ' (no header)'}: {', '.join(used)}")
    read = {*choice.columns, *(column for columns in table.known.values() for column in columns)}
    if unused := [column for column in table.columns if column not in read]:
        lines.append(f"unused: {_listed(unused)}")
    for role in () if table.format else kind.roles:
        for column in unused:
            if role.name != "market" and _may_play(role, column, role.name in choice.roles):
                lines.append(hint(role.name, column))
    return lines


def tag_name(option: str) -> str:
    """The name that filters know a `--tag` by."""
    return "_".join(option.partition("=")[0].lower().replace(":", " ").split())


def hint(role: str, column: str) -> str:
    return f'is "{column}" the {role}? Then add {column_options(role, [column])}'


def column_options(role: str, columns: Sequence[str]) -> str:
    """What to type to give a role these columns, or with none, to leave it without."""
    return " ".join(f"--column {shlex.quote(f'{role}={column}')}" for column in columns or [""])


def is_count(column: str) -> bool:
    return plain(column) in map(plain, COUNT_NAMES.split(","))


def is_client_id(kind: Kind, column: str) -> bool:
    tiers = [tier for role in kind.roles if role.name == "client_id" for tier in _tiers(role)]
    return any(plain(column) in tier for tier in tiers)


def is_passing_id(column: str) -> bool:
    return plain(column) in map(plain, PASSING_IDS.replace(">", ",").split(","))


def id_space(table: Table, column: str, ids: pa.Array) -> int:
    """A 15-bit number that is the same where ids can be compared: in columns of the same name.

    A history's ids are hashed, so its files are a space of their own, however they are given.
    """
    is_history = (
        table.columns[: len(HISTORY_COLUMNS)] == HISTORY_COLUMNS and ids.type == pa.uint64()
    )
    return 0 if is_history else 1 + zlib.crc32(plain(column).encode()) % 0x7FFF


def _may_play(role: Role, column: str, is_taken: bool) -> bool:
    name = plain(column)
    if is_taken:
        return _must_be_sure(role) and name in _tiers(role)[0]
    names = [usual for tier in _tiers(role) for usual in tier]
    if name and name in map(plain, role.near.split(",")):
        return True
    alike = get_close_matches(name, names, 1, 0.85)
    return any(_is_about_another(usual) or not _is_about_another(name) for usual in alike)


def _usual(role: Role, table: Table, taken: set[str]) -> list[str]:
    for tier in _tiers(role):
        found = [c for c in table.columns if plain(c) in tier and c not in taken]
        if len(found) > 1 and role.cells != "flags":
            found = [column for column in found if plain(column) == plain(role.name)] or found
            if len(found) > 1 and _must_be_sure(role):
                raise ForetypeError(
                    f"{table.name}: {' and '.join(found)} could each be the {role.name}: "
                    f"choose with --column {role.name}=COLUMN"
                )
            return found[:1]
        if found:
            return found
    return []


def _must_be_sure(role: Role) -> bool:
    """Whether two candidates are an error. Two dates say much the same, and two counts do not."""
    is_figure = role.cells in ("number", "count") and role.name not in ("clicks", "orders")
    return is_figure or any(role == kind.roles[0] for kind in KINDS)


@cache
def _tiers(role: Role) -> list[set[str]]:
    return [set(map(plain, tier.split(","))) for tier in f"{role.name}, {role.usual}".split(">")]


def _listed(columns: Sequence[str]) -> str:
    shown = ", ".join(repr(column[:40])[1:-1] for column in columns[:LISTED_COLUMNS])
    more = len(columns) - LISTED_COLUMNS
    return f"{shown} and {more} more" if more > 0 else shown
