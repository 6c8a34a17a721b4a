"""What a person can change in a store, from the command line or the console, and how to undo it."""

import getpass
import logging
import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from foretype.errors import ForetypeError
from foretype.rules import Rules
from foretype.store import Store
from foretype.store.documents import RULES
from foretype.store.objects import StoreError
from foretype_builder.publishing import blocking, rollback
from foretype_builder.publishing.blocking import Change, Kind, Line, lines_of
from foretype_builder.publishing.journal import Record, read_record, write_record
from foretype_builder.publishing.publish import publish
lazy from foretype_builder.live.trends import clear_trends, resume_trends
lazy from foretype_builder.publishing.rule_files import Entry, difference, edited

SHOWN = 5

log = logging.getLogger("foretype.store")


class ChangedMeanwhileError(ForetypeError):
    """The rules are no longer those that the editor started from."""


def _user() -> str:
    with suppress(OSError):
        return os.environ.get("FORETYPE_EDITOR") or getpass.getuser()
    return "unknown"


@dataclass(frozen=True)
class Editor:
    """Makes each change, and then records it in the store's journal."""

    store: Store
    name: str = field(default_factory=_user)
    where: str = "command line"
    undoing: str | None = None

    def change_blocklist(self, *, add: Iterable[Line] = (), remove: Iterable[Line] = ()) -> Change:
        change = blocking.change_blocklist(self.store, add=add, remove=remove)
        self._record_lines(change.added, change.removed)
        return change

    def replace_blocklist(self, lines: Sequence[Line]) -> int:
        """Makes these lines the whole list, and returns its length."""
        old = []
        with suppress(ForetypeError, ValueError, KeyError):  # this also restores a damaged list
            old = lines_of(self.store.blocklist())
        length = blocking.replace_blocklist(self.store, lines)
        change = Change.of(old, lines, {*old} - {*lines})
        self._record_lines(change.added, change.removed)
        return length

    def change_rules(self, *, add: Sequence[Entry] = (), remove: Sequence[Entry] = ()) -> bool:
        """Adds and removes rules, and keeps all others. Returns whether any changed."""
        tries = []

        def edit(data: bytes | None) -> bytes | None:
            Rules.parse(old := _text_of(data))
            tries.append((old, edited(old, add=add, remove=remove)))
            return tries[-1][1].encode() or None

        self.store.edit(RULES, edit)
        return self._record_rules(*tries[-1])

    def replace_rules(self, text: str, basis: str | None = None) -> None:
        """Makes `text` the rules' file. With a `basis`, it raises if the file is no longer that."""
        Rules.parse(text)

        def edit(data: bytes | None) -> bytes | None:
            if _text_of(data) != basis:
                raise ChangedMeanwhileError("somebody has changed the rules meanwhile")
            return text.encode() or None

        if basis is None:
            basis = ""
            with suppress(ForetypeError):  # this also restores a damaged file
                basis = _text_of(self.store.document(RULES))
            self.store.put(RULES, text.encode() or None)
        else:
            self.store.edit(RULES, edit)
        self._record_rules(basis, text)

    def publish(
        self,
        version: str,
        *,
        source: Store | None = None,
        force: bool = False,
        give_up: Collection[str] = (),
    ) -> None:
        before = self.store.state().live
        publish(self.store, version, source=source, force=force, give_up=give_up)
        if before != version:
            summary = f"Published version {version}" + (", overruling the gate" if force else "")
            self._record("version", summary, {"from": before, "to": version} if before else None)

    def roll_back(
        self, version: str | None = None, give_up: Collection[str] = ()
    ) -> tuple[str, str]:
        was_held = self.store.state().held
        left, live = rollback.roll_back(self.store, version, give_up)
        undo = {"from": left, "to": live, "resume": not was_held}
        self._record("version", f"Rolled back from version {left} to {live}", undo)
        return left, live

    def resume(self) -> bool:
        before = self.store.existing_state()
        try:
            return rollback.resume(self.store)
        finally:  # the hold ends also if the gate refuses what it held
            if before.held and not (after := self.store.state()).held:
                undo = {"from": before.live, "to": after.live}
                self._record("version", f"Ended the hold; version {after.live} is live", undo)

    def clear_trends(self) -> None:
        clear_trends(self.store)
        self._record("trends", "Cleared and paused the trends", {"resume": True})

    def resume_trends(self) -> bool:
        if resumed := resume_trends(self.store):
            self._record("trends", "Resumed the trends", {"resume": False})
        return resumed

    def undo(self, record_id: str) -> None:
        """Takes back that change alone, and keeps those made since."""
        record = read_record(self.store, record_id)
        if record.undo is None:
            raise ForetypeError("this change cannot be undone")
        if not replace(self, undoing=record.id)._take_back(record.action, record.undo):
            raise ForetypeError("nothing is left to undo: a later change has replaced this one")

    def _take_back(self, action: str, undo: dict[str, Any]) -> bool:
        if action == "blocklist":
            added, removed = (
                [Line(text, Kind(kind)) for text, kind in undo[key]] for key in ("added", "removed")
            )
            change = self.change_blocklist(add=removed, remove=added)
            return bool(change.added or change.removed)
        if action == "rules":
            with suppress(ChangedMeanwhileError):  # whole if possible, with comments and order
                self.replace_rules(undo["from"], basis=undo["to"])
                return True
            gained, lost = difference(undo["from"], undo["to"])
            return self.change_rules(add=lost, remove=gained)
        if action == "trends":
            if undo["resume"]:
                return self.resume_trends()
            self.clear_trends()
            return True
        if self.store.live() != undo["to"]:
            return False
        self.roll_back(undo["from"])
        if undo.get("resume"):
            self.resume()
        return True

    def _record_lines(self, added: list[Line], removed: list[Line]) -> None:
        if added or removed:
            undo = {"added": [*map(tuple, added)], "removed": [*map(tuple, removed)]}
            self._record("blocklist", _summary("Blocklist", added, removed), undo)

    def _record_rules(self, old: str, new: str) -> bool:
        if old == new:
            return False
        try:
            Rules.parse(old)
        except ForetypeError:
            self._record("rules", "Replaced rules that could not be read", None)
        else:
            summary = _summary("Rules", *difference(old, new))
            self._record("rules", summary, {"from": old, "to": new})
        return True

    def _record(self, action: str, summary: str, undo: dict[str, Any] | None) -> None:
        record = Record(self.name, self.where, action, summary, undo, self.undoing)
        try:
            write_record(self.store, record)
        except (StoreError, OSError) as error:
            log.warning("the change is made, but is not in the journal: %s", error)


def _text_of(data: bytes | None) -> str:
    return (data or b"").decode(errors="replace")


def _summary(subject: str, added: Sequence[object], removed: Sequence[object]) -> str:
    parts = []
    for verb, things in ("added", added), ("removed", removed):
        if things:
            more = f" and {len(things) - SHOWN:,} more" if len(things) > SHOWN else ""
            parts.append(f"{verb} {', '.join(map(str, things[:SHOWN]))}{more}")
    return f"{subject}: {'; '.join(parts) or 'changed comments or order'}"
