"""How a version was screened. Its manifest keeps that, so a forgotten option loosens nothing."""

import inspect
from collections.abc import Collection
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Self

from foretype.errors import ForetypeError
from foretype.snapshot.manifest import Manifest
from foretype_builder.settings import Policy, Settings


@dataclass(frozen=True)
class Safeguards:
    """Each field is one of the manifest's notes."""

    min_searches: int = 0
    """0 if no floor was applied or chosen."""
    policy: str | None = None
    languages: list[str] = field(default_factory=list)
    without: list[str] = field(default_factory=list)
    unpublished: bytes = b""
    """The hashes of `UnpublishedNames`."""

    @classmethod
    def of(cls, settings: Settings, unpublished: bytes = b"") -> Self:
        policy = _name_of(settings.policy) if settings.policy else None
        languages, without = sorted({*settings.languages}), sorted({*settings.without})
        return cls(settings.min_searches, policy, languages, without, unpublished)

    @classmethod
    def read(cls, version: Manifest) -> Self:
        notes = version.notes
        found = cls(**{each.name: notes[each.name] for each in fields(cls) if each.name in notes})
        had_logs = any(notes.get("inputs", {}).get(kind) for kind in ("queries", "history"))
        if not had_logs and found.min_searches <= Settings.min_searches:
            return replace(found, min_searches=0)
        return found

    def missing_from(self, given: Safeguards, give_up: Collection[str] = ()) -> dict[str, str]:
        """Returns the options that `given` lacks, each by its name for `--give-up`."""
        missing = {}
        if self.policy and given.policy != self.policy:
            missing["policy"] = f"--policy {self.policy}"
        if (given.min_searches or Settings.min_searches) < self.min_searches:
            missing["floor"] = f"--min-searches {self.min_searches}"
        if languages := [name for name in self.languages if name not in given.languages]:
            missing["language"] = " ".join(f"--language {name}" for name in languages)
        return {name: option for name, option in missing.items() if name not in give_up}

    def added_to(self, settings: Settings) -> Settings:
        """Returns `settings` with all that can be inherited. A policy is code, and cannot."""
        return replace(
            settings,
            min_searches=max(settings.min_searches, self.min_searches),
            languages=sorted({*settings.languages, *self.languages}),
            without={*settings.without, *self.without},
        )


def check_safeguards(
    live: Manifest | None, settings: Settings, give_up: Collection[str] = ()
) -> None:
    """Raises if `settings` would publish what the live version was screened against."""
    if live and (missing := Safeguards.read(live).missing_from(Safeguards.of(settings), give_up)):
        raise ForetypeError(
            f"the live version {live.version} was screened with {' '.join(missing.values())}, and "
            "going without could publish what that kept out. Give the same again, or run "
            f"`foretype build` once with {as_give_up(missing)}"
        )


def as_give_up(names: Collection[str]) -> str:
    return " ".join(f"--give-up {name}" for name in names)


def _name_of(policy: Policy) -> str:
    """`rules.py:allow`, with no folder, so that it is the same on another machine."""
    function = inspect.unwrap(getattr(policy, "func", policy))
    if code := getattr(function, "__code__", None):
        return f"{Path(code.co_filename).name}:{function.__name__}"
    return type(function).__name__
