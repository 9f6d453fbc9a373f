import json
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import judges
from judges.errors import UserError
from judges.evidence import verify
from judges.ledger.storage import COLUMNS, FILE_NAME
from tests.evidence.constructed import construct, forge_chain, tampering
from tests.runs import RIGHT, experiment, write_tasks


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    judges.run(experiment(write_tasks(folder / "tasks", cases={"right": RIGHT})), folder / "run", progress=False)
    return folder / "run"


@pytest.fixture
def run(original, tmp_path):
    return shutil.copytree(original, tmp_path / "run")


def change_a_byte(database, chance, count):
    table, column = chance.choice(
        [("records", name) for name in (*COLUMNS.split(", "), "digest")] + [("blobs", "data")]
    )
    rows = database.execute(f"SELECT rowid, CAST({column} AS BLOB) FROM {table} WHERE length({column})").fetchall()
    rowid, value = chance.choice(rows)
    data = bytearray(value)
    data[chance.randrange(10 if column == "time" else len(data))] ^= chance.randrange(1, 256)
    value = "?" if table == "blobs" else "CAST(? AS TEXT)"
    database.execute(f"UPDATE OR REPLACE {table} SET {column} = {value} WHERE rowid = ?", (data, rowid))


def drop_a_record(database, chance, count):
    database.execute("DELETE FROM records WHERE seq = ?", (chance.randint(1, count),))


def drop_with_its_announcement(database, chance, count):
    (due,) = chance.choice(
        database.execute("SELECT id FROM records WHERE kind = 'registration' ORDER BY seq").fetchall()
    )
    database.execute("DELETE FROM records WHERE id IN (?, ?)", (due, due.removesuffix(".due")))


def reorder(database, chance, count):
    first, second = chance.sample(range(1, count + 1), 2)
    for old, new in ((first, 0), (second, first), (0, second)):
        database.execute("UPDATE records SET seq = ? WHERE seq = ?", (new, old))


def cut_the_tail(database, chance, count):
    database.execute("DELETE FROM records WHERE seq > ?", (chance.randrange(count),))


@pytest.mark.slow
@pytest.mark.parametrize("tamper", [change_a_byte, drop_a_record, drop_with_its_announcement, reorder, cut_the_tail])
def test_a_thousand_tamperings_are_caught(original, run, tamper):
    whole, chance = verify(original), random.Random(tamper.__name__)
    assert verify(run, whole.head).intact
    for trial in range(200):
        shutil.copy(original / FILE_NAME, run)
        forged = trial % 2 and tamper in (drop_a_record, drop_with_its_announcement, reorder)
        with tampering(run) as database:
            tamper(database, chance, whole.records)
            if forged:
                forge_chain(database)
        assert not verify(run, whole.head).intact, trial
        unaided = verify(run)
        if tamper is cut_the_tail:
            assert not unaided.sealed and (unaided.damage or "unsealed" in unaided.summary), trial
        elif not forged or tamper is drop_with_its_announcement:
            assert not (unaided.intact and unaided.sealed), trial


def test_no_changed_byte_of_the_file_changes_the_tables_unnoticed(original, run):
    data, head, chance = (original / FILE_NAME).read_bytes(), verify(original).head, random.Random(0)
    expected = list(judges.Run(original).tables.verdicts())
    for position in chance.sample([index for index, byte in enumerate(data) if byte], 100):
        (run / FILE_NAME).write_bytes(data[:position] + bytes([data[position] ^ 0x81]) + data[position + 1 :])
        try:
            intact = verify(run, head).intact
        except UserError:
            continue
        assert not intact or list(judges.Run(run).tables.verdicts()) == expected


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("DROP INDEX by_kind", "by_kind"),
        ("ALTER TABLE records RENAME TO kept; CREATE VIEW records AS SELECT * FROM kept", "schema"),
        ("CREATE TRIGGER quiet BEFORE INSERT ON records BEGIN SELECT RAISE(IGNORE); END", "quiet"),
        ("UPDATE records SET seq = seq + 1000 WHERE seq > 5", "renumbered"),
        ("UPDATE records SET body = CAST(body AS BLOB) WHERE kind = 'verdict'", "does not match"),
        ("DELETE FROM blobs WHERE data = CAST('42' || char(10) AS BLOB)", "snapshot needs the missing"),
        ("UPDATE blobs SET data = x'3431' WHERE data = CAST('42' || char(10) AS BLOB)", "snapshot needs the altered"),
        ("DROP TABLE blobs", "schema"),
    ],
)
def test_damage_outside_the_hashed_columns(run, statement, problem):
    with tampering(run) as database:
        database.executescript(statement)
    result = verify(run)
    assert any(problem in each.problem for each in result.damage)
    assert result.score.points == 0


