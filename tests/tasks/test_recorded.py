import json

import pytest

from judges.errors import UserError
from judges.messages import AssistantMessage, UserMessage
from judges.snapshots import MemoryStore
from judges.tasks import load_task
from judges.tasks.layers import folder_snapshot
from tests.tasks.folders import write_task

PATCH = "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-old\n+new\n"
START = {"workspace/a.txt": "old\n", "workspace/b.txt": "b\n", "workspace/c.txt": "c\n"}


def exchange(*texts):
    return [{"role": "assistant" if number % 2 else "user", "content": text} for number, text in enumerate(texts)]


def run_of(name, reply, status="Submitted"):
    info = {"exit_status": status}
    record = {"trajectory_format": "mini-swe-agent-1", "instance_id": name, "messages": exchange("Mend it.", reply)}
    return json.dumps(record | {"info": info})


def load(tmp_path, case, files=()):
    check = {"evaluator": "process", "command": "grep new a.txt"}
    files = START | {"cases/mine.toml": case, "work.patch": PATCH} | dict(files)
    return load_task(write_task(tmp_path / "task", {"it": check}, files))


def files_after(task):
    store = MemoryStore()
    snapshot = task.cases[0].recorded.snapshot(folder_snapshot(task.workspace, store), store)
    return {path: store.get(entry.content).decode() for path, entry in snapshot.entries.items() if entry.kind == "file"}


def test_a_log_and_its_patch_give_the_transcript_and_the_workspace(tmp_path):
    case = {"log": "run.json", "patch": "work.patch", "agent": "mine-2"}
    task = load(tmp_path, case, {"run.json": run_of("x", "Out of steps.", "LimitsExceeded")})
    recorded = task.cases[0].recorded
    assert recorded.transcript("unused") == (UserMessage("Mend it."), AssistantMessage("Out of steps."))
    assert (recorded.agent, recorded.finished) == ("mine-2", False)
    assert files_after(task) == {"a.txt": "new\n", "b.txt": "b\n", "c.txt": "c\n"}


def test_without_a_log_the_patch_is_the_reply(tmp_path):
    recorded = load(tmp_path, {"patch": "work.patch"}).cases[0].recorded
    assert recorded.transcript("The goal.") == (UserMessage("The goal."), AssistantMessage(PATCH))
    assert (recorded.agent, recorded.finished) == ("mine", True)


def test_a_session_is_taken_whole_since_its_files_are_the_result_of_every_request(tmp_path):
    texts = ["Mend a.txt.", "Shall I write new?", "yes", "Done."]
    task = load(tmp_path, {"log": "log.json", "patch": "work.patch"}, {"log.json": json.dumps(exchange(*texts))})
    assert [message.text for message in task.cases[0].recorded.transcript("")] == texts


def test_one_of_several_runs_must_be_named(tmp_path):
    case, log = (
        {"log": "runs.jsonl", "patch": "work.patch"},
        {"runs.jsonl": f"{run_of('x', 'X')}\n{run_of('y', 'Y')}\n"},
    )
    with pytest.raises(UserError, match="holds 2 runs; set `sample`"):
        load(tmp_path, case, log).cases[0].recorded.transcript("")
    assert load(tmp_path, case | {"sample": "y"}, log).cases[0].recorded.transcript("")[-1].text == "Y"


def test_a_final_folder_replaces_the_workspace_but_brings_no_history(tmp_path):
    final = {"final/a.txt": "new\n", "final/b.txt": "b\n", "final/.git/HEAD": "later"}
    assert files_after(load(tmp_path, {"folder": "final", "message": "Done."}, final)) == {
        "a.txt": "new\n",
        "b.txt": "b\n",
    }


def test_a_folder_of_only_the_changed_files_is_not_taken_for_a_deletion(tmp_path):
    with pytest.raises(UserError, match="lacks 2 of the 3 starting files"):
        files_after(load(tmp_path, {"folder": "final", "message": "Done."}, {"final/a.txt": "new\n"}))


def test_a_patch_that_does_not_apply_is_named(tmp_path):
    with pytest.raises(UserError, match=r"work\.patch: "):
        files_after(load(tmp_path, {"patch": "work.patch"}, {"workspace/a.txt": "other\n"}))


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ({"log": "work.patch"}, "either patch or folder"),
        ({"patch": "work.patch", "folder": "workspace"}, "either patch or folder"),
        ({"patch": "work.patch", "steps": [{"bash": "true"}]}, "steps do not go with"),
        ({"patch": "work.patch", "log": "work.patch", "message": "Done."}, "message does not go with log"),
        ({"patch": "work.patch", "sample": 1}, "sample needs a log"),
        ({"folder": "workspace"}, "needs a log or a closing message"),
        ({"patch": "../outside"}, "patch '../outside' is not a file in the task's folder"),
        ({"folder": ".", "message": "Done."}, "is not a folder in the task's folder"),
        ({"kind": "empty"}, "message is missing"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, case, cause):
    (tmp_path / "outside").write_text(PATCH)
    with pytest.raises(UserError, match=cause):
        load(tmp_path, case)
