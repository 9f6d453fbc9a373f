import contextlib
import lzma
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from judges.bundled import data_folder
from judges.evidence import verify
from judges.ledger import blobs
from judges.ledger.bodies import MessageBody
from judges.ledger.records import Assertion
from judges.ledger.storage import FILE_NAME, PACKED_NAME, Ledger, LedgerError

TEXT = b"a line that repeats\n" * 5000
FRAME = blobs.BlobCompressor().pack(TEXT)
RELEASED_HEADS = {
    "loop": "4e116f81ac25c649c374de4946a14f97bcc9311e8a1876f56e3ffe60e6c5742d",
    "paired": "e715b1806bd10801e5e3adec0f60c5a541ff45d41c8f0cb0db0666623dd02d5e",
    "scratch": "0dbdc01877561eb520e22e8627f3c0cf1e6a92ab0da4ba2270a85b9448786560",
}


@pytest.mark.parametrize("data", [b"", b"short", TEXT, FRAME, blobs.MAGIC, random.Random(0).randbytes(999)], ids=len)
def test_a_blob_comes_back_as_it_was_put(tmp_path, data):
    with Ledger(tmp_path, write=True) as ledger:
        name = ledger.put(data)
        assert (ledger.get(name), ledger.size(name)) == (data, len(data))
        assert ledger.query("SELECT length(data) FROM blobs").fetchone()[0] < 1000


@pytest.mark.parametrize("stored", [FRAME[:-1], FRAME + FRAME, FRAME[:5] + b"\xff" * 20, "text"], ids=len)
def test_a_damaged_blob_is_an_error_and_fails_verification(tmp_path, stored):
    with Ledger(tmp_path, write=True) as ledger:
        name = ledger.put(TEXT)
        ledger.query("UPDATE blobs SET data = ?", (stored,))
        ledger.append()
        with pytest.raises(LedgerError, match="damaged"):
            ledger.get(name)
    assert [each.record for each in verify(tmp_path).damage] == [name]


def test_threads_may_put_and_get_while_records_are_written(tmp_path):
    with Ledger(tmp_path, write=True) as ledger, ThreadPoolExecutor(4) as threads:
        contents = [b"%d\n" % number * 99 for number in range(400)]
        returned = threads.map(lambda data: ledger.get(ledger.put(data)), contents)
        for number in range(100):
            ledger.append(Assertion(str(number), MessageBody("")))
        assert list(returned) == contents


@pytest.mark.slow
@pytest.mark.parametrize("part", RELEASED_HEADS)
def test_a_format_1_run_verifies_with_the_head_that_0_1_0_gave(part):
    result = verify(data_folder() / "study" / part, RELEASED_HEADS[part])
    assert result.intact and result.sealed


def test_a_format_1_run_that_is_written_to_stays_in_format_1(tmp_path):
    (tmp_path / FILE_NAME).write_bytes(lzma.decompress((data_folder() / "study/scratch" / PACKED_NAME).read_bytes()))
    with Ledger(tmp_path, write=True) as ledger:
        names = {ledger.put(data): data for data in (TEXT, FRAME)}
        ledger.append()
        assert {name: ledger.get(name) for name in names} == names
    with contextlib.closing(sqlite3.connect(tmp_path / FILE_NAME)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        assert names.items() <= set(database.execute("SELECT digest, data FROM blobs"))
