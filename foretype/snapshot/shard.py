"""One shard's files, mapped and never loaded: its phrases, and all that is known about them."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple, final

import marisa_trie
import msgpack
import numpy as np
from xxhash import xxh3_64_intdigest

from foretype.native import ByteBuffer
from foretype.snapshot import bitmaps, layout
from foretype.snapshot.bitmaps import Bits
from foretype.snapshot.layout import Blob, Integers, spans
from foretype.snapshot.postings import Postings
from foretype.snapshot.prefix_filter import PrefixFilter
from foretype.snapshot.segment import Numbers, Segment
from foretype.text.keys import keys_of, whole_word
from foretype.text.spelling import identity_all

KIND = "kind"
"""The tag that every suggestion has: `kind:query`, `kind:brand` and so on."""

_HEAVY_PHRASES = 1 << 15
_unpack = msgpack.unpackb


class Details(NamedTuple):
    kind: str
    source: str
    id: str | None = None
    url: str | None = None
    image: str | None = None
    categories: list[str] | None = None
    """The main ones of a suggestion's products."""
    brand: str | None = None
    price: float | None = None
    currency: str | None = None
    in_stock: bool | None = None
    fields: dict[str, str] | None = None


STORED = Details._fields[2:]
"""The details in a row of products.msgpack, which may end early."""


class Parts(NamedTuple):
    """What a shard is made of."""

    files: Mapping[str, Blob]
    contents: dict[str, Any]
    arrays: dict[str, Integers]
    phrase_bits: int
    offset_bits: int


def arrays_at(blob: Blob, places: Mapping[str, tuple[str, int, int]]) -> dict[str, Integers]:
    """Maps each array, given its type, length and offset."""
    return {name: np.frombuffer(blob, *place) for name, place in places.items()}


def product_hash(product_id: str) -> int:
    """It has 63 bits, so that compiled code can hold it."""
    return xxh3_64_intdigest(product_id.encode()) >> 1


def id_arrays(hashes: Integers, phrases: Integers) -> dict[str, Integers]:
    """The arrays by which `Shard.with_ids` finds these phrases."""
    order = hashes.argsort(kind="stable")
    return {"id_hashes": hashes[order], "id_phrases": phrases[order].astype(np.uint32)}


