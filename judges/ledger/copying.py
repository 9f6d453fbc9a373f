"""Taking the bytes that a record names from one ledger to another."""

from collections.abc import Iterator

from judges.ledger.bodies import Body
from judges.ledger.records import Record
from judges.ledger.storage import Ledger
from judges.snapshots import snapshot_blobs


def blobs_of(record: Record[Body], ledger: Ledger) -> Iterator[str]:
    yield from record.blobs
    for snapshot in record.snapshots:
        yield from snapshot_blobs(snapshot, ledger)


def copy_blobs(record: Record[Body], source: Ledger, ledger: Ledger) -> None:
    for blob in blobs_of(record, source):
        ledger.put(source.get(blob))
