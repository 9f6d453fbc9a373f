"""Git's pack and index files, written here so that their bytes depend on no version of git or zlib.

The formats are those of gitformat-pack(5) and gitformat-index(5), with SHA-1 names.
"""

import hashlib
import os
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

COMMIT, TREE, BLOB = 1, 2, 3
NAME_BYTES = 20
BLOCK_BYTES = 0xFFFF
INDEX_ENTRY = struct.Struct(">24xI12x20sH")
"""A mode, an object's name and flags. The gaps are what `stat` gave, which git takes as unknown when zero."""
STAT_FIELDS = struct.Struct(">10I")
EXTENDED = 0x4000


class PackedObject(NamedTuple):
    name: bytes
    checksum: int
    offset: int


def in_git_folder(path: str) -> bool:
    return ".git" in path and ".git" in path.split("/")


def pack_pieces(count: int, objects: Iterable[tuple[int, bytes]]) -> Iterator[bytes]:
    """A pack of objects, each a type and its data: the header, a piece for each object, and the checksum."""
    header = struct.pack(">4sII", b"PACK", 2, count)
    checksum = hashlib.sha1(header)
    yield header
    for kind, data in objects:
        piece = _object_header(kind, len(data)) + _uncompressed_stream(data)
        checksum.update(piece)
        yield piece
    yield checksum.digest()


def _object_header(kind: int, size: int) -> bytes:
    header = bytearray([kind << 4 | size & 0xF])
    size >>= 4
    while size:
        header[-1] |= 0x80
        header.append(size & 0x7F)
        size >>= 7
    return bytes(header)


def _uncompressed_stream(data: bytes) -> bytes:
    pieces = [b"\x78\x01"]
    for start in range(0, max(len(data), 1), BLOCK_BYTES):
        block = data[start : start + BLOCK_BYTES]
        is_last = start + BLOCK_BYTES >= len(data)
        pieces += struct.pack("<?HH", is_last, len(block), len(block) ^ 0xFFFF), block
    return b"".join([*pieces, struct.pack(">I", zlib.adler32(data))])


def pack_index(names: Sequence[bytes], pieces: Iterator[bytes]) -> tuple[str, bytes]:
    """A pack's file name without its suffix, and its `.idx` file. `names` are its objects', in order."""
    offset, objects = len(next(pieces)), []
    for name in names:
        piece = next(pieces)
        objects.append(PackedObject(name, zlib.crc32(piece), offset))
        offset += len(piece)
    checksum = next(pieces)
    objects.sort()
    by_first_byte = [0] * 256
    for name in names:
        by_first_byte[name[0]] += 1
    parts = [
        struct.pack(">4sI256I", b"\xfftOc", 2, *accumulate(by_first_byte)),
        *(each.name for each in objects),
        *(struct.pack(">I", each.checksum) for each in objects),
        *(struct.pack(">I", each.offset) for each in objects),
        checksum,
    ]
    return f"pack-{checksum.hex()}", _with_checksum(parts)


def is_pack_named(path: str, data: bytes) -> bool:
    """Whether `data` is the pack that its file is named after."""
    checksum = hashlib.sha1(memoryview(data)[:-NAME_BYTES]).digest()
    return data.endswith(checksum) and path.endswith(f"pack-{checksum.hex()}.pack")


def index_file(files: Iterable[tuple[bytes, int, bytes]]) -> bytes:
    """The index that lists these files, each a path, a mode and an object's name."""
    entries = [
        _padded(INDEX_ENTRY.pack(mode, name, min(len(path), 0xFFF)) + path) for path, mode, name in sorted(files)
    ]
    return _with_checksum([struct.pack(">4sII", b"DIRC", 2, len(entries)), *entries])


def blob_name(data: bytes) -> bytes:
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data)).digest()


def index_without_stats(data: bytes) -> bytes:
    """An index without git's caches, which `git status` rewrites and which hold only in one folder."""
    return index_with_stats(data, lambda path, name: None)


def index_with_stats(data: bytes, status_of: Callable[[str, bytes], os.stat_result | None]) -> bytes:
    """An index that knows these files to be unchanged. `status_of` is given a path and the name of its staged object.

    An index of a version or with an extension that this does not know is left as it is.
    """
    try:
        signature, version, count = struct.unpack_from(">4sII", data)
        if signature != b"DIRC" or version not in (2, 3) or _with_checksum([data[:-NAME_BYTES]]) != data:
            return data
        parts, position = [data[:12]], 12
        for _ in range(count):
            mode, name, flags = INDEX_ENTRY.unpack_from(data, position)
            start = position + INDEX_ENTRY.size
            path_start = start + 2 * bool(flags & EXTENDED)
            end = data.index(b"\0", path_start)
            entry = INDEX_ENTRY.pack(mode, name, flags)
            if status := status_of(os.fsdecode(data[path_start:end]), name):
                entry = _stat_fields(status, mode) + entry[STAT_FIELDS.size :]
            parts.append(_padded(entry + data[start:end]))
            position += len(parts[-1])
        while position < len(data) - NAME_BYTES:
            extension, size = struct.unpack_from(">4sI", data, position)
            if extension == b"REUC":  # It lets a resolved conflict be made again.
                parts.append(data[position : position + 8 + size])
            elif extension not in (b"TREE", b"UNTR", b"FSMN", b"EOIE", b"IEOT"):
                return data
            position += 8 + size
    except (struct.error, ValueError):
        return data
    return _with_checksum(parts)


def _stat_fields(status: os.stat_result, mode: int) -> bytes:
    times = *divmod(status.st_ctime_ns, 10**9), *divmod(status.st_mtime_ns, 10**9)
    fields = *times, status.st_dev, status.st_ino, mode, status.st_uid, status.st_gid, status.st_size
    return STAT_FIELDS.pack(*[field & 0xFFFFFFFF for field in fields])


def _padded(entry: bytes) -> bytes:
    return entry + b"\0" * (8 - len(entry) % 8)


def _with_checksum(parts: Iterable[bytes]) -> bytes:
    data = b"".join(parts)
    return data + hashlib.sha1(data).digest()
