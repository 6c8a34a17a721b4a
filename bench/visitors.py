"""What the visitors of a benchmark type, and the requests that carry it."""

import random
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, pairwise
from string import ascii_lowercase
from urllib.parse import quote

import numpy as np
import pyarrow as pa
from pypinyin import lazy_pinyin

from foretype.errors import ForetypeError
from foretype.text.characters import HAN
from foretype.text.keyboards import retyped
from foretype_node.query import PATH

PREFIXES = 100_000
SEED = 1
COMMON_WORDS = 30
SYNONYMS = 200
TWO_WORDS = r"([a-z]{4,}) ([a-z]{4,})"
# One more than corrections start at, for each letter that a slip may lose.
SHORTEST_BY_SLIPS = {1: 5, 2: 11}
ORIGIN = "https://shop.example"
BROWSER_HEADERS = (
    "Connection: keep-alive",
    'sec-ch-ua-platform: "Windows"',
    "User-Agent: Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 "
    "(KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36",
    'sec-ch-ua: "Chromium";v="140", "Not=A?Brand";v="24", "Google Chrome";v="140"',
    "sec-ch-ua-mobile: ?0",
    "Accept: */*",
    f"Origin: {ORIGIN}",
    "Sec-Fetch-Site: same-site",
    "Sec-Fetch-Mode: cors",
    "Sec-Fetch-Dest: empty",
    f"Referer: {ORIGIN}/",
    "Accept-Encoding: gzip, deflate, br, zstd",
    "Accept-Language: en-US,en;q=0.9",
)


def draw(phrases: pa.Table, count: int) -> pa.ChunkedArray:
    weights = phrases["weight"].to_numpy()
    shares = weights / weights.sum() if weights.any() else None
    return phrases["text"].take(np.random.default_rng(SEED).choice(len(weights), count, p=shares))


def wanted(phrases: pa.Table) -> list[str]:
    """Phrases drawn by weight: more than are typed, as some are too short."""
    return list(draw(phrases, 2 * PREFIXES).to_pylist())


def prefixes(wanted: Iterable[str], shortest: int = 2) -> list[str]:
    """Each phrase cut, as displayed, at a random length."""
    chance = random.Random(SEED)
    long_enough = islice((text for text in wanted if len(text) >= shortest), PREFIXES)
    return [text[: chance.randint(shortest, len(text))] for text in long_enough]


def mistyped(wanted: Sequence[str], slips: int = 1) -> list[str]:
    """Prefixes long enough to be corrected, with a letter lost, added, changed or swapped."""
    chance = random.Random(SEED + 1)

    def slip(text: str) -> str:
        at, letter = chance.randrange(len(text) - 1), chance.choice(ascii_lowercase)
        first, second = text[at], text[at + 1]
        ways = second, letter + first + second, letter + second, second + first
        return text[:at] + chance.choice(ways) + text[at + 2 :]

    texts = prefixes(wanted, SHORTEST_BY_SLIPS[slips])
    for _ in range(slips):
        texts = [*map(slip, texts)]
    return texts


def accented(wanted: Sequence[str]) -> list[str]:
    return [text for text in prefixes(wanted) if unicodedata.normalize("NFD", text) != text]


def later_words(wanted: Sequence[str]) -> list[str]:
    return prefixes(
        text.partition(" ")[2] if " " in text else _unspaced(text)[2:] for text in wanted
    )


def other_order(wanted: Sequence[str]) -> list[str]:
    """Two or three words of a phrase, a later one first."""
    chance = random.Random(SEED)

    def backwards(words: list[str]) -> str:
        places = chance.sample(range(len(words)), chance.randint(2, min(3, len(words))))
        return " ".join(words[place] for place in sorted(places, reverse=True))

    return [backwards(words) for words in map(words_of, wanted) if len(words) > 1]


