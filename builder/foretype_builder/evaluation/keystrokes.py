"""What a visitor has typed after each keystroke: cleanly, with a typo, or in another order."""

from collections.abc import Callable
from random import Random

SHORTEST, LONGEST = 2, 30
SHORTEST_WITH_TYPO = 4


def with_typo(text: str, chance: Random) -> str:
    """One letter is lost, added, changed, or swapped with the next. Unchanged if none can be."""
    places = [at for at in range(len(text) - 1) if text[at].isalpha()]
    letters = sorted({*filter(str.isalpha, text)})  # its own, so the typo stays in its script
    if len(text) < SHORTEST_WITH_TYPO or len(letters) < 2 or not places:
        return text
    at = chance.choice(places)
    first, second = text[at], text[at + 1]
    other = chance.choice([letter for letter in letters if letter != first])
    ways = [second, other + first + second, other + second]
    if second.isalpha() and second != first:
        ways.append(second + first)
    return text[:at] + chance.choice(ways) + text[at + 2 :]


def in_other_order(text: str, chance: Random) -> str:
    """A later word comes first, and the others follow in any order."""
    first, *words = text.split(" ")
    if not words:
        return text
    lead = words.pop(chance.randrange(len(words)))
    return " ".join([lead, *chance.sample([first, *words], len(words) + 1)])


CLEAN = "clean"
WAYS: dict[str, Callable[[str, Random], str]] = {
    CLEAN: lambda text, _: text,
    "mistyped": with_typo,
    "reordered": in_other_order,
}


def keystrokes(query: str, way: str, turn: int = 0) -> list[str]:
    """For a way that is not clean, only those after the typing has left the query.

    The query itself is never typed in full, so that an echo of the typed text earns nothing.
    """
    typed = WAYS[way](query, Random(f"{turn} {query}"))
    texts = (typed[:length] for length in range(SHORTEST, min(len(typed), LONGEST) + 1))
    return [
        text for text in texts if (text != query if way == CLEAN else not query.startswith(text))
    ]
