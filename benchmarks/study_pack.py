"""Pack a finished part of the reference study into `data/study`: PART RUN_FOLDER."""

import csv
import json
import lzma
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from judges import Run
from judges.bundled import data_folder
from judges.ledger.bodies import ModelCallBody
from judges.ledger.storage import PACKED_NAME


def pack(part: str, folder: Path) -> None:
    run, target = Run(folder), data_folder() / "study" / part
    if not run.status.complete:
        raise SystemExit(run.status.notes[0])
    with run.open() as ledger, tempfile.TemporaryDirectory() as scratch:
        keys = {record.key for record in ledger.records(ModelCallBody) if record.data.reply}
        with closing(sqlite3.connect(Path(scratch, "copy"))) as copy:
            ledger.database.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            copy.execute("VACUUM")
            (target / PACKED_NAME).write_bytes(lzma.compress(copy.serialize(), preset=9 | lzma.PRESET_EXTREME))
    # Who answered what, so that the rules for answering contexts can be checked.
    replies = [json.loads((folder / "exchange" / "replies" / f"{key}.json").read_text()) for key in keys]
    rows = {
        (
            reply["answerer"],
            reply["origin"]["role"],
            *(reply["origin"][name][:12] for name in ("task", "conversation", "parent")),
        )
        for reply in replies
    }
    with (target / "answerers.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            [("answerer", "role", "task", "conversation", "parent"), *sorted(rows)]
        )
    print(part, run.head)


if __name__ == "__main__":
    pack(sys.argv[1], Path(sys.argv[2]))
