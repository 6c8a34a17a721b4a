"""What a console is started with."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from foretype.errors import ForetypeError
from foretype.store.store import Location
from foretype_builder.settings import Settings as BuildSettings

PASSWORD_VARIABLE = "FORETYPE_CONSOLE_PASSWORD"
SHORTEST_PASSWORD = 8


@dataclass(frozen=True)
class Settings:
    store: Location
    password: str = field(repr=False)
    history: Location | None = None
    nodes: Sequence[str] = ()
    """Each HOST:PORT."""
    editor_header: str | None = None
    """In which a login proxy names the editor."""
    min_searches: int = BuildSettings.min_searches

    def __post_init__(self) -> None:
        if len(self.password.strip()) < SHORTEST_PASSWORD:
            raise ForetypeError(
                f"the console needs a password of at least {SHORTEST_PASSWORD} characters: "
                f"set {PASSWORD_VARIABLE}"
            )
