"""Correcting the line counts of a patch's hunks.

Given too low a count, git drops the hunk's other lines without a word. Its own `--recount` gives up on text after a
hunk, and takes a patch that was cut off for a whole one.
"""

import io
import re

HEADER = re.compile(rb"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
BLANK = (b"\n", b"\r\n")
"""An empty line of context whose space was trimmed."""
CONTEXT_LINES = 3


def recounted(patch: bytes) -> bytes:
    """A patch that ends too early stays so, for git to refuse, unless all that it can lack is blank context."""
    lines, position = io.BytesIO(patch).readlines(), 0
    while position < len(lines):
        header = HEADER.match(lines[position])
        position += 1
        if header is None:
            continue
        declared = int(header[2] or 1), int(header[4] or 1)
        end = _declared_end(lines, position, declared) or _apparent_end(lines, position)
        old, new = _counts(lines[position:end])
        if end == len(lines) and (old < declared[0] or new < declared[1]):
            if declared[0] - old == declared[1] - new <= CONTEXT_LINES:
                lines += [b" \n"] * (declared[0] - old)
        else:
            lines[position - 1] = b"@@ -%s,%d +%s,%d @@\n" % (header[1], old, header[3], new)
        position = end
    return b"".join(lines)


def _counts(lines: list[bytes]) -> tuple[int, int]:
    return sum(line[:1] not in b"+\\" for line in lines), sum(line[:1] not in b"-\\" for line in lines)


def _declared_end(lines: list[bytes], position: int, declared: tuple[int, int]) -> int | None:
    """Where the hunk ends, if its counts are right."""
    old, new = declared
    while position < len(lines) and (old > 0 or new > 0) and _is_marked(lines[position]):
        old -= lines[position][:1] not in b"+\\"
        new -= lines[position][:1] not in b"-\\"
        position += 1
    if position < len(lines) and lines[position].startswith(b"\\"):
        position += 1
    return position if (old, new) == (0, 0) and _apparent_end(lines, position) == position else None


def _apparent_end(lines: list[bytes], position: int) -> int:
    """After the last line that looks like part of the hunk."""
    end = position
    while position < len(lines) and _is_marked(lines[position]) and not _starts_something_else(lines, position):
        position += 1
        if lines[position - 1] not in BLANK:
            end = position
    return end


def _is_marked(line: bytes) -> bool:
    return line[:1] in b" +-\\" or line in BLANK


def _starts_something_else(lines: list[bytes], position: int) -> bool:
    """The next file's header, or the signature that `git format-patch` ends with."""
    line, following = lines[position], b"".join(lines[position + 1 : position + 2])
    return (line.startswith(b"--- ") and following.startswith(b"+++ ")) or (
        line == b"-- \n" and following[:1].isdigit()
    )
