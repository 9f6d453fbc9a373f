"""Fitting passages of text into a number of tokens, with a record of what that cost."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from judges.models import estimate_tokens

MARK_TOKENS = 10
"""For the line that says how much was left out of a passage."""


class Shown(str):
    """Evidence as text. Its `cut` names what was left out, and belongs in `Verdict.cut`."""

    cut: tuple[str, ...]

    def __new__(cls, text: str, cut: Iterable[str] = ()) -> Self:
        shown = super().__new__(cls, text)
        shown.cut = tuple(dict.fromkeys(cut))
        return shown


def joined(parts: Iterable[str], separator: str = "\n") -> Shown:
    """The parts that are not empty, with all that was cut from them."""
    parts = list(parts)
    cut = [phrase for part in parts if isinstance(part, Shown) for phrase in part.cut]
    return Shown(separator.join(filter(None, parts)), cut)


def shorten(text: str, characters: int) -> str:
    """Keep the start and, above all, the end, where a command gives its result."""
    if len(text) <= characters:
        return text
    return _with_gap(text, text[: characters // 4], text[len(text) - characters + characters // 4 :])


def _with_gap(text: str, head: str, tail: str) -> str:
    return f"{head}\n[{len(text) - len(head) - len(tail)} characters left out]\n{tail}"


@dataclass(frozen=True)
class Passage:
    """Text that may be shortened, between an opening and a closing that may not."""

    opening: str
    text: str
    closing: str
    loss: str
    """What a verdict records if it is shortened."""
    weight: float = 1
    """How much of a common cap it gets."""

    @cached_property
    def tokens(self) -> int:
        """Of the whole text."""
        return estimate_tokens(self.text)

    def size(self, cap: int) -> int:
        """Its tokens under a cap."""
        return estimate_tokens(self.opening + self.closing) + 1 + min(self.tokens, int(cap * self.weight) + MARK_TOKENS)

    def under(self, cap: int) -> Shown:
        """Its text under a cap."""
        allowed = int(cap * self.weight)
        if self.tokens <= allowed + MARK_TOKENS:
            return Shown(self.opening + self.text + self.closing)
        data = self.text.encode(errors="replace")  # Tokens are estimated from bytes.
        head, tail = data[:allowed].decode(errors="ignore"), data[len(data) - 3 * allowed :].decode(errors="ignore")
        return Shown(self.opening + _with_gap(self.text, head, tail) + self.closing, [self.loss])


def total_size(passages: Iterable[Passage], cap: int) -> int:
    """The tokens of all the passages under a cap."""
    return sum(passage.size(cap) for passage in passages)


def highest_cap(passages: Sequence[Passage], room: int) -> int:
    """The highest cap under which they fit together, so that only the longest are shortened and the room is used."""
    caps = range(max((int(passage.tokens / passage.weight) for passage in passages), default=0) + 2)
    return max(bisect_right(caps, room, key=lambda cap: total_size(passages, cap)) - 1, 0)


def fit_first(passages: Iterable[Passage], room: int, lowest_cap: int) -> list[Shown]:
    """As many as fit from the front, none shortened below `lowest_cap`. Those after them are never made."""
    chosen: list[Passage] = []
    left = room
    for passage in passages:
        left -= passage.size(min(lowest_cap, room // 2))
        if left < 0:
            break
        chosen.append(passage)
    cap = highest_cap(chosen, room)
    return [passage.under(cap) for passage in chosen]
