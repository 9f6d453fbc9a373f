"""A run's one SQLite file: an append-only chain of records, and the bytes that they name by digest."""

import contextlib
import fcntl
import json
import lzma
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self, overload

import msgspec

from judges.digests import canonical, digest, digest_bytes
from judges.errors import UserError
from judges.ledger import blobs
from judges.ledger.bodies import BODIES, Body, ManifestBody
from judges.ledger.records import Assertion, B, Observation, Plan, Record
from judges.messages import Transcript, message_from_json, message_to_json

FORMAT = 2
"""Format 1 differs only in that no blob is compressed. It is read, and resumed, as it is."""
FILE_NAME = "ledger.sqlite"
PACKED_NAME = "ledger.sqlite.xz"
"""A finished run's file, compressed for shipping. It can be read, and not resumed."""
MAX_UNPACKED_BYTES = 2**30
PAGE = 256
GENESIS = digest(["agent-judges ledger", 1])
COLUMNS = "id, nature, kind, attempt, contract, producer, key, time, links, body"
SCHEMA = f"""
BEGIN;
CREATE TABLE records (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, nature TEXT NOT NULL, kind TEXT NOT NULL, attempt TEXT NOT NULL,
    contract TEXT NOT NULL, producer TEXT NOT NULL, key TEXT NOT NULL, time REAL NOT NULL, links TEXT NOT NULL,
    body TEXT NOT NULL, digest TEXT NOT NULL
);
CREATE INDEX by_kind ON records (kind);
CREATE INDEX by_key ON records (key) WHERE key != '';
CREATE INDEX by_attempt ON records (attempt);
CREATE TABLE blobs (digest TEXT PRIMARY KEY, data BLOB NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class LedgerError(UserError):
    """The ledger cannot be read or written, so the run stops."""


def link(previous: str, row: Sequence[Any]) -> str:
    """A record's digest: of its `COLUMNS` and of the digest before it."""
    return digest([previous, *row])


def row_of(record: Record[Body]) -> tuple[Any, ...]:
    names = (record.id, record.nature, record.kind, record.attempt, record.contract, record.producer, record.key)
    links = canonical([record.refs, record.blobs, record.snapshots]).decode()
    return (*names, record.time or round(time.time(), 3), links, canonical(record.body).decode())


def record_from_row(row: Sequence[Any], position: int = 0) -> Record[Any]:
    id, nature, kind, attempt, contract, producer, key, written, links, body = row
    try:
        refs, blobs, snapshots = map(tuple, json.loads(links))
        record_type = {"assertion": Assertion, "observation": Observation, "plan": Plan}[nature]
        # The standard parser, since transcripts can hold half of a surrogate pair, which msgspec's refuses.
        data = msgspec.convert(json.loads(body), BODIES[kind])
    except (ValueError, TypeError, KeyError) as error:
        raise LedgerError(f"record {id} cannot be read ({error}); run `judges verify`") from error
    return record_type(id, data, attempt, contract, producer, key, refs, blobs, snapshots, written, position)


def _unpacked(path: Path) -> bytes:
    try:
        with lzma.open(path) as file:
            data = file.read(MAX_UNPACKED_BYTES + 1)
    except (lzma.LZMAError, EOFError) as error:
        raise LedgerError(f"{path}: {error}") from error
    if len(data) > MAX_UNPACKED_BYTES:
        raise LedgerError(f"{path}: holds more than {MAX_UNPACKED_BYTES >> 30} GiB; unpack it with xz first")
    return data


