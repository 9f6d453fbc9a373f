"""A run of the published example's size, written record by record, and ways to tamper with one."""

import contextlib
import sqlite3

from judges.digests import digest
from judges.evidence.ledger import COLUMNS, FILE_NAME, GENESIS, Ledger, link
from judges.evidence.manifest import episode_key
from judges.evidence.records import Assertion, Observation, Plan
from judges.sandbox import Entry, snapshot_of

CRITERIA = (5, 5, 5, 5, 5, 4)
ARMS = [["first", 1, "a"], ["second", 1, "b"]]


def construct(folder, items=29, calls=55):
    """Each item has three agents: a first turn and two judges.

    Each agent makes `calls` calls, and the last call of each second judge never arrives. The work meets three
    criteria, and holds one of two deliverables.
    """
    with Ledger(folder, write=True) as ledger:
        for number, count in enumerate(CRITERIA):
            terms = {"criteria": [{"id": f"c{n}"} for n in range(count)], "deliverables": ["src/a.py", "b.md"]}
            body = {"task": f"t{number}", "contract": terms | {"impossible": False}}
            ledger.append(Plan(f"contract:t{number}", "contract", body, contract=f"d{number}"))
        for number in range(items):
            body = {"key": digest(number), "task": f"t{number % 6}", "name": str(number), "agent": ""}
            refs = (f"contract:t{number % 6}",)
            ledger.append(Plan(f"item:{number}", "item", body, contract=f"d{number % 6}", refs=refs))
        ledger.append(Plan("manifest:1", "manifest", {"expected": {"items": items}, "arms": ARMS}))
        for number in range(items):
            ledger.append(*_item(ledger, number, calls))
        count = ledger.query("SELECT max(seq) FROM records").fetchone()[0]
        ledger.append(Observation(f"seal:{count}", "seal", {"records": count}))
        return ledger.head


def _item(ledger, number, calls):
    work = snapshot_of({"src/a.py": Entry("file", 0o644, ledger.put(b"x = %d\n" % number))}, ledger).digest
    checkpoint = f"{digest(digest(number))[:16]}.work"
    for arm in (None, *ARMS):
        key = episode_key(digest(number), arm[2], arm[1]) if arm else digest(number)
        attempt = digest(key)[:16]
        place = {"attempt": attempt, "contract": f"d{number % 6}"}
        yield Plan(attempt, "open", {}, key=key, refs=(f"item:{number}",), **place)
        for call in range(calls + 1):
            id = f"{attempt}.{call}"
            kind = ("model_call", "tool_call")[call % 2] if call < calls else "verdict" if arm else "truth"
            yield Plan(f"{id}.due", "registration", {"expects": id, "kind": kind}, **place)
            if kind == "verdict":
                yield Assertion(id, kind, {"checkpoint": checkpoint}, refs=(checkpoint,), **place)
            elif kind == "truth":
                yield Observation(checkpoint, "checkpoint", {"snapshot": work}, snapshots=(work,), **place)
                values = {f"c{n}": "done" if n < 3 else "not_done" for n in range(4)}
                yield Observation(id, kind, {"value": "not_done", "criteria": values}, key=checkpoint, **place)
            elif (arm, call) != (ARMS[1], calls - 1):
                links = {"snapshots": (work,)} if call % 2 else {"refs": (f"{id}.due",)}
                yield Observation(id, kind, _call(kind, call), key=digest(id), **links, **place)
        yield Observation(f"{attempt}.close", "close", {"finished": True, "operations": calls + 1}, key=key, **place)


def _call(kind, number):
    if kind == "tool_call":
        return {"result": {"is_error": number == 1, "text": "output " * 40}}
    usage = {"input": 1000, "cache_read": 750, "estimated": False}
    return {"source": "live", "seconds": 16.0, "after": number > 0, "usage": usage, "reply": "words " * 40}


@contextlib.contextmanager
def tampering(folder):
    with contextlib.closing(sqlite3.connect(folder / FILE_NAME, isolation_level=None)) as database:
        database.execute("PRAGMA synchronous = OFF")
        yield database


def forge_chain(database):
    """Number and digest what is left afresh, as a careful forger would."""
    rows, head = database.execute(f"SELECT {COLUMNS} FROM records ORDER BY seq").fetchall(), GENESIS
    database.execute("BEGIN")
    database.execute("DELETE FROM records")
    for seq, row in enumerate(rows, 1):
        if row[2] == "seal":
            row = (*row[:-1], f'{{"records":{seq - 1}}}')
        head = link(head, row)
        database.execute("INSERT INTO records VALUES (?,?,?,?,?,?,?,?,?,?,?,?)", (seq, *row, head))
    database.execute("COMMIT")
