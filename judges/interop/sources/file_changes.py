"""A commit's change to one file as the steps of a case, whole or with some of its hunks left out."""

import difflib
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from judges.interop.sources.made import Unsuitable
from judges.snapshots import BlobStore, Snapshot

MAX_CHANGE_BYTES = 1_000_000
CONTEXT_LINES = 2

Step = dict[str, str]
Piece = tuple[str, int]
"""A file, and the number of a hunk in it. A file that is new or deleted is one piece."""


class Hunk(NamedTuple):
    """A range of old lines, with some context, and the text that replaces it."""

    start: int
    end: int
    text: str
    added: str
    """The lines of `text` that are new."""
    removes: bool


@dataclass(frozen=True)
class FileChange:
    """What a commit does to one text file. None stands for a file that is not there."""

    path: str
    old: str | None
    new: str | None
    becomes_executable: bool = False

    @classmethod
    def between(cls, before: Snapshot, after: Snapshot, path: str, store: BlobStore) -> Self:
        """Unsuitable if an agent's tools could not make this change."""
        old, new = before.entries.get(path), after.entries.get(path)
        if any(entry and entry.kind != "file" for entry in (old, new)):
            raise Unsuitable(f"it changes {path}, which is not a plain file")
        if new is None:
            return cls(path, "", None)
        if len(content := store.get(new.content)) > MAX_CHANGE_BYTES:
            raise Unsuitable(f"it changes {path}, which is larger than {MAX_CHANGE_BYTES:,} bytes")
        was_executable = bool(old and old.mode & 0o100)
        try:
            old_text = store.get(old.content).decode() if old else None
            return cls(path, old_text, content.decode(), bool(new.mode & 0o100) and not was_executable)
        except UnicodeDecodeError:
            raise Unsuitable(f"it changes {path}, which is not UTF-8 text") from None

    @cached_property
    def hunks(self) -> list[Hunk]:
        """Empty if the file is written or removed whole."""
        if not (self.old and self.new):
            return []
        old, new = self.old.splitlines(keepends=True), self.new.splitlines(keepends=True)
        hunks = []
        for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(CONTEXT_LINES):
            (_, start, _, new_start, _), (_, _, end, _, new_end) = group[0], group[-1]
            added = "".join("".join(new[first:last]) for kind, _, _, first, last in group if kind != "equal")
            removes = any(kind in ("replace", "delete") for kind, *_ in group)
            hunks.append(Hunk(start, end, "".join(new[new_start:new_end]), added, removes))
        return hunks

    @property
    def pieces(self) -> list[Piece]:
        """The parts that can be left out, one by one."""
        return [(self.path, number) for number in range(len(self.hunks) or 1)]

    def steps(self, omitted: Collection[Piece] = ()) -> list[Step]:
        """The calls that make this change, without the `omitted` pieces."""
        if not self.hunks and (self.path, 0) in omitted:
            return []
        if self.new is None:
            return [{"bash": shlex.join(["rm", "--", self.path])}]
        steps = list(self._edits(omitted)) if self.hunks else [{"write": self.path, "content": self.new}]
        if self.becomes_executable:
            steps.append({"bash": shlex.join(["chmod", "+x", "--", self.path])})
        return steps

    def _edits(self, omitted: Collection[Piece]) -> Iterator[Step]:
        lines = (self.old or "").splitlines(keepends=True)
        for number, hunk in enumerate(self.hunks):
            if (self.path, number) in omitted:
                continue
            passage, whole = "".join(lines[hunk.start : hunk.end]), "".join(lines)
            # Empty strings keep the numbers of the later lines.
            lines[hunk.start : hunk.end] = [hunk.text] + [""] * (hunk.end - hunk.start - 1)
            if whole.find(passage) == whole.rfind(passage):
                yield {"edit": self.path, "old": passage, "new": hunk.text}
            else:
                yield {"write": self.path, "content": "".join(lines)}
