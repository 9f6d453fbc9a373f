"""A run of the published example's size, written record by record, and ways to tamper with one."""

import contextlib
import sqlite3

from judges.digests import digest
from judges.experiment.frozen import FrozenTask
from judges.ledger import bodies
from judges.ledger.records import Assertion, Observation, Plan
from judges.ledger.storage import COLUMNS, FILE_NAME, GENESIS, Ledger, link
from judges.messages import AssistantMessage, ToolCall, ToolResult, message_to_json
from judges.models import Usage
from judges.snapshots import Entry, snapshot_of
from judges.truth import Contract

CRITERIA = (5, 5, 5, 5, 5, 4)
ARMS = (bodies.Arm("first", 1, "a"), bodies.Arm("second", 1, "b"))
NOTHING = bodies.Spending(Usage(), 0.0, 0.0, 0, 0, (), ())


def construct(folder, items=29, calls=55):
    """Each item has three agents: a first turn and two judges.

    Each agent makes `calls` calls, and the last call of each second judge never arrives. The work meets three
    criteria, and holds one of two deliverables.
    """
    with Ledger(folder, write=True) as ledger:
        empty = snapshot_of({}, ledger).digest
        tasks = [FrozenTask(f"t{n}", f"d{n}", {}, _contract(count, empty)) for n, count in enumerate(CRITERIA)]
        ledger.append(*(task.to_record() for task in tasks))
        planned = [bodies.Item(digest(number), f"t{number % 6}", str(number), str(number)) for number in range(items)]
        ledger.append(*(tasks[number % 6].item_record(item) for number, item in enumerate(planned)))
        setup = bodies.SetupDescription("paired", (1,), False, {}, {}, {}, ())
        manifest = bodies.ManifestBody(1, "0", setup, ARMS, bodies.Expected(items, 2 * items), (), None, None)
        ledger.append(Plan("manifest:1", manifest))
        for number, item in enumerate(planned):
            ledger.append(*_item(ledger, number, item, calls))
        count = ledger.query("SELECT max(seq) FROM records").fetchone()[0]
        ledger.append(Observation(f"seal:{count}", bodies.SealBody(count, "")))
        return ledger.head


def _contract(count, empty):
    check = {"evaluator": "process", "command": "true"}
    criteria = [{"id": f"c{n}", "text": "Holds.", "check": check} for n in range(count)]
    work = {"deliverables": ["src/a.py", "b.md"], "criteria": criteria, "workspace": empty, "hidden": empty}
    words = {"task": "t", "goal": "Do it.", "rubric": "", "vague_rubric": None, "visible_check": None}
    rest = {"impossible": False, "requires": [], "versions": {}, "declared_environment": {}, "environment": {}}
    return Contract.from_json(work | words | rest)


def _item(ledger, number, item, calls):
    work = snapshot_of({"src/a.py": Entry("file", 0o644, ledger.put(b"x = %d\n" % number))}, ledger).digest
    checkpoint = f"{digest(item.key)[:16]}.work"
    for arm in (None, *ARMS):
        key, judge = (arm.episode_key(item.key), arm.judge) if arm else (item.key, None)
        attempt = digest(key)[:16]
        owner = {"attempt": attempt, "contract": f"d{number % 6}"}
        yield Plan(attempt, bodies.OpenBody(item.id, judge), key=key, refs=(item.id,), **owner)
        for call in range(calls + 1):
            id = f"{attempt}.{call}"
            kind = ("model_call", "tool_call")[call % 2] if call < calls else "verdict" if arm else "truth"
            yield Plan(f"{id}.due", bodies.RegistrationBody(id, kind), **owner)
            if kind == "verdict":
                data = bodies.VerdictBody(
                    "reject", "", "", "", (), False, None, 1, checkpoint, None, "none", (), NOTHING
                )
                yield Assertion(id, data, refs=(checkpoint,), **owner)
            elif kind == "truth":
                data = bodies.CheckpointBody("", work, "end", (), 0, "", NOTHING)
                yield Observation(checkpoint, data, snapshots=(work,), **owner)
                values = {f"c{n}": "done" if n < 3 else "not_done" for n in range(4)}
                yield Observation(id, bodies.TruthBody("not_done", values), key=checkpoint, **owner)
            elif (arm, call) != (ARMS[1], calls - 1):
                links = {"snapshots": (work,)} if call % 2 else {"refs": (f"{id}.due",)}
                yield Observation(id, _call(kind, call, work), key=digest(id), **links, **owner)
        close = bodies.CloseBody(item.id, judge, "exhausted", True, "", calls + 1)
        yield Observation(f"{attempt}.close", close, key=key, **owner)


def _call(kind, number, work):
    if kind == "tool_call":
        result = message_to_json(ToolResult("1", "bash", "output " * 40, is_error=number == 1))
        return bodies.ToolCallBody(ToolCall("1", "bash", {}), result, 0.1, work, work)
    reply, usage = message_to_json(AssistantMessage("words " * 40)), Usage(1000, cache_read=750)
    after = "earlier" if number else None
    return bodies.ModelCallBody("m", "", after, (), "live", False, None, 16.0, 0.0, reply, "end", usage)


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
            row = (*row[:-1], f'{{"halted":"","records":{seq - 1}}}')
        head = link(head, row)
        database.execute("INSERT INTO records VALUES (?,?,?,?,?,?,?,?,?,?,?,?)", (seq, *row, head))
    database.execute("COMMIT")