def common_words(wanted: Sequence[str]) -> list[str]:
    """Two to four words that each match a great many phrases, and few or none together."""
    chance = random.Random(SEED)
    counts = Counter(word for text in wanted for word in words_of(text.lower()))
    common = [word for word, _ in counts.most_common(COMMON_WORDS)]
    return [" ".join(chance.choices(common, k=chance.randint(2, 4))) for _ in wanted]


def unseen(wanted: Sequence[str]) -> list[str]:
    """A word of one phrase before the start of another, which only a completion can finish."""
    phrases = [text for text in wanted if " " in text.strip()]
    starts = pairwise(prefixes(phrases))
    return [f"{one.split()[0]} {other}" for one, other in starts if one.strip()]


def synonyms(wanted: Sequence[str]) -> list[str]:
    """The words that the rules make synonyms of each other, two by two."""
    words = (word for text in wanted for word in words_of(text.lower()) if len(word) > 3)
    return [*dict.fromkeys(filter(str.isalpha, words))][:SYNONYMS]


def _rewritten(pattern: str, template: str) -> Callable[[Sequence[str]], list[str]]:
    """Types the phrases that fit the pattern, in lower case, as the template says."""
    match = re.compile(pattern).fullmatch
    return lambda wanted: [
        found.expand(template) for text in wanted if (found := match(text.lower()))
    ]


other_endings = _rewritten(TWO_WORDS + "(?<!s)", r"\1 \2s ")
joined = _rewritten(TWO_WORDS, r"\1\2")
split_codes = _rewritten(r"(.*[a-z])(\d{2,}).*", r"\1 \2")
mistyped_and_moved = _rewritten(r"([a-z]{4,}) (\w\w)\w(\w{3,})", r"\2\3 \1")
extra_words = _rewritten(TWO_WORDS, r"\1 xqzvw \2")


def in_latin_keys(wanted: Sequence[str]) -> list[str]:
    russian = filter(re.compile("[а-я ]{4,}").fullmatch, map(str.lower, wanted))
    return [keys for text in russian for keys in retyped(text, [])[:1]]


def in_pinyin(wanted: Sequence[str]) -> list[str]:
    chinese = filter(re.compile(f"[{HAN}]{{2,}}").fullmatch, wanted)
    return ["".join(lazy_pinyin(text)) for text in chinese]


def nonsense(wanted: Sequence[str]) -> list[str]:
    chance = random.Random(SEED)
    return ["".join(chance.choices(ascii_lowercase, k=chance.randint(6, 20))) for _ in wanted]


def words_of(text: str) -> list[str]:
    """In Han, pairs of characters stand in for words."""
    han = _unspaced(text)
    return [han[at : at + 2] for at in range(0, len(han), 2)] or text.split()


def _unspaced(text: str) -> str:
    return text if " " not in text and unicodedata.name(text[0], "").startswith("CJK") else ""


def query_string(text: str) -> str:
    return f"q={quote(text, safe='')}"


def requests(
    texts: Sequence[str],
    parameters: str = "",
    headers: Callable[[int], Iterable[str]] | None = None,
    host: str = "localhost",
) -> list[bytes]:
    """`parameters` follow `q`, and `headers` gives each request's own."""
    if not texts:
        raise ForetypeError("there is nothing to type: the load needs more, or longer, phrases")
    return [
        request(
            f"GET {PATH}?{query_string(text)}{parameters}",
            headers(number) if headers else (),
            host=host,
        )
        for number, text in enumerate(texts)
    ]


def request(
    line: str, headers: Iterable[str] = (), body: bytes = b"", host: str = "localhost"
) -> bytes:
    return "\r\n".join([f"{line} HTTP/1.1", f"Host: {host}", *headers, "", ""]).encode() + body


def as_browser(number: int) -> list[str]:
    """Chrome's headers, and an address of the visitor's own, as a proxy adds it."""
    return [*BROWSER_HEADERS, f"X-Forwarded-For: 198.51.100.{number % 251}"]
