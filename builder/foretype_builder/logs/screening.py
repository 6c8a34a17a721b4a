"""The rules that a visitor's query must pass to be published, by a build or as a trend.

The privacy floor is not among them: it counts people, and these read only the text. So
`Screen.verdicts` can be asked about any query, and None means that only the floor could refuse it.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from foretype.blocklist import Blocklist
from foretype.errors import ForetypeError
from foretype.names import Names
from foretype.text.spelling import identity_all
from foretype_builder.logs.offensive import word_list
from foretype_builder.logs.privacy import parts_held, personal_parts
from foretype_builder.logs.spam import is_spam
from foretype_builder.logs.unpublished import UnpublishedNames, names_in_use
from foretype_builder.settings import Settings
from foretype_builder.workspace import BATCH_ROWS

PLACEHOLDERS = {
    "(not set)",
    "(not provided)",
    "(other)",
    "(none)",
    "[object object]",
    "{search_term_string}",
}
"""What analytics tools, faulty pages and crawlers put in place of a query."""

Findings = Sequence[Collection[str]]
"""For each text, the parts of it that break a rule. With none, it passes."""


class Site(Protocol):
    """The site's own words: its catalogues and phrase lists."""

    def search(self, findings: set[str], among: Callable[[list[str]], set[str]]) -> set[str]:
        """Gives `among` the site's texts that may hold these findings, and joins its results."""


@dataclass(frozen=True)
class Rule:
    name: str
    """For reports, and for `--without` if it is one of OPTIONAL_RULES."""
    reason: str
    """For the summary."""
    find: Callable[[Screen, list[str]], Findings]
    excuse: Callable[[Settings, set[str], list[str]], set[str]] | None = None
    """Which findings these texts of the site's use too. It may run in another process."""
    hides_published: bool = False
    """Whether it also applies to a phrase that the live version has."""


@dataclass(frozen=True)
class Screen:
    settings: Settings
    site: Site
    unpublished: UnpublishedNames
    blocklist: Blocklist
    withdrawn: Names
    """Products that were deleted or renamed through the live worker."""

    def verdicts(self, texts: Sequence[str], published: Collection[str] = ()) -> dict[str, Rule]:
        """Returns the first rule that refuses each text, for those that any refuses.

        Texts are tidied. Those in `published` have passed a build, or are the site's own.
        """
        refused: dict[str, Rule] = {}
        for rule in RULES:
            if rule.name not in self.settings.without:
                spared = () if rule.hides_published else published
                left = [text for text in texts if text not in refused and text not in spared]
                refused |= dict.fromkeys(self._refused_by(rule, left), rule)
        return refused

    def refused_by_policy(self, texts: list[str]) -> list[str]:
        return self._refused_by(POLICY, texts)

    def unpublished_among(self, texts: list[str]) -> list[str]:
        return self._refused_by(UNPUBLISHED, texts)

    def _refused_by(self, rule: Rule, texts: list[str]) -> list[str]:
        suspects: dict[str, Collection[str]] = {}
        for start in range(0, len(texts), BATCH_ROWS):
            batch = texts[start : start + BATCH_ROWS]
            found = zip(batch, rule.find(self, batch), strict=True)
            suspects |= {text: findings for text, findings in found if findings}
        excused: set[str] = set()
        if suspects and rule.excuse:
            findings = {finding for each in suspects.values() for finding in each}
            portable = replace(self.settings, policy=None)  # a policy may not pickle
            excused = self.site.search(findings, partial(rule.excuse, portable, findings))
        return [text for text, findings in suspects.items() if not excused.issuperset(findings)]


def whole(texts: Sequence[str], flags: Iterable[object]) -> Findings:
    """Returns the findings of a rule that judges each text as a whole."""
    return [(text,) if flag else () for text, flag in zip(texts, flags, strict=True)]


def _personal(screen: Screen, texts: list[str]) -> Findings:
    return [*map(personal_parts, texts)]


def _own_numbers(settings: Settings, parts: set[str], own: list[str]) -> set[str]:
    return parts_held(parts, own)


def _placeholders(screen: Screen, texts: list[str]) -> Findings:
    return whole(texts, (identity in PLACEHOLDERS for identity in identity_all(texts)))


def _spam(screen: Screen, texts: list[str]) -> Findings:
    return whole(texts, map(is_spam, texts))


def _blocked(screen: Screen, texts: list[str]) -> Findings:
    return whole(texts, screen.blocklist.hides_all(texts))


def _withdrawn(screen: Screen, texts: list[str]) -> Findings:
    if not screen.withdrawn.spellings:
        return [()] * len(texts)
    return whole(texts, screen.withdrawn.hold_all(texts))


def _offensive(screen: Screen, texts: list[str]) -> Findings:
    return word_list(tuple(screen.settings.languages)).find_all(texts)


def _own_terms(settings: Settings, terms: set[str], own: list[str]) -> set[str]:
    """A shop that sells nude lipstick may suggest it."""
    return word_list(tuple(settings.languages)).used_by(own)


def _unpublished(screen: Screen, texts: list[str]) -> Findings:
    return whole(texts, screen.unpublished.hold_all(texts))


def _own_names(settings: Settings, names: set[str], own: list[str]) -> set[str]:
    return names_in_use(names, own)


def _policy(screen: Screen, texts: list[str]) -> Findings:
    if not screen.settings.policy:
        return [()] * len(texts)
    answer = screen.settings.policy(list(texts))
    # A label or a score would count as true, and publish what the classifier meant to refuse.
    verdicts = list(answer) if isinstance(answer, Iterable) else [answer]
    if odd := [verdict for verdict in verdicts if verdict not in (True, False)]:
        kind = type(odd[0]).__name__
        raise ForetypeError(f"--policy must give True or False for each query, and gave a {kind}")
    if len(verdicts) != len(texts):
        raise ForetypeError(f"--policy gave {len(verdicts)} answers for {len(texts)} queries")
    return whole(texts, (not allowed for allowed in verdicts))


PERSONAL = Rule("personal", "personal data", _personal, _own_numbers)
BLOCKED = Rule("blocklist", "on the store's blocklist", _blocked, hides_published=True)
UNPUBLISHED = Rule("unpublished", "the name of an unpublished product", _unpublished, _own_names)
POLICY = Rule("policy", "refused by --policy", _policy)

RULES = (
    PERSONAL,  # first, so that no personal query is reported under another rule
    Rule("placeholder", "placeholders", _placeholders),
    Rule("spam", "probes, markup, links and adverts", _spam),
    Rule("offensive", "offensive", _offensive, _own_terms),
    BLOCKED,
    Rule("withdrawn", "withdrawn by a catalogue change", _withdrawn, hides_published=True),
    UNPUBLISHED,
    POLICY,  # last: it sees only what would be published
)
