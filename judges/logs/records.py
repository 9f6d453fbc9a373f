"""The JSON values in a log file, one at a time."""

import gzip
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import msgspec

if sys.version_info >= (3, 14):
    import zipfile as zipfile

    from compression import zstd as zstd
else:
    from backports import zstd as zstd
    from backports.zstd import zipfile as zipfile

MAX_RECORD = 128_000_000
_BETWEEN = re.compile(r"[\s,\0]*")
_decode = json.JSONDecoder().raw_decode
_CHUNK = 2**20


class NotALog(ValueError):
    """Readable, and in none of the formats."""


def within_limit(size: int) -> None:
    if size > MAX_RECORD:
        raise ValueError(f"one record has more than {MAX_RECORD:,} characters, which is the limit")


def open_text(path: Path) -> IO[str]:
    opener: Any = {".gz": gzip.open, ".zst": zstd.open}.get(path.suffix.lower(), open)
    # A live log can end in the middle of a character.
    return opener(path, "rt", encoding="utf-8-sig", errors="replace")  # type: ignore[no-any-return]


def _whole_text(path: Path) -> str:
    with open_text(path) as file:
        text = file.read(MAX_RECORD + 1)
    within_limit(len(text))
    return text


def read_document(path: Path) -> Any:
    return json.loads(_whole_text(path))


def read_records(path: Path) -> Iterator[Any]:
    """The lines of JSON Lines, the elements of one array, or the objects of any other JSON."""
    with open_text(path) as file:
        first, second = _next_line(file), _next_line(file)
    is_array = first.lstrip().startswith("[")
    is_lines = bool(second) and first.endswith("\n") and _is_json(first)
    if not first:
        raise ValueError("is empty")
    del first, second
    if is_lines:
        yield from read_lines(path)
    elif is_array:
        yield from _elements(path)
    else:
        yield from _values(_whole_text(path))


def _next_line(file: IO[str]) -> str:
    while (line := file.readline(MAX_RECORD)).isspace():
        pass
    return line


def _is_json(text: str) -> bool:
    try:
        list(_values(text))
    except ValueError:
        return False
    return True


def read_lines(path: Path, *, skip_damaged: bool = False) -> Iterator[Any]:
    """A last line that is still being written is passed over."""
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD + 1), ""), 1):
            within_limit(len(line))
            try:
                yield from _values(line)
            except json.JSONDecodeError as error:
                if line.endswith("\n") and not skip_damaged:
                    raise ValueError(f"line {number} is not valid JSON ({error.msg})") from None


def _values(text: str) -> Iterator[Any]:
    """Usually one. Two writers can leave two records on a line, and a crash can leave null bytes before one."""
    try:
        yield msgspec.json.decode(text)
    except msgspec.DecodeError:  # Python's decoder is slower, but takes those, NaN and half a surrogate pair.
        position = 0
        while (position := _after_gap(text, position)) < len(text):
            value, position = _decode(text, position)
            yield value


def _after_gap(text: str, position: int) -> int:
    return _BETWEEN.match(text, position).end()  # type: ignore[union-attr]


def _elements(path: Path) -> Iterator[Any]:
    """Python's own decoder, unlike the streaming parsers, takes the NaN that Python's own encoder writes."""
    with open_text(path) as file:
        text, position = file.read(_CHUNK).partition("[")[2], 0
        while True:
            position = _after_gap(text, position)
            if text.startswith("]", position):
                if (text[position + 1 :] + file.read(_CHUNK)).strip():
                    raise ValueError("there is more after the end of the JSON array")
                return
            try:
                value, position = _decode(text, position)
            except json.JSONDecodeError as error:
                text, position = text[position:], 0
                within_limit(len(text))
                if not (more := file.read(max(_CHUNK, len(text) // 2))):
                    raise ValueError(f"the JSON array is damaged or cut short ({error.msg})") from None
                text += more
            else:
                yield value


def relative(path: str, root: str) -> str:
    return path.removeprefix(f"{root.rstrip('/')}/") if root else path
