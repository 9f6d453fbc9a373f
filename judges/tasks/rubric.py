"""A Markdown rubric, and the lines in it that get a grade each."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from judges.errors import UserError

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

MAX_CHARACTERS = 200_000
MAX_ITEMS = 1000
MAX_DEPTH = 12

_STARTS = r"[A-Z][A-Za-z]|[^\W\x00-\x7f]"
"""The start of a sentence, which tells a list's marker from "3.x" or "-v"."""
# Word processors and Chinese text mark list items in ways that Markdown does not know.
_MARKER = re.compile(
    r"^([ \t]*)(?:[•◦▪●○■‣·☐☑☒□✓✔✅]\ufe0f?[ \t]*|[–—][ \t]+|(?=\[[ xX]?\][ \t])"
    r"|[（(](?:\d+|[a-z]|[一二三四五六七八九十]+)[)）][ \t]*"
    r"|\d+[、．）][ \t]*|[一二三四五六七八九十]+、[ \t]*|[①-⑳][ \t]*|[a-z][.)][ \t]+"
    rf"|(?:\d+[.)]|-)(?={_STARTS})|\d+(?:\.\d+)+\.?[ \t]+(?={_STARTS}))"
)
_CHECKBOX = re.compile(r"^\[[ xX]?\]\s*")
_LABEL = re.compile(r"[*`]*([^\s:：*`]+)[*`]*\s*[:：](?:\*\*)?\s*(.+)", re.DOTALL)
_CAPTION = re.compile(r".*[:：]\**|\*\*[^*.。]{1,40}\*\*")
_LISTS = ("bullet_list", "ordered_list")


@dataclass(frozen=True, slots=True)
class RubricItem:
    id: str
    text: str


@dataclass(frozen=True, slots=True)
class Rubric:
    text: str
    items: tuple[RubricItem, ...]


def goal_as_rubric(goal: str) -> Rubric:
    """For work that has no rubric, the goal is the one criterion."""
    return Rubric(goal, (RubricItem("the goal", goal),))


def parse_rubric(markdown: str, criteria: Mapping[str, str] | None = None, source: object = "rubric") -> Rubric:
    """Split a rubric into items. A line with the id or the text of one of `criteria` (id to text) takes that id."""
    if len(markdown) > MAX_CHARACTERS:
        raise UserError(f"{source}: longer than the limit of {MAX_CHARACTERS:,} characters")
    text = textwrap.dedent(re.sub(r"\r\n?", "\n", markdown.removeprefix("\ufeff"))).strip()
    ties = _Ties(criteria or {})
    lines = list(_lines(_blocks(text, source), ties))
    if not lines:
        raise UserError(f"{source}: has nothing to grade; write one requirement on each line")
    if len(lines) > MAX_ITEMS:
        raise UserError(f"{source}: has {len(lines):,} items; the limit is {MAX_ITEMS:,}")
    items: dict[str, RubricItem] = {}
    for number, line in enumerate(lines, 1):
        item = ties.find(line)
        if item and item.id in items:
            raise UserError(f"{source}: two lines stand for the criterion {item.id!r}; join them")
        if item is None:
            name = f"r{number}"
            while name in ties.criteria:
                name += "_"
            item = RubricItem(name, line)
        items[item.id] = item
    return Rubric(text, tuple(items.values()))


class _Ties:
    def __init__(self, criteria: Mapping[str, str]) -> None:
        self.criteria = criteria
        self._by_id = {name.casefold(): name for name in criteria}
        self._by_text = {gist(text): name for name, text in criteria.items()}

    def find(self, line: str) -> RubricItem | None:
        if (label := _LABEL.fullmatch(line)) and (name := self._by_id.get(label[1].casefold())):
            return RubricItem(name, label[2])
        name = self._by_text.get(gist(line))
        return RubricItem(name, line) if name else None


def gist(text: str) -> str:
    """A line apart from its spacing, letter case and full stop."""
    return " ".join(text.split()).casefold().rstrip(".。")


