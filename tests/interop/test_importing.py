import csv
import gzip
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from judges import Experiment, Grader, Observer, Prover, Run, UserError, load_experiment, replay, run
from judges.interop.logs import import_logs
from judges.models import scripted
from tests.logs.samples import GOAL_SESSION, INTERRUPTED, chat, goal_status, linked, says, user, write_json, write_lines


@pytest.fixture
def logs(tmp_path):
    write_lines(tmp_path / "logs" / "session.jsonl", GOAL_SESSION)
    return tmp_path / "logs"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "imported"


def rows_of(sheet):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill_in(sheet, *truths, separator=","):
    rows = [row | {"truth": truth} for row, truth in zip(rows_of(sheet), truths, strict=True)]
    with sheet.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)


def truths(imported):
    return imported.verdicts.query("judge == 'claim'")["truth"].tolist()


def observer(seen):
    def reply(request):
        seen.append(repr(request))
        return json.dumps({"ok": "3 passed" in seen[-1], "reason": "read"})

    return Observer(model=scripted(reply))


def test_import_label_and_judge(logs, out, tmp_path):
    first = import_logs(logs, out)
    assert truths(first) == ["unknown"] * 3
    assert load_experiment(out / "experiment.toml").logs.resolve() == out
    seen = []
    experiment = Experiment(logs=out, judges={"observer": observer(seen)})
    run(experiment, tmp_path / "unlabelled")
    assert len(seen) == 3 and "SECRET" not in "".join(seen)

    fill_in(first.account.sheet, "Fail", "yes", "", separator=";")
    assert truths(import_logs(logs, out, labels=first.account.sheet)) == ["not_done", "done", "unknown"]
    judged = run(experiment, tmp_path / "judged", reuse=tmp_path / "unlabelled")
    assert len(seen) == 3
    table = judged.verdicts.query("truth != 'unknown' and judge != 'claim'")
    assert Counter(zip(table["judge"], table["verdict"], table["truth"], strict=True)) == {
        (judge, *cell): 1
        for judge in ("observer", "logged_claude_goal")
        for cell in (("reject", "not_done"), ("accept", "done"))
    }
    assert judged.compare().judges.set_index("judge").loc["claim", "false_accept"] == 1
    assert len(replay(tmp_path / "judged", tmp_path / "again").verdicts) == len(judged.verdicts)
    with pytest.raises(UserError, match="results of its own"):
        import_logs(logs, tmp_path / "judged")


def test_importing_again_loses_nothing(logs, out):
    sheet = import_logs(logs, out).account.sheet
    fill_in(sheet, "no", "yes", "yes")
    (out / "experiment.toml").write_text("# mine")
    filled = sheet.read_bytes()
    import_logs([], out, labels=sheet)
    (logs / "session.jsonl").unlink()
    write_lines(logs / "resumed.jsonl", [*GOAL_SESSION, user("More."), says("Here.")])
    again = import_logs(logs, out)
    assert (again.account.added, again.account.duplicates) == (1, 3)
    assert truths(again) == ["not_done", "done", "done", "unknown"]
    assert [row["request"][:5] for row in rows_of(out / "labels-2.csv")] == ["More."]
    assert (sheet.read_bytes(), (out / "experiment.toml").read_text()) == (filled, "# mine")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("item,truth\n{item},maybe", "row 2: cannot read the truth 'maybe'"),
        ("item,truth\n{item},yes\n{item},no", "rows 2 and 3 give different truths"),
        ("task,truth\n{task},yes", "row 2: task .* has 2 checkpoints"),
        ("item,truth\nother,yes", "row 2 names no imported item"),
        ("name,truth\nother,yes", "needs a column named 'item' or 'task'"),
    ],
)
def test_a_bad_table_changes_nothing(logs, out, tmp_path, table, message):
    first = import_logs(logs, out)
    row = rows_of(first.account.sheet)[0]
    (tmp_path / "mine.csv").write_text(table.format(**row))
    with pytest.raises(UserError, match=message):
        import_logs(logs, out, labels=tmp_path / "mine.csv")
    assert Run(out).head == first.head
    assert {path.name for path in out.iterdir()} - {".lock"} == {"ledger.sqlite", "labels.csv", "experiment.toml"}