class Ledger:
    """Opens a run folder to read or, with `write`, as its only writer. With no folder it lives in memory.

    Snapshots are taken in threads, so blobs may be put and got from any.
    """

    def __init__(self, folder: Path | None = None, *, write: bool = False) -> None:
        self.path = folder / FILE_NAME if folder else None
        self.writable = write or folder is None
        self._resources = contextlib.ExitStack()
        self._lock = threading.RLock()
        self._compressor = blobs.BlobCompressor(saves_space=folder is not None)
        try:
            self.database = self._connect()
            self._prepare()
        except BaseException:
            self._resources.close()
            raise

    def _connect(self) -> sqlite3.Connection:
        packed = self.path and not self.writable and not self.path.exists() and self.path.with_name(PACKED_NAME)
        if packed and packed.is_file():
            database = sqlite3.connect(":memory:", check_same_thread=False)
            self._resources.callback(database.close)
            database.deserialize(_unpacked(packed))
            return database
        if self.path is None:
            address = ":memory:"
        elif self.writable:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            lock = self._resources.enter_context((self.path.parent / ".lock").open("w"))
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise LedgerError(f"{self.path.parent}: another process is writing this run") from None
            address = self.path.resolve().as_uri()
        elif self.path.is_file():
            # Not read-only: SQLite has to roll back what a killed writer left half done.
            address = self.path.resolve().as_uri() + "?mode=rw"
        else:
            raise LedgerError(f"{self.path.parent}: not a run folder (it has no {FILE_NAME})")
        try:
            database = sqlite3.connect(address, uri=True, check_same_thread=False)
        except sqlite3.Error as error:
            raise LedgerError(f"{self.path}: {error}") from error
        return self._resources.enter_context(contextlib.closing(database))

    def _prepare(self) -> None:
        version = self.query("PRAGMA user_version").fetchone()[0]
        if version > FORMAT:
            raise LedgerError(
                f"{self.path}: format {version} comes from a newer release; this one reads up to {FORMAT}"
            )
        if not version and (not self.writable or self.query("SELECT 1 FROM sqlite_master").fetchone()):
            raise LedgerError(f"{self.path}: not a ledger")
        self.format: int = version or FORMAT
        if self.writable:
            self.query("PRAGMA journal_mode = WAL")
            self.query("PRAGMA synchronous = NORMAL")
            # Storing the tasks is one large transaction, whose journal would otherwise stay as large as the ledger.
            self.query(f"PRAGMA journal_size_limit = {2**24}")
            self._resources.callback(self._fold_journal)
            if not version:
                for statement in SCHEMA.split(";"):
                    self.query(statement)
        else:
            self.query("PRAGMA query_only = ON")
        last = self.query("SELECT digest FROM records ORDER BY seq DESC LIMIT 1").fetchone()
        self.head: str = last[0] if last else GENESIS

    def _fold_journal(self) -> None:
        """Leave one file that can be copied. An open reader or a full disk prevents it, and nothing is lost."""
        with contextlib.suppress(sqlite3.Error):
            self.database.rollback()
            self.database.execute("PRAGMA busy_timeout = 0")
            self.database.execute("PRAGMA journal_mode = DELETE")

    def query(self, statement: str, values: Sequence[Any] = ()) -> sqlite3.Cursor:
        try:
            with self._lock:
                return self.database.execute(statement, values)
        except sqlite3.Error as error:
            raise LedgerError(f"{self.path}: {error}") from error

    def append(self, *records: Record[Body], commit: bool = True) -> None:
        """Write these records, and all that is not yet committed, whole or not at all."""
        with self._writing():
            head = self.head
            for record in records:
                row = row_of(record)
                head = link(head, row)
                self.query(f"INSERT INTO records ({COLUMNS}, digest) VALUES (?,?,?,?,?,?,?,?,?,?,?)", (*row, head))
            if commit and self.database.in_transaction:
                self.query("COMMIT")
            self.head = head

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except LedgerError:
                # Blobs that other work has put are lost with this write, so nothing more may be written.
                self.database.rollback()
                self.query("PRAGMA query_only = ON")
                raise

    def _first_row(self, statement: str, values: Sequence[Any]) -> Any:
        with self._lock:
            return self.query(statement, values).fetchone()

    def has(self, digest: str) -> bool:
        return bool(self._first_row("SELECT 1 FROM blobs WHERE digest = ?", (digest,)))

    def put(self, data: bytes) -> str:
        name = digest_bytes(data)
        if not self.has(name):
            with self._writing():
                stored = self._compressor.pack(data) if self.format > 1 else data
                self.query("INSERT OR IGNORE INTO blobs VALUES (?, ?)", (name, stored))
        return name

    def get(self, digest: str) -> bytes:
        row = self._first_row("SELECT data FROM blobs WHERE digest = ?", (digest,))
        if row is None:
            raise LedgerError(f"{self.path}: the bytes with digest {digest} are missing; run `judges verify`")
        try:
            return self.unpack(row[0])
        except ValueError as error:
            raise LedgerError(
                f"{self.path}: the bytes with digest {digest} are damaged; run `judges verify`"
            ) from error

    def unpack(self, stored: object) -> bytes:
        """A blob's bytes, from its `data` column. Raises `ValueError` if that is damaged."""
        if not isinstance(stored, bytes):
            raise ValueError("the column holds no bytes")
        return blobs.unpack(stored) if self.format > 1 else stored

    def put_json(self, value: Any) -> str:
        return self.put(canonical(value))

    def get_json(self, digest: str) -> Any:
        return json.loads(self.get(digest))

    def size(self, digest: str) -> int:
        """How many bytes `get` gives; 0 for a missing blob."""
        statement = f"SELECT substr(data, 1, {blobs.HEADER_BYTES}), length(data) FROM blobs WHERE digest = ?"
        header, length = self._first_row(statement, (digest,)) or (b"", 0)
        return blobs.unpacked_size(header or b"", length) if self.format > 1 else int(length)

    def put_transcript(self, transcript: Transcript) -> str:
        return self.put_json([message_to_json(message) for message in transcript])

    def get_transcript(self, digest: str) -> Transcript:
        return tuple(map(message_from_json, self.get_json(digest)))

    def _select(self, where: str, values: Sequence[Any]) -> list[Record[Any]]:
        rows = self.query(f"SELECT seq, {COLUMNS} FROM records WHERE {where}", values).fetchall()
        return [record_from_row(row[1:], row[0]) for row in rows]

    @overload
    def record(self, id: str) -> Record[Body]: ...
    @overload
    def record(self, id: str, kind: type[B]) -> Record[B]: ...
    def record(self, id: str, kind: type[Body] = Body) -> Record[Body]:
        """The record with this id, which must be of `kind` if one is given."""
        found = self._select("id = ?", (str(id),))
        if not found:
            raise LedgerError(f"{self.path}: has no record {id}; if it should have, run `judges verify`")
        if not isinstance(found[0].data, kind):
            raise LedgerError(f"{self.path}: record {id} is a {found[0].kind}, not a {kind.KIND}")
        return found[0]

    def keyed(self, kind: type[B], key: str) -> list[Record[B]]:
        """The records of a kind that have this key, the oldest first."""
        return self._select("key = ? AND key != '' AND +kind = ? ORDER BY seq", (key, kind.KIND))

    def latest(self, kind: type[B], key: str = "") -> Record[B] | None:
        """The newest record of a kind, among those with `key` if one is given."""
        where = "key = ? AND key != '' AND +kind = ?" if key else "kind = ?"
        found = self._select(f"{where} ORDER BY seq DESC LIMIT 1", (key, kind.KIND) if key else (kind.KIND,))
        return found[0] if found else None

    @overload
    def records(self, *, attempt: str | None = None) -> Iterator[Record[Body]]: ...
    @overload
    def records(self, kind: type[B], *, attempt: str | None = None) -> Iterator[Record[B]]: ...
    def records(self, kind: type[Body] | None = None, *, attempt: str | None = None) -> Iterator[Record[Body]]:
        """Records in the order written, read a page at a time, so that writing may go on meanwhile."""
        where, values = ("", []) if attempt is None else (" AND attempt = ?", [attempt])
        if kind:  # The plus keeps SQLite off the index of kinds, where the attempt's is the narrower.
            where += " AND kind = ?" if attempt is None else " AND +kind = ?"
            values.append(kind.KIND)
        position = 0
        while True:
            page = self._select(f"seq > ?{where} ORDER BY seq LIMIT {PAGE}", (position, *values))
            yield from page
            if len(page) < PAGE:
                return
            position = page[-1].position

    def manifest(self) -> ManifestBody:
        """The plan in force."""
        if record := self.latest(ManifestBody):
            return record.data
        raise LedgerError(f"{self.path}: holds no run yet")

    def identity(self) -> str:
        """The digest of the first manifest, which stays as it is while the run goes on or gains judges."""
        row = self.query("SELECT digest FROM records WHERE id = 'manifest:1'").fetchone()
        return str(row[0]) if row else GENESIS

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
