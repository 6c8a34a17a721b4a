"""Changes a YAML file's data, and leaves its comments and every other line as they were written.

A library that loads and dumps would lay the whole file out anew, and drop the comments that
follow a removed line.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import yaml

from foretype.errors import ForetypeError
from foretype.rules import compose

SHORT_LIST = 4
_COMMENT = re.compile(r"(?<!\S)#.*")


class _Splice(NamedTuple):
    start: int
    end: int
    text: str


class _Member(NamedTuple):
    """A mapping's pair, or a sequence's item with its dash."""

    start: int
    key: yaml.Node | None
    value: yaml.Node


class _Dumper(yaml.SafeDumper):
    """Every value is text, so none needs quotes for looking like a number."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        return yaml.resolver.BaseResolver.resolve(self, kind, value, (False, False))

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_sequence(self, tag: str, sequence: Any, flow_style: Any = None) -> Any:
        is_short = len(sequence) <= SHORT_LIST and all(type(item) is str for item in sequence)
        return super().represent_sequence(tag, sequence, is_short)


def data_of(node: yaml.Node | None) -> Any:
    if isinstance(node, yaml.MappingNode):
        return {key.value: data_of(value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return [*map(data_of, node.value)]
    return node.value if node else {}


def with_data(text: str, data: dict[str, Any]) -> str:
    """Returns the file, changed to hold `data`. In it, a list of one item equals that item."""
    text = text.replace("\r\n", "\n").removesuffix("\n") + "\n" if text else ""
    root = compose(text)
    if root is None:
        return text + (_dumped(data) + "\n" if data else "")
    splices = _Editor(text).changes(root, data)
    if splices is None:
        whole = _Member(root.start_mark.index, None, root)
        splices = [_Editor(text).replaced(whole, _dumped(data) if data else "")]
    pieces: list[str] = []
    position = 0
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        pieces += text[position:start], new
        position = end
    result = "".join(pieces) + text[position:]
    try:
        if _plain(data_of(compose(result))) == _plain(data):
            return result
    except ForetypeError:
        if len(result) > len(text):  # most likely past the limit, which that error names
            raise
    raise ForetypeError("the rules use YAML that only a person can edit, such as an anchor")


class _Editor:
    def __init__(self, text: str) -> None:
        self.text = text

    def changes(self, node: yaml.Node, new: Any) -> list[_Splice] | None:
        """Returns the splices that make the node hold `new`, or None if it must be written anew."""
        if _plain(data_of(node)) == _plain(new):
            return []
        if not isinstance(node, yaml.CollectionNode) or node.flow_style or not new:
            return None
        if isinstance(node, yaml.MappingNode):
            return self._in_mapping(node, new) if isinstance(new, dict) else None
        return self._in_sequence(node, new if isinstance(new, list) else [new])

    def replaced(self, member: _Member, new: str) -> _Splice:
        """Puts `new` in a member's place. Comments in it move above, and an emptied line goes."""
        text, start = self.text, member.start
        end = max(leaf.end_mark.index for leaf in _leaves(member.value))
        lines = [*self._comments(member, end), *new.splitlines()]
        if lines or text[end : self._next_line(end)].strip():
            return _Splice(start, end, f"\n{self._indent(start)}".join(lines))
        return _Splice(start - len(self._indent(start)), self._next_line(end), "")

    def _in_mapping(self, node: yaml.Node, new: dict[str, Any]) -> list[_Splice] | None:
        members = {key.value: _Member(key.start_mark.index, key, v) for key, v in node.value}
        first, *_ = members
        start = members[first].start
        if first not in new and self.text[start - len(self._indent(start)) : start].strip():
            return None  # it shares its line with a dash
        splices = []
        for key, member in members.items():
            splices += (
                self._changed(member, new[key]) if key in new else [self.replaced(member, "")]
            )
        added = {key: value for key, value in new.items() if key not in members}
        return splices + self._after([*members.values()][-1], added)

    def _in_sequence(self, node: yaml.Node, new: list[Any]) -> list[_Splice]:
        dashes = (self.text.rindex("-", 0, item.start_mark.index) for item in node.value)
        members = [_Member(dash, None, item) for dash, item in zip(dashes, node.value, strict=True)]
        before = [repr(_plain(data_of(item))) for item in node.value]
        matcher = SequenceMatcher(None, before, [repr(_plain(item)) for item in new], False)
        splices = []
        for _, start, end, new_start, new_end in matcher.get_opcodes():
            old, items = members[start:end], new[new_start:new_end]
            for member, item in zip(old, items, strict=False):
                splices += self._changed(member, item)
            splices += [self.replaced(member, "") for member in old[len(items) :]]
            if end:
                splices += self._after(members[end - 1], items[len(old) :])
            else:
                line = members[0].start - len(self._indent(members[0].start))
                splices.append(_Splice(line, line, self._lines(members[0], items)))
        return splices

    def _changed(self, member: _Member, new: Any) -> list[_Splice]:
        splices = self.changes(member.value, new)
        if splices is None:
            return [
                self.replaced(member, _dumped({member.key.value: new} if member.key else [new]))
            ]
        return splices

    def _after(self, member: _Member, added: Any) -> list[_Splice]:
        line = self._next_line(max(leaf.end_mark.index for leaf in _leaves(member.value)))
        return [_Splice(line, line, self._lines(member, added))] if added else []

    def _lines(self, sibling: _Member, data: Any) -> str:
        indent = self._indent(sibling.start)
        return "".join(f"{indent}{line}\n" for line in _dumped(data).splitlines())

    def _comments(self, member: _Member, end: int) -> list[str]:
        """Finds a member's comments between its texts, as a `#` in quotes starts none."""
        nodes = [*_leaves(member.value), *filter(None, [member.key])]
        texts = sorted(
            (node.start_mark.index, node.end_mark.index)
            for node in nodes
            if isinstance(node, yaml.ScalarNode)
        )
        starts, ends = [member.start, *(e for _, e in texts)], [*(s for s, _ in texts), end]
        gaps = (self.text[start:end] for start, end in zip(starts, ends, strict=True))
        return [comment for gap in gaps for comment in _COMMENT.findall(gap)]

    def _indent(self, index: int) -> str:
        return " " * (index - self.text.rfind("\n", 0, index) - 1)

    def _next_line(self, index: int) -> int:
        return self.text.index("\n", index - 1) + 1


def _leaves(node: yaml.Node) -> Iterator[yaml.Node]:
    """The nodes that end where their text does. A block ends only where the next one starts."""
    if not isinstance(node, yaml.CollectionNode) or node.flow_style:
        yield node
    if isinstance(node, yaml.CollectionNode):
        for child in node.value:
            for part in child if isinstance(node, yaml.MappingNode) else [child]:
                yield from _leaves(part)


def _plain(data: Any) -> Any:
    if isinstance(data, list):
        return _plain(data[0]) if len(data) == 1 else [*map(_plain, data)]
    return {key: _plain(value) for key, value in data.items()} if isinstance(data, dict) else data


def _dumped(data: Any) -> str:
    """As lines: a mapping's pairs, or a list's items."""
    if isinstance(data, list):
        return "\n".join("- " + _dumped_item(item).replace("\n", "\n  ") for item in data)
    return _dumped_item(data)


def _dumped_item(data: Any) -> str:
    text: str = yaml.dump(data, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=10**6)
    return text.removesuffix("...\n").rstrip("\n")
