"""What a build read, what each rule removed, and what came out."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

from rich.filesize import decimal

from foretype.errors import ForetypeError
from foretype.snapshot.manifest import Manifest
from foretype.wording import counted
from foretype_builder.logs.safeguards import Safeguards
from foretype_builder.settings import Settings


@dataclass
class Tally:
    """The account of one kind of input. Every figure counts input rows."""

    rows: int = 0
    removed: Counter[str] = field(default_factory=Counter)
    merged: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def __iadd__(self, other: Self) -> Self:
        self.rows += other.rows
        self.removed.update(other.removed)
        self.merged.update(other.merged)
        self.notes = list(dict.fromkeys(self.notes + other.notes))
        return self

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def lines(self) -> list[str]:
        return self.notes + [
            f"{verb} {rows:,} ({_share(rows / self.rows)}): {reason}"
            for verb, counts in (("skipped", self.removed), ("merged", self.merged))
            for reason, rows in counts.items()
            if rows
        ]


def _share(share: float) -> str:
    return f"{share:.1%}" if share >= 0.0005 else "<0.1%"


class Outcome(NamedTuple):
    """What became of a query above the floor that is not published as it was."""

    query: str
    weight: float
    action: str
    """`dropped` or `merged`."""
    rule: str
    reason: str
    merged_into: str | None


@dataclass
class Account:
    """A tally for each kind of input. The other figures count phrases."""

    inputs: dict[str, Tally] = field(default_factory=dict)
    phrases: int = 0
    products: int = 0
    merged: int = 0
    blocked: int = 0
    withdrawn: int = 0
    blocked_others: bool = False
    """Whether the blocklist kept out a logged query or a product too."""
    unpublished: bytes = b""
    """The hashed names of the products that are not on sale."""
    hidden_products: bytes = b""
    """Their hashed ids, each with the cause."""
    runs: int = 0
    """Of words, for completions."""
    for_nodes: dict[str, Any] = field(default_factory=dict)
    """The manifest's `markets` and `completions`."""
    outcomes: list[Outcome] = field(default_factory=list)
    """For the report, if one is wanted."""
    starts_store: str | None = None
    """The store's location, if there was none before this build."""

    def tally(self, kind: str) -> Tally:
        return self.inputs.setdefault(kind, Tally())

    def notes(self, settings: Settings) -> dict[str, Any]:
        """For the manifest, which nodes read: nothing here may quote an input."""
        safeguards = asdict(Safeguards.of(settings, self.unpublished))
        blocked = self.blocked + self.blocked_others
        return {
            "blocked": blocked,
            "inputs": settings.sources,
            "hidden_products": self.hidden_products,
            **safeguards,
        }

    def lines(self) -> list[str]:
        lines = []
        for kind, tally in self.inputs.items():
            lines.append(f"{kind}: {counted(tally.rows, 'row')} read")
            lines += [f"  {line}" for line in tally.lines()]
        counts = (
            ("merged", self.merged, "repeats of another phrase"),
            ("skipped", self.blocked, "on the store's blocklist"),
            ("skipped", self.withdrawn, "withdrawn by a catalogue change"),
        )
        if self.runs:
            lines.append(f"completions: {counted(self.runs, 'run')} of words")
        if (markets := self.for_nodes.get("markets")) is not None:
            largest = ", ".join(sorted(markets, key=markets.get, reverse=True)[:5])
            lines.append(f"markets: {len(markets):,}" + f", led by {largest}" * bool(markets))
        return lines + [f"{verb} {count:,}: {reason}" for verb, count, reason in counts if count]


@dataclass
class Summary:
    manifest: Manifest
    account: Account
    seconds: float
    refusal: ForetypeError | None
    """Why the version, though stored, is not served."""

    def __str__(self) -> str:
        lines = self.account.lines()
        manifest = self.manifest
        languages = ", ".join(manifest.lexicon["languages"])
        hint = "" if manifest.notes.get("languages") else " (name others with --language)"
        lines.append(f"word forms: {languages}{hint}")
        if location := self.account.starts_store:
            lines.append(f"new store: {location}, with an empty blocklist")
        shards = f" in {len(manifest.shards)} shards" if len(manifest.shards) > 1 else ""
        products = self.account.products
        and_products = f", {counted(products, 'product')}" if products else ""
        lines.append(
            f"Built version {manifest.version}: {counted(manifest.phrases, 'phrase')}"
            f"{and_products}, {decimal(manifest.size)}{shards}, {self.seconds:.1f} s"
        )
        return "\n".join(lines)