def _blocks(text: str, source: object) -> list["SyntaxTreeNode"]:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    # Without HTML and indented code, "<title> is set" and an indented list are requirements like any other.
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 2 * MAX_DEPTH + 6}).enable("table")
    parser.disable(["code", "inline", "reference"])
    lines, fenced = [], False
    for line in re.sub(r"(?ms)^<!--(?:(?!<!--).)*?-->", "", text).split("\n"):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        lines.append(line if fenced else _MARKER.sub(r"\1- ", line.replace("\u3000", "  ").replace("\xa0", " ")))
    tokens = parser.parse("\n".join(lines))
    if any(token.level > 2 * MAX_DEPTH + 1 for token in tokens):
        raise UserError(f"{source}: nested more than {MAX_DEPTH} levels deep")
    return SyntaxTreeNode(tokens).children


def _lines(blocks: list["SyntaxTreeNode"], ties: _Ties) -> Iterator[str]:
    """A section is graded by its lists and tables; failing those, by its prose; failing that, by its heading."""
    starts = sorted({0} | {index for index, block in enumerate(blocks) if block.type == "heading"})
    for start, end in zip(starts, [*starts[1:], len(blocks)], strict=True):
        section = blocks[start:end]
        heading = section.pop(0) if section and section[0].type == "heading" else None
        title = _words(heading) if heading else ""
        introduces = end < len(blocks) and (heading is None or blocks[end].tag > heading.tag)
        listed = any(block.type in (*_LISTS, "table") for block in section)
        found: list[str] = []
        for block in section:
            if block.type in _LISTS:
                found += _list_lines(block, ties)
            elif block.type == "table":
                found += _table_lines(block, ties)
            elif block.type in ("paragraph", "blockquote"):
                found += [line for line in _prose_lines(block) if ties.find(line) or not (listed or introduces)]
        if not found and title and not introduces and (start > 0 or end < len(blocks)):
            found = [title]
        yield from found


def _words(node: "SyntaxTreeNode") -> str:
    return " ".join(" ".join(part.content for part in node.walk() if part.type in ("inline", "fence")).split())


def _list_lines(node: "SyntaxTreeNode", ties: _Ties) -> Iterator[str]:
    for item in node.children:
        own = _CHECKBOX.sub("", " ".join(_words(part) for part in item.children if part.type not in _LISTS))
        nested = [line for part in item.children if part.type in _LISTS for line in _list_lines(part, ties)]
        if not nested:
            yield from [own] if own else []
        elif (tied := ties.find(own)) and not any(map(ties.find, nested)):
            yield f"{tied.id}: {tied.text} ({'; '.join(nested)})"
        else:
            # A sub-item may make no sense alone, and its parent may hold a requirement too.
            yield from (line if ties.find(line) or not own else f"{own.rstrip(':：.。')} — {line}" for line in nested)


def _table_lines(node: "SyntaxTreeNode", ties: _Ties) -> Iterator[str]:
    for row in (row for part in node.children if part.type == "tbody" for row in part.children):
        cells = [words for cell in row.children if (words := _CHECKBOX.sub("", _words(cell)))]
        if len(cells) > 1 and re.fullmatch(r"\d+\.?", cells[0]) and cells[0] not in ties.criteria:
            del cells[0]
        if len(cells) > 1:
            same = next(filter(None, map(ties.find, cells)), None)
            yield f"{same.id}: {' | '.join(cells)}" if same else f"{cells[0]}: {' | '.join(cells[1:])}"
        else:
            yield from cells


def _prose_lines(node: "SyntaxTreeNode") -> Iterator[str]:
    """One requirement a line, except where a sentence was only wrapped."""
    for part in node.walk():
        if part.type == "inline":
            lines: list[str] = []
            for line in map(str.strip, part.content.split("\n")):
                wrapped = lines and not lines[-1].endswith(tuple(".!?。！？:：")) and not _LABEL.fullmatch(line)
                if wrapped and (lines[-1].endswith((",", "，")) or (line[:1].islower() and len(lines[-1]) >= 60)):
                    lines[-1] += f" {line}"
                else:
                    lines.append(line)
            yield from (line for line in lines if line and not _CAPTION.fullmatch(line))