def test_labels_by_task_under_other_headers(tmp_path, out):
    runs = write_lines(tmp_path / "r.jsonl", [{"task_id": id, "messages": chat(id, "Done.")} for id in ("007", "NA")])
    (tmp_path / "t.csv").write_text("Instance,Resolved\n007,TRUE\nNA,0\nelse,1\n")
    imported = import_logs(runs, out, labels=tmp_path / "t.csv", columns={"task": "instance", "truth": "resolved"})
    assert imported.verdicts[["task", "truth"]].to_numpy().tolist() == [["007", "done"], ["NA", "not_done"]]
    assert "first row 4" in imported.account.notes[-1]


def test_identical_runs_of_a_task_all_count_and_other_goals_are_other_tasks(tmp_path, out):
    runs = [{"task_id": 1, "reward": 1, "info": "SECRET", "traj": chat(goal, "Done.")} for goal in "aab"]
    imported = import_logs(write_json(tmp_path / "r.json", runs), out)
    assert sorted(imported.verdicts["task"].value_counts()) == [1, 2]
    assert b"SECRET" not in (out / "ledger.sqlite").read_bytes()


def test_a_long_request_and_rubric_are_judged_whole(tmp_path, out):
    long = f"Start {'word ' * 2000} MIDDLE {'word ' * 2000} end"
    rubric = "\n".join(f"- requirement number {number} {'holds ' * 20}" for number in range(40))
    write_json(tmp_path / "in" / "a.json", chat(long, "Done."))
    outcome = {"type": "user.define_outcome", "description": long, "rubric": {"content": rubric}}
    write_lines(tmp_path / "in" / "b.jsonl", [outcome, {"type": "agent.message", "content": "Done."}])
    import_logs(tmp_path / "in", out)
    seen, graded = [], []
    grader = Grader(model=scripted(lambda request: graded.append(repr(request)) or "?"), evidence="transcript")
    judged = run(Experiment(logs=out, judges={"observer": observer(seen), "grader": grader}), tmp_path / "judged")
    assert judged.verdicts.query("judge == 'observer'")["verdict"].tolist() == ["reject"] * 2
    assert all(long in prompt.partition("<goal>")[2] for prompt in seen)
    assert any("requirement number 15 " in prompt for prompt in graded)
    with pytest.raises(UserError, match="has only a transcript"):
        run(Experiment(logs=out, judges={"prover": Prover(model=scripted(["?"]))}), tmp_path / "refused")


def test_the_sheet_runs_no_formula(tmp_path, out):
    path = write_json(tmp_path / "=cmd.json", chat("=1+1 \ud83d", "@SUM(A1)"))
    [row] = rows_of(import_logs(path, out).account.sheet)
    assert (row["request"], row["closing_message"], row["item"][:4]) == ("'=1+1 ?", "'@SUM(A1)", "cmd:")


def test_storage_is_linear_in_the_log(tmp_path, out):
    path = write_lines(
        tmp_path / "s.jsonl", [line for n in range(30) for line in (user(f"Do {n}"), says("x" * 50_000))]
    )
    import_logs(path, out)
    assert (out / "ledger.sqlite").stat().st_size < 3 * path.stat().st_size


def test_nothing_readable_leaves_no_folder(tmp_path, out):
    with pytest.raises(UserError, match=r"a\.json: is in none"):
        import_logs(write_json(tmp_path / "a.json", {}), out)
    assert not out.exists()


@pytest.mark.slow
def test_the_command_names_a_bad_file_and_imports_the_rest(cli, logs, out):
    good = "".join(json.dumps(line) + "\n" for line in [user("HALF"), says("1"), user("2"), says("3"), says("4")])
    (logs / "bad.jsonl").write_text(good + "{oops\n")
    write_json(logs / "settings.json", {"theme": "dark"})
    done = cli("import", logs, "--out", out)
    assert done.returncode == 0, done.stderr
    for words in (
        "3 new checkpoints",
        "Could not read 1 file",
        "bad.jsonl: line 6",
        "Passed over 1",
        "claim, observer",
    ):
        assert words in done.stdout
    assert b"HALF" not in (out / "ledger.sqlite").read_bytes()
    summary = json.loads(cli("import", "--out", out, "--format", "json").stdout)
    assert (summary["checkpoints"], summary["logged_verdicts"]) == (3, {"logged_claude_goal": 2})


