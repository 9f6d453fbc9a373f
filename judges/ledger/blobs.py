"""How format 2 stores a blob: as one Zstandard frame, or as it is where that saves nothing."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAGIC = b"\x28\xb5\x2f\xfd"
HEADER_BYTES = 18
MIN_COMPRESSED_BYTES = 64
MAX_BLOB_BYTES = 2**30
LEVEL = 6


class BlobCompressor:
    """For one thread at a time. Setting zstd up costs more than compressing a small file, so it is done once."""

    def __init__(self, *, saves_space: bool = True) -> None:
        self._saves_space = saves_space
        self._zstd = zstd.ZstdCompressor(LEVEL)

    def pack(self, data: bytes) -> bytes:
        # Bytes that look like a frame are always wrapped in one, so that reading is never in doubt.
        if data.startswith(MAGIC) or (self._saves_space and len(data) >= MIN_COMPRESSED_BYTES):
            frame = self._zstd.compress(data, zstd.ZstdCompressor.FLUSH_FRAME)
            if data.startswith(MAGIC) or len(frame) < len(data):
                return frame
        return data


def unpack(stored: bytes) -> bytes:
    """Raises `ValueError` for a damaged frame."""
    if not stored.startswith(MAGIC):
        return stored
    decompressor = zstd.ZstdDecompressor()
    try:
        data = decompressor.decompress(stored, unpacked_size(stored, len(stored)) + 1)
    except zstd.ZstdError as error:
        raise ValueError(str(error)) from None
    if not decompressor.eof or decompressor.unused_data:
        raise ValueError("the frame does not end where it should")
    return data


def unpacked_size(header: bytes, stored_size: int) -> int:
    """From the first `HEADER_BYTES` of what is stored."""
    if not header.startswith(MAGIC):
        return stored_size
    try:
        size = zstd.get_frame_info(header).decompressed_size
    except zstd.ZstdError as error:
        raise ValueError(str(error)) from None
    if size is None or size > MAX_BLOB_BYTES:
        raise ValueError("the frame gives no size that a blob can have")
    return size
