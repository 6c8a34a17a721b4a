"""What `foretype demo` tells the node that serves its page."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Example:
    way: str
    """The way of matching that it shows."""
    text: str
    language: str = ""
    """Its language tag, if that is known."""


@dataclass(frozen=True)
class Demo:
    examples: list[Example]
    is_sample: bool
    """Whether the data is the made-up shop's."""
    live_port: int
    token: str = field(repr=False)
    console_url: str = ""
