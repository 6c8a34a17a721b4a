"""Algolia's `facetFilters` and `filters`, as Foretype's.

Algolia's are groups that must all hold, of conditions of which one must. Foretype's can say that
only where each group keeps to one tag, and each tag to one group. Anything else is refused.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from foretype.search.filters import MAX_FILTERS, normal_tags
from foretype_node.compat.calls import CompatError, as_text

MOST_BRACKETS = 8

_NAME = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[^\s:()"'<>=!]++)"""
_CONDITION = re.compile(rf"(?<![^\s(])(NOT\s++)?({_NAME})\s*+:\s*+({_NAME})")
_GROUP = re.compile(r"c(?:ORc)*|\(g\)")
_ALL_OF = re.compile(r"[ga](?:AND[ga])+|\(a\)")
_SUGGESTIONS_FACET = re.compile(r"[^.]+\.facets\.exact_matches\.(.+)\.value")


class Condition(NamedTuple):
    attribute: str
    value: str
    negated: bool


def filters_for(facet_filters: object, expression: str) -> tuple[str, ...]:
    groups = facet_filters if isinstance(facet_filters, list) else [facet_filters]
    lists = [group if isinstance(group, list) else [group] for group in groups]
    texts = [tuple([as_text("A facet filter", each) for each in group]) for group in lists]
    return _translated(tuple(texts), expression)


@lru_cache(maxsize=64)
def _translated(facet_filters: tuple[tuple[str, ...], ...], expression: str) -> tuple[str, ...]:
    groups = [[_facet_filter(each) for each in group if each] for group in facet_filters]
    groups += _groups_in(expression)
    if sum(map(len, groups)) > MAX_FILTERS:
        raise CompatError(f"Foretype supports at most {MAX_FILTERS} filters")
    excluded: list[str] = []
    wanted: dict[str, set[str]] = {}
    for group in filter(None, groups):
        tags = normal_tags([f"{_tag_for(each.attribute)}:{each.value}" for each in group])
        names = {tag.partition(":")[0] for tag in tags}
        if len(group) == 1 and group[0].negated:
            excluded.append(f"-{tags[0]}")
        elif len(names) > 1 or any(each.negated for each in group):
            raise CompatError("Foretype supports OR only between values of one facet, with no NOT")
        elif wanted.setdefault(name := names.pop(), {*tags}) != {*tags}:
            raise CompatError(f"Foretype does not support AND between values of the facet {name}")
    return (*(tag for tags in wanted.values() for tag in tags), *excluded)


def _tag_for(attribute: str) -> str:
    """A category's row and its filter name it as `categories`, or by its path in a suggestion."""
    if path := _SUGGESTIONS_FACET.fullmatch(attribute):
        attribute = path[1]
    if attribute.lstrip().startswith("-"):
        raise CompatError(f"To leave a value out, write facet:-value and not {attribute}:value")
    return "category" if attribute == "categories" else attribute


def _facet_filter(text: str) -> Condition:
    attribute, _, value = text.partition(":")
    if value.startswith("-"):
        return Condition(attribute, value[1:], True)
    return Condition(attribute, value[1:] if value.startswith("\\-") else value, False)


def _groups_in(expression: str) -> list[list[Condition]]:
    """Checks the shape with each condition as a `c`. After that, every AND ends a group."""
    if not expression.strip():
        return []
    between = _CONDITION.sub("\0", expression.replace("\0", "?")).split("\0")
    shape = "".join("c".join(between).split())
    has_only_operators = not re.sub(r"AND|OR|[\s()]", "", "".join(between))
    if not (has_only_operators and _is_supported(shape)):
        raise CompatError(
            "Foretype supports only filters such as brand:Acme AND (size:S OR size:M) AND NOT "
            f'colour:"navy blue", with no numbers or ranges; found {expression}'
        )
    groups: list[list[Condition]] = [[]]
    for found, operator in zip(_CONDITION.finditer(expression), between, strict=False):
        if "AND" in operator:
            groups.append([])
        groups[-1].append(Condition(_unquoted(found[2]), _unquoted(found[3]), bool(found[1])))
    return groups


def _is_supported(shape: str) -> bool:
    """Reduces ORs to a group, `g`, and ANDs of groups to an `a`, a level of brackets at a time."""
    for _ in range(MOST_BRACKETS):
        shape = _ALL_OF.sub("a", _GROUP.sub("g", shape))
    return shape in ("g", "a")


def _unquoted(name: str) -> str:
    return re.sub(r"\\(.)", r"\1", name[1:-1]) if name[0] in "\"'" else name