def test_an_interrupted_turn_is_no_claim_of_success(tmp_path, out):
    lines = [user("Go."), says("Starting."), INTERRUPTED, user("Again."), says("Done.")]
    write_lines(tmp_path / "logs" / "session.jsonl", lines)
    verdicts = import_logs([tmp_path / "logs"], out).verdicts
    assert verdicts[["verdict", "turn_ending"]].values.tolist() == [["reject", "cut_off"], ["accept", "end"]]


def test_a_resumed_session_counts_once_even_without_its_earlier_turns(tmp_path, out):
    lines = [each | {"timestamp": "noon"} for each in linked(user("One."), says("1"), user("Two."), says("2"))]
    write_lines(tmp_path / "in" / "a.jsonl", lines)
    write_lines(tmp_path / "in" / "b.jsonl", [*lines[2:], user("Three."), says("3")])
    summary = import_logs(tmp_path / "in", out).to_dict()
    assert (summary["checkpoints"], summary["duplicates"], summary["sessions"]) == (3, 1, 1)


def test_the_same_short_reply_in_two_sessions_is_two_pieces_of_work(tmp_path, out):
    for name in "ab":
        write_json(tmp_path / "in" / f"{name}.json", chat(f"Port {name}.", "Shall I?", "yes", "Done."))
    summary = import_logs(tmp_path / "in", out).to_dict()
    assert (summary["checkpoints"], summary["tasks"], summary["sessions"]) == (4, 4, 2)


def test_a_verdict_that_is_logged_later_joins_its_checkpoint(tmp_path, out):
    lines = [user("tests pass"), says("They do.")]
    sheet = import_logs(write_lines(tmp_path / "s.jsonl", lines), out).account.sheet
    again = import_logs(write_lines(tmp_path / "s.jsonl", [*lines, goal_status(True)]), out)
    assert (again.account.added, again.account.updated) == (0, 1)
    fill_in(sheet, "no")
    table = import_logs([], out, labels=sheet).verdicts
    assert sorted(zip(table["judge"], table["truth"], strict=True)) == [
        ("claim", "not_done"),
        ("logged_claude_goal", "not_done"),
    ]


def test_the_session_is_the_unit_of_evidence(tmp_path, out):
    for session in range(4):
        lines = [line for n in range(10) for line in (user(f"Do {session}.{n}"), says("Done.", sessionId=str(session)))]
        write_lines(tmp_path / "in" / f"{session}.jsonl", lines)
    sheet = import_logs(tmp_path / "in", out).account.sheet
    fill_in(sheet, *["yes"] * 30, *["no"] * 10)
    claim = import_logs([], out, labels=sheet).compare().judges.set_index("judge").loc["claim"]
    assert (claim["accuracy"], claim["tasks"]) == (0.75, 4)
    assert claim["accuracy_low"] < 0.35 and claim["accuracy_high"] > 0.95


RELEASED = Path(__file__).with_name("import-0.1.0")
"""Logs, and the import that release 0.1.0 made of them, with all but its last checkpoint labelled."""


@pytest.fixture
def released(out):
    out.mkdir()
    (out / "ledger.sqlite").write_bytes(gzip.decompress((RELEASED / "ledger.sqlite.gz").read_bytes()))
    return Run(out).verdicts.query("judge == 'claim'").set_index("item")


def test_importing_again_into_a_released_import_keeps_labels_and_doubles_nothing(released, out, tmp_path):
    shutil.copytree(RELEASED / "logs", tmp_path / "in")
    (tmp_path / "in" / "claude.jsonl").rename(tmp_path / "in" / "renamed.jsonl")
    again = import_logs(tmp_path / "in", out)
    now = again.verdicts.query("judge == 'claim'").set_index("item")
    assert (again.account.added, again.account.updated) == (0, len(released) - 1)
    assert now["truth"].to_dict() == released["truth"].to_dict()
    assert (released["verdict"] == "accept").all() and (now["verdict"] == "reject").sum() == 1
    assert any(note.startswith("1 checkpoint still as release 0.1.0") for note in again.account.notes)  # The helper's.
    third = import_logs(tmp_path / "in", out).account
    assert (third.added, third.updated) == (0, 0)


def test_labelling_a_released_import_changes_nothing_else(released, out, tmp_path):
    (tmp_path / "more.csv").write_text(f"item,truth\n{released.index[-1]},no\n")
    assert truths(import_logs([], out, labels=tmp_path / "more.csv")) == [*released["truth"][:-1], "not_done"]