def test_an_index_that_hides_records(run):
    with tampering(run) as database:
        (sql,) = database.execute("SELECT sql FROM sqlite_master WHERE name = 'by_kind'").fetchone()
        database.executescript(f"DROP INDEX by_kind; {sql} WHERE kind != 'truth'; PRAGMA writable_schema = ON")
        database.execute("UPDATE sqlite_master SET sql = ? WHERE name = 'by_kind'", (sql,))
    assert "by_kind" in verify(run).damage[0].problem


@pytest.mark.parametrize(
    ("where", "problem"),
    [
        ("kind = 'verdict' AND producer = 'claim'", "registered in a finished attempt"),
        ("kind = 'registration'", "never registered"),
        ("kind = 'manifest'", "no manifest expects"),
        ("kind IN ('open', 'close') AND body LIKE '%observer%'", "no opening"),
        ("kind = 'item' OR attempt != ''", "expects 1 items"),
    ],
)
def test_the_manifest_catches_a_forged_chain(run, where, problem):
    with tampering(run) as database:
        database.execute(f"DELETE FROM records WHERE {where}")
        forge_chain(database)
    assert any(problem in each.problem for each in verify(run).damage)


def test_a_lost_episode_does_not_shrink_the_denominator(run):
    before = verify(run).score
    with tampering(run) as database:
        database.execute("DELETE FROM records WHERE attempt IN (SELECT attempt FROM records WHERE producer = 'grader')")
        forge_chain(database)
    after = verify(run)
    assert (before.points, after.states) == (20, {"finished": 4, "not started": 1})
    assert (after.score.closure, after.score.criteria.of) == (0.7, before.criteria.of)
    assert after.score.capture < 1


def test_a_head_that_has_been_followed_is_told_from_a_wrong_one(tmp_path):
    head = construct(tmp_path, items=1, calls=2)
    assert verify(tmp_path, f" sha256:{head.upper()}\n").intact
    with tampering(tmp_path) as database:
        (earlier,) = database.execute("SELECT digest FROM records ORDER BY seq DESC LIMIT 1 OFFSET 2").fetchone()
    assert "2 more follow" in verify(tmp_path, earlier).summary
    with pytest.raises(UserError, match="whole digest"):
        verify(tmp_path, head[:12])


@pytest.mark.slow
def test_the_command(run, cli):
    whole = cli("verify", run, "--full", "--format", "json")
    data = json.loads(whole.stdout)
    assert (whole.returncode, data["head"], data["score"]["points"]) == (0, judges.Run(run).head, 20)
    assert data["full_score"]["coverage"] == pytest.approx((9.375 + 5 + 20) / 100)
    with tampering(run) as database:
        (id,) = database.execute("SELECT id FROM records WHERE kind = 'verdict'").fetchone()
        database.execute("UPDATE records SET body = replace(body, 'accept', 'reject') WHERE id = ?", (id,))
    damaged = cli("verify", run)
    assert (damaged.returncode, damaged.stdout.count("does not match"), id in damaged.stdout) == (1, 1, True)
    (run / FILE_NAME).write_bytes(b"not a database, though long enough to be taken for one" * 9)
    assert [cli("verify", folder).returncode for folder in (run, run / "none")] == [1, 2]


KILLED = """
import os, signal, sys, judges
from tests.runs import competent, experiment
def script(request):
    if sys.argv[3] == "die" and "task-1" in str(request.messages):
        os.kill(os.getpid(), signal.SIGKILL)
    return competent(request)
judges.run(experiment(sys.argv[1], script, {"it": judges.Observer()}, concurrency=1), sys.argv[2], progress=False)
"""


@pytest.mark.slow
def test_a_killed_run_verifies_and_is_whole_once_resumed(tmp_path):
    tasks, out = write_tasks(tmp_path / "tasks", 2, {"right": RIGHT}), tmp_path / "run"

    def start(fate):
        return subprocess.run(
            [sys.executable, "-c", KILLED, tasks, out, fate], cwd=Path(__file__).parents[2]
        ).returncode

    assert start("die") == -signal.SIGKILL
    killed = verify(out, episodes=True)
    assert (killed.intact, killed.sealed, killed.score.closure) == (True, False, 0.4)
    assert [(each.state, each.score.points) for each in killed.episodes[:3]] == [("finished", 20)] * 3
    broken = killed.episodes[3]
    assert (broken.state, broken.score.closure, broken.score.capture < 1) == ("broken off", 0.4, True)
    assert start("live") == 0
    resumed = verify(out, episodes=True)
    assert (resumed.intact, resumed.sealed, resumed.score.points, resumed.superseded) == (True, True, 20, 1)
    assert resumed.episodes[3].superseded == (broken.names["episode"],)