@final
class Shard:
    """A complete index of every phrase that has a word routed to this shard."""

    def __init__(
        self, parts: Parts, number: int, of_shards: int, is_of_products: bool = False
    ) -> None:
        files, contents, arrays, phrase_bits, offset_bits = parts
        self.parts: Parts = parts  # kept, as marisa holds no reference to what it maps
        self.number: int = number
        self.of_shards: int = of_shards
        self.is_of_products: bool = is_of_products
        """Whether its phrases are the titles of products, of which several may be alike."""
        records = np.frombuffer(files[layout.RECORDS], np.uint8)
        self.segment: Segment = Segment(arrays | {"records": records}, phrase_bits, offset_bits)
        self.markets: dict[str, Segment] = {}
        """By market, the phrases that weigh more there."""
        for market, places in contents["markets"].items():
            own = arrays_at(files[layout.ARRAYS], places)
            self.markets[market] = Segment(own, phrase_bits, offset_bits)
        self.phrases: int = self.segment.phrases
        self.disguised: Integers = arrays["disguised"]
        """The phrases that may hold a word in disguise, which no search for the word finds."""
        self.prefix_filter: PrefixFilter = PrefixFilter(
            arrays["prefix_filter"], arrays["filter_levels"], contents["reach"]
        )
        self.alphabets: dict[str, str] = contents["alphabets"]
        """By script, the letters that the prefix filter holds."""
        self._origins: list[Details] = [Details(*origin) for origin in contents["origins"]]
        self._origin_of: Any = arrays["origins"].data if len(arrays["origins"]) else None
        self._kinds: list[str] = [origin.kind for origin in self._origins]
        self._has_titles: bool = "product" in self._kinds
        self._products: Numbers = Numbers(arrays["products"])
        self._product_starts: Any = arrays["product_starts"].data
        self._product_rows: Blob = files[layout.PRODUCTS]
        self.sold_out: Bits = bitmaps.from_stored(arrays["sold_out"], self.phrases)
        self._tags: Any = marisa_trie.BinaryTrie().map(files[layout.TAGS])
        self._heavy_texts: list[str | None] = [None] * min(
            self.phrases, _HEAVY_PHRASES // of_shards
        )
        """Each is kept once it has been shown. They are half of all that is suggested."""

    def shown(self, phrase: int) -> str:
        """The text of a phrase that is being suggested."""
        if phrase >= len(self._heavy_texts):
            return self.segment.text(phrase)
        text: str | None = self._heavy_texts[phrase]
        if text is None:
            text = self._heavy_texts[phrase] = self.segment.text(phrase)
        return text

    def fetch(self, phrase: int) -> None:
        """Starts to bring what `shown` will read into the processor's cache."""
        if phrase >= len(self._heavy_texts) or self._heavy_texts[phrase] is None:
            self.segment.fetch(phrase)

    def texts(self, phrases: Iterable[int]) -> list[str]:
        return [self.segment.text(phrase) for phrase in phrases]

    def weight(self, phrase: int) -> float:
        return self.segment.weight(phrase)

    def sources(self) -> set[str]:
        return {origin.source for origin in self._origins}

    def is_title(self, phrase: int) -> bool:
        if not self._has_titles or self._origin_of is None:
            return self._has_titles
        kind: str = self._kinds[self._origin_of[phrase]]
        return kind == "product"

    def words(self, phrase: int) -> str:
        """Its keys and its text: every word by which it can be found."""
        lines = [*self._key_lines(phrase).decode().split("\n"), self.segment.text(phrase)]
        return " ".join(" ".join(dict.fromkeys(lines)).split())

    def keys(self, phrase: int) -> list[bytes]:
        """Those of its text and its aliases. A keyword's starts with a space, and is left out."""
        lines = self._key_lines(phrase).translate(layout.AS_KEY).split(b"\n")[:-1]
        return [line for line in lines if not line.startswith(b" ")]

    def _key_lines(self, phrase: int) -> bytes:
        start, end = self.segment.start_of(phrase), self.segment.start_of(phrase + 1)
        record: bytes = self.parts.files[layout.RECORDS][start:end]
        return record[: record.rfind(b"\n") + 1]

    def details(self, phrase: int) -> Details:
        origin = self._origins[0 if self._origin_of is None else self._origin_of[phrase]]
        row = self.packed_details(phrase)
        return Details(origin.kind, origin.source, *_unpack(row)) if row else origin

    def packed_details(self, phrase: int) -> bytes:
        products = self._products
        place: int = phrase
        if products.count < self.phrases:
            place = products.first_at_least(phrase, 0, products.count)
            if place == products.count or products.at(place) != phrase:
                return b""
        return self._product_rows[self._product_starts[place] : self._product_starts[place + 1]]

    def mark_holding(self, texts: Iterable[str], bits: ByteBuffer) -> None:
        """Sets the bit of each phrase that has one of these folded texts as whole words."""
        for text in texts:
            lo, hi = self.segment.find(whole_word(text).encode())
            Postings(self.segment, lo, hi).mark(bits, -1)

    def with_key(self, letters: bytes) -> list[int]:
        """The phrases of which this is a whole key."""
        segment = self.segment
        lo, hi = segment.find(letters + b"\n")
        entries = [segment.entries.at(number) for number in range(lo, hi)]
        return [segment.phrase_of(entry) for entry in entries if not entry >> segment.later_shift]

    def phrases_spelled(self, text: str) -> list[int]:
        """The phrases that are spelled so, in any case and spacing. Only products have twins."""
        phrases = sorted({*self.with_key(keys_of(text)[0].letters)})
        wanted, *identities = identity_all([text, *self.texts(phrases)])
        return [phrases[at] for at in range(len(phrases)) if identities[at] == wanted]

    def phrase_spelled(self, text: str) -> int | None:
        phrases = self.phrases_spelled(text)
        return phrases[0] if phrases else None

    def with_ids(self, hashes: Integers) -> Integers:
        """The phrases whose ids have these hashes. A product has one for each of its titles."""
        known = self.parts.arrays["id_hashes"]
        firsts, pasts = known.searchsorted(hashes), known.searchsorted(hashes, "right")
        phrases: Integers = self.parts.arrays["id_phrases"][spans(firsts, pasts - firsts)]
        return phrases

    def products_among(self, ids: Collection[str]) -> dict[int, str | None]:
        """The phrases that have one of these product ids, each with its id."""
        if not ids or not len(self.parts.arrays["id_hashes"]):
            return {}
        likely = self.with_ids(np.array([product_hash(each) for each in ids], np.uint64))
        found = {phrase: self.details(phrase).id for phrase in likely.tolist()}
        return {phrase: product for phrase, product in found.items() if product in ids}

    def tagged(self, tag: str) -> Bits:
        """The phrases with a tag. Each has that of its kind without listing it."""
        arrays = self.parts.arrays
        members = arrays["tag_members"][:0]
        if (number := self._tags.get(tag.encode())) is not None:
            starts = arrays["tag_starts"]
            members = arrays["tag_members"][starts[number] : starts[number + 1]]
        tagged = bitmaps.from_stored(members, self.phrases)
        for origin, kind in enumerate(self._kinds):
            if tag == f"{KIND}:{kind}":
                its = np.zeros(8 * len(tagged), np.bool_)
                its[: self.phrases] = self._origin_of is None or arrays["origins"] == origin
                tagged = tagged | np.packbits(its, bitorder="little")
        return tagged

    def tags_by_phrase(self) -> dict[int, tuple[str, ...]]:
        """Each phrase's tags. It reads every list, so it is for small shards."""
        tags: dict[int, tuple[str, ...]] = {}
        for tag in sorted(map(bytes.decode, self._tags.keys())):
            for phrase in bitmaps.members(self.tagged(tag)).tolist():
                tags[phrase] = (*tags.get(phrase, ()), tag)
        return tags
