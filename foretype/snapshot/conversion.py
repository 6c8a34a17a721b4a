"""Makes a shard of an earlier format into one of today's, in memory, as it is opened.

Nothing else knows that there were other formats. docs/format.md says how they differ.
"""

from itertools import compress, pairwise

import msgpack
import numpy as np

from foretype.snapshot import accents, bitmaps, starts
from foretype.snapshot.hot_prefixes import SPARE_ENTRIES, best_entries
from foretype.snapshot.layout import PRODUCTS, RECORDS, Integers
from foretype.snapshot.shard import Parts, Shard, id_arrays, product_hash
from foretype.snapshot.subsets import subset
from foretype.text.disguises import suspects

_ROW_HEAD = 4


def converted(parts: Parts, old_format: int, top: int) -> Parts:
    contents, arrays = dict(parts.contents), dict(parts.arrays)
    contents["markets"] = {}
    if old_format < 2:
        contents["reach"] = 7
        arrays["filter_levels"] = np.array([0, len(arrays["prefix_filter"])], np.int64)
    rows = arrays.pop("crowds").reshape(-1, _ROW_HEAD + top + SPARE_ENTRIES)
    ranges, later_shift = map(tuple, rows[:, :2].tolist()), parts.phrase_bits + parts.offset_bits
    arrays |= best_entries(arrays["entries"], later_shift, ranges, top)
    arrays |= accents.packed(arrays["accents"], len(arrays["starts"]) - 1, parts.offset_bits)
    arrays |= starts.packed(arrays["starts"])
    arrays |= accents.packed_early(arrays["early_accents"])
    arrays["disguised"] = arrays["sold_out"] = np.empty(0, np.uint32)
    arrays |= _by_id(parts)
    parts = parts._replace(contents=contents, arrays=arrays)
    arrays["disguised"] = _disguised_in(Shard(parts, 0, 1))
    return parts


def products_in(shard: Shard, top: int) -> Shard | None:
    """The products of a converted shard, as a shard of the product index. They were phrases."""
    files, contents, arrays, *bits = shard.parts
    kept = arrays["products"].astype(np.int64)
    if not len(kept):
        return None
    weights = arrays["weights"][arrays["weight_ends"].searchsorted(kept, "right")]
    own = dict(subset(shard.segment, kept, weights, top).arrays)
    del own["numbers"]
    is_kept = bitmaps.of(kept, shard.phrases)

    def renumbered(phrases: Integers) -> Integers:
        return kept.searchsorted(phrases[bitmaps.have(is_kept, phrases)]).astype(np.uint32)

    tags = []
    for start, end in pairwise(arrays["tag_starts"].tolist()):
        members = arrays["tag_members"][start:end]
        if members.nbytes == is_kept.nbytes:
            members = bitmaps.members(members.view(np.uint8))
        tags.append(bitmaps.stored(renumbered(members), len(kept)))
    own |= {name: renumbered(arrays[name]) for name in ("products", "id_phrases", "disguised")} | {
        "origins": arrays["origins"][kept] if len(arrays["origins"]) else arrays["origins"],
        "tag_starts": np.cumsum([0, *map(len, tags)]),
        "tag_members": np.concatenate(tags),
    }
    parts = Parts({**files, RECORDS: own["records"].tobytes()}, contents, arrays | own, *bits)
    return Shard(parts, shard.number, shard.of_shards, is_of_products=True)


def _by_id(parts: Parts) -> dict[str, Integers]:
    rows, bounds = parts.files[PRODUCTS], parts.arrays["product_starts"].tolist()
    ids = [msgpack.unpackb(rows[start:end])[0] for start, end in pairwise(bounds)]
    hashes = np.array([product_hash(each) for each in ids if each is not None], np.uint64)
    has_id = np.array([each is not None for each in ids], np.bool_)
    return id_arrays(hashes, parts.arrays["products"][has_id])


def _disguised_in(shard: Shard) -> Integers:
    found: list[int] = []
    for start in range(0, shard.phrases, 1024):
        phrases = range(start, min(start + 1024, shard.phrases))
        found += compress(phrases, suspects(shard.texts(phrases)))
    return np.array(found, np.uint32)
