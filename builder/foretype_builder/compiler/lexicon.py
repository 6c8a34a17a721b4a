"""Makes a version's lexicon from its ranked files, and writes it. docs/format.md specifies it.

The heaviest phrases come first, and each kind of row has a limit. So the time and the size are
bounded, and what a very large version goes without is its rarest words' other forms.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, islice, zip_longest
from pathlib import Path
from typing import Any
from unicodedata import normalize

import pyarrow as pa
import pyarrow.compute as pc

from foretype.snapshot.lexicon import TABLES, table_file
from foretype.snapshot.manifest import FileInfo, ShardInfo
from foretype.text.characters import HAN
from foretype.text.folding import ACCENT, fold_all, fold_each
from foretype.text.keyboards import SIGNS
from foretype_builder.compiler import word_forms
from foretype_builder.compiler.front_coding import ROWS, write_table
from foretype_builder.compiler.ranked import open_ranked, ranked_batches
from foretype_builder.compiler.word_forms import Row
from foretype_builder.languages import Language

MOST_TEXTS = 100_000
"""Of each ranked file, for each kind of row."""
MOST_ROWS = 100_000
"""Of each kind."""
_LIGHT_SHARE = 0.05
_SAMPLE = 20_000
_LONGEST_TYPED = 48
_RANKED = "parts", "sounds"
_FURTHER_TEXTS = "aliases", "keywords"
_is_a_word = re.compile(r"[^\W\d](?:[^\d.+#]*)").fullmatch


def write_lexicon(
    ranked: Sequence[Path], directory: Path, languages: Sequence[str]
) -> tuple[ShardInfo, dict[str, Any]]:
    """Writes the tables. Returns what the manifest lists of their files, and its `lexicon`."""
    texts = _heaviest(ranked, "")
    sample = pa.array(texts[:: len(texts) // _SAMPLE + 1], pa.string())
    language = Language.implied(languages, lambda signs: _share(sample, signs))
    spelled = [each.replace("-", " ") for each in fold_each(texts)]
    keys = ACCENT.sub("", "\n".join(spelled).replace("'", "")).split("\n")
    apart = normalize("NFC", " ".join(spelled).replace("'", " "))
    words = [*filter(_is_a_word, dict.fromkeys(apart.split()))]
    with_digits = fold_all(_heaviest(ranked, r"\d"))
    chinese = word_forms.han_runs(_heaviest(ranked, f"[{HAN}]"))
    korean = _heaviest(ranked, SIGNS["korean"])
    kinds = {
        "forms": [
            word_forms.inflected(words, language),
            word_forms.joined(keys, language.optional_words),
            word_forms.thousands(with_digits),
        ],
        "parts": [
            word_forms.codes(with_digits),
            word_forms.compound_ends(words, language),
            word_forms.arabic_articles(words),
        ],
        "sounds": [
            word_forms.pinyin(chinese),
            word_forms.korean_initials(korean),
            word_forms.sound_keys(keys),
        ],
        "simplified": [word_forms.chinese_variants(chinese, "TSCharacters.txt")],
        "traditional": [word_forms.chinese_variants(chinese, "STCharacters.txt")],
    }
    rows = 0
    for name in TABLES:
        path = directory / table_file(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        rows += write_table(path, pa.concat_tables(map(_limited, kinds[name])), name in _RANKED)
    files = {name: FileInfo.of(directory / name) for name in map(table_file, TABLES)}
    shares = {name: _share(sample, signs) for name, signs in SIGNS.items()}
    fields = {
        "languages": [*language.names],
        "small_words": sorted(fold_each([*language.optional_words])),
        "light_weight": _light_weight(ranked[0]),
        "head_first": language.head_first,
        "keyboards": {name: share for name, share in shares.items() if share},
    }
    return ShardInfo(rows, 0, 0, files), fields


def _light_weight(ranked: Path) -> float:
    """The phrases that weigh less than this have only `_LIGHT_SHARE` of all the weight."""
    weights = open_ranked(ranked).read_all()["weight"].to_numpy()
    sums = weights.cumsum()
    return float(weights[sums.searchsorted(sums[-1] * (1 - _LIGHT_SHARE))]) if len(sums) else 0


def _heaviest(ranked: Sequence[Path], pattern: str) -> list[str]:
    """The first texts that match a pattern, from each file in turn."""
    lists = [islice(_texts(path, pattern), MOST_TEXTS) for path in ranked]
    return [text for texts in zip_longest(*lists) for text in texts if text]


def _texts(ranked: Path, pattern: str) -> Iterator[str]:
    for batch in ranked_batches(ranked):
        further = [pc.list_flatten(batch[n]) for n in _FURTHER_TEXTS if n in batch.schema.names]
        for texts in batch["text"], *map(pc.unique, further):
            yield from _matching(texts, pattern).to_pylist()


def _matching(texts: pa.Array, pattern: str) -> pa.Array:
    if not pattern.isascii():  # most texts are, and this test is far quicker
        texts = texts.filter(pc.invert(pc.string_is_ascii(texts)))
    return texts.filter(pc.match_substring_regex(texts, pattern))


def _share(texts: pa.Array, pattern: str) -> float:
    share: float | None = pc.mean(pc.match_substring_regex(texts, pattern)).as_py()
    return share or 0


def _limited(rows: Iterable[Row]) -> pa.Table:
    """The first MOST_ROWS or so, folded as nodes look them up."""
    kept: dict[Row, None] = {}
    for some in batched(rows, 1000, strict=False):
        kept.update(dict.fromkeys(some))
        if len(kept) >= MOST_ROWS:
            break
    cells = pa.array([*kept], pa.struct(ROWS))
    typed, stored, least = cells.flatten()
    is_ascii = pc.and_(pc.string_is_ascii(typed), pc.string_is_ascii(stored))
    typed, stored = (_folded(texts, pc.invert(is_ascii)) for texts in (typed, stored))
    sizes = pc.utf8_length(typed)
    fits = pc.and_(pc.greater(sizes, 0), pc.less_equal(sizes, _LONGEST_TYPED))
    differs = pc.and_(pc.not_equal(stored, ""), pc.not_equal(stored, typed))
    return pa.table([typed, stored, least], ROWS).filter(pc.and_(fits, differs))


def _folded(texts: pa.Array, wanted: pa.Array) -> pa.Array:
    distinct = texts.filter(wanted).dictionary_encode()
    folded = pa.array(fold_all(distinct.dictionary.to_pylist()), pa.string())
    return pc.replace_with_mask(texts, wanted, folded.take(distinct.indices))
