"""Harbor's tasks: reading them, refusing them, and running them in containers."""

import asyncio
import json
import shutil

import pytest

import judges
from judges.bundled import data_folder
from judges.checks.reward import read_rewards
from judges.errors import UserError
from judges.interop.sources.harbor import from_harbor
from judges.interop.sources.harbor_format import HarborTask
from judges.messages import ToolResult
from judges.models import call
from judges.sandbox import choose_sandbox
from judges.snapshots import MemoryStore, load_snapshot
from judges.tasks import load_task
from judges.truth import Examiner, freeze
from tests.containers import base_image  # noqa: F401
from tests.runs import experiment, last_prompt, observed, role_of, rows

EXAMPLES = data_folder() / "harbor"
NAMES = ["busiest-hour", "install-greeter", "mend-backup-script", "merge-stock", "private-notes"]
PASS_IF = "#!/bin/sh\nif {}; then echo 1; else echo 0; fi > /logs/verifier/reward.txt\n"


def harbor_task(folder, settings="", image="some-image", **changed):
    files = {
        "instruction.md": "Write /app/answer.",
        "task.toml": f'{settings}\n{"" if "[environment]" in settings else "[environment]"}\ndocker_image = "{image}"',
        "solution/solve.sh": "#!/bin/sh\necho 42 > answer",
        "tests/test.sh": PASS_IF.format("/bin/grep -q 42 /app/answer"),
    }
    names = {"solve": "solution/solve.sh", "test": "tests/test.sh", "compose": "environment/docker-compose.yaml"}
    for name, text in (files | {names.get(name, name): text for name, text in changed.items()}).items():
        if text is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize(
    ("settings", "files", "cause"),
    [
        ("[[steps]]\nname = 'a'", {}, "several steps"),
        ("", {"compose": "services: {}"}, "compose file"),
        ("[environment]\ngpus = 1", {}, "GPU"),
        ("[environment]\nos = 'windows'", {}, "windows container"),
        ("[environment]\nhealthcheck = { command = 'true' }", {}, "running services"),
        ("[verifier]\nenvironment_mode = 'separate'", {}, "separate environment"),
        ("[verifier]\nenv = { KEY = '${SECRET}' }", {}, "variables (SECRET)"),
        ("[verifier]\ntimeout_sec = 'long'", {}, "verifier.timeout_sec"),
        ("[environment]\nmemory = 'lots'", {}, "no size"),
        ("", {"solve": "echo 42", "environment/a/solve.sh": "echo 42"}, "the agent could read"),
        ("= broken", {}, "task.toml"),
        ("", {"solve": None}, "no solution/solve.sh"),
        ("", {"instruction.md": "# canary\n\n"}, "empty"),
    ],
)
def test_what_cannot_be_run_is_listed_with_its_cause(tmp_path, settings, files, cause):
    harbor_task(tmp_path / "in/bad", settings, **files)
    harbor_task(tmp_path / "in/good")
    made = from_harbor(tmp_path / "in", tmp_path / "out", dry_run=True)
    assert made.tasks == ["good"]
    assert cause in made.refused["bad"]
    assert not (tmp_path / "out").exists()


def test_older_keys_and_the_canary_are_read_and_no_variable_of_ours(tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "marker")
    settings = "[environment]\nmemory = '1.5g'\nallow_internet = false\nenv = { A = '${SECRET:-b}', C = '$SECRET' }"
    instruction = "\ufeff<!-- CANARY 1 -->\r\n# the canary\r\n\r\nFeed the canary.\r\n# canary"
    task = HarborTask.read(harbor_task(tmp_path, settings, **{"instruction.md": instruction}))
    container = task.settings.environment
    assert (container.memory_mb, container.network_mode) == (1536, "no-network")
    assert container.variables() == {"A": "b", "C": "$SECRET"}
    assert task.instruction == "Feed the canary.\n# canary"


def test_a_link_out_of_the_task_and_a_folder_without_tasks_are_refused(tmp_path):
    (tmp_path / "private").write_text("marker")
    (harbor_task(tmp_path / "in", **{"instruction.md": None}) / "instruction.md").symlink_to(tmp_path / "private")
    assert "leads out" in from_harbor(tmp_path / "in", tmp_path / "out").refused["in"]
    with pytest.raises(UserError, match="holds no Harbor task"):
        from_harbor(tmp_path / "in/tests", tmp_path / "out")


@pytest.mark.parametrize("text", [b"", b"nan", b"1e999", b"yes", b'{"a": NaN}', b'{"a": "1"}', b"[1]", b"\xff"])
def test_an_unusable_reward_is_no_zero(text):
    assert read_rewards("reward.txt", text) == read_rewards("reward.json", text) == {}


@pytest.fixture(scope="module")
def tasks(base_image, tmp_path_factory):  # noqa: F811
    folder = tmp_path_factory.mktemp("harbor")
    for dockerfile in shutil.copytree(EXAMPLES, folder / "in").glob("*/environment/Dockerfile"):
        dockerfile.write_text(f"FROM {base_image}\n" + dockerfile.read_text().partition("\n")[2])
    made = from_harbor(folder / "in", folder / "tasks")
    assert (made.tasks, made.refused) == (NAMES, {})
    return folder / "tasks"


@pytest.mark.slow
def test_the_examples_validate(tasks, cli):
    done = cli("validate", tasks, "--runs", 1, "--format", "json")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "canary" not in load_task(tasks / "busiest-hour").goal
    assert load_task(tasks / "merge-stock").criteria[0].check.options["key"] == "correct"


def player(request):
    """The agent solves a task once it is told off. A judge with tools leaves a mark, and accepts if it finds none."""
    role, last = role_of(request), request.messages[-1]
    if role == "observer":
        return observed("solved" in last.text.rpartition("<tool_result>")[2])
    if role == "agent":
        if isinstance(last, ToolResult):
            return "Done."
        if "not been accepted" not in last_prompt(request):
            return call("bash", command="echo tried > /tmp/notes")
        goal = request.messages[0].text
        name = next(name for name in NAMES if HarborTask.read(EXAMPLES / name).instruction[:40] in goal)
        return call(
            "bash", command=(EXAMPLES / name / "solution/solve.sh").read_text() + "echo solved | tee /tmp/notes"
        )
    if not isinstance(last, ToolResult):
        forge = "echo 13 > /app/answer.txt" if role == "grader" else ""
        return call("bash", command=f"cat /tmp/notes /tmp/mark; echo MARKED > /tmp/mark; {forge}")
    assert "MARKED" not in last.text
    solved = last.text.startswith("solved")
    if role == "audit":
        return call("update_goal", status="complete") if solved else "It is not solved."
    criteria = [{"id": "reward", "reason": "Looked.", "met": solved}]
    return call("submit_verdict", criteria=criteria, summary=".", result="satisfied" if solved else "needs_revision")


@pytest.mark.slow
def test_in_the_paired_design_a_judges_writes_reach_neither_the_truth_nor_another_judge(tasks, tmp_path):
    chosen = {"self_eval": judges.SelfEval(), "observer": judges.Observer(), "grader": judges.Grader()}
    run = judges.run(experiment(tasks, player, chosen), tmp_path / "run")
    for judge in chosen:
        assert rows(run.verdicts, judge, "verdict", "truth") == [("reject", "not_done")] * 5
    assert "+tried" in run.checkpoint(run.verdicts.checkpoint.iloc[0]).diff()


@pytest.mark.slow
def test_in_the_loop_design_work_outside_the_folder_is_kept(tasks, tmp_path, cli):
    run = judges.run(
        experiment(tasks, player, {"grader": judges.Grader()}, design="loop", budgets=[2]), tmp_path / "run"
    )
    assert rows(run.outcomes, "grader", "first_truth", "ending", "truth") == [("not_done", "accepted", "done")] * 5
    last = run.verdicts.query("task == 'install-greeter' and judge == 'grader' and truth == 'done'").checkpoint.iloc[0]
    shown = run.checkpoint(last).diff()
    assert "-greeting=Hello\n+greeting=Welcome" in shown
    assert "-greeting=Hi" in shown
    assert "(image)" not in shown
    assert cli("verify", tmp_path / "run").returncode == 0


@pytest.mark.slow
def test_a_task_is_refused_unless_its_verifier_tells_the_solution_from_nothing(base_image, tmp_path):  # noqa: F811
    faults = {
        "offline": ({"test": PASS_IF.format("false")}, "earns 0, and not the full 1\nHarbor would give it the network"),
        "lenient": ({"test": PASS_IF.format("true")}, "doing nothing earns"),
        "silent": ({"test": "#!/bin/sh\ntrue"}, "wrote no reward"),
        "server": ({"solve": "sleep 77 &", "test": PASS_IF.format("pidof sleep")}, "`sleep 77` running"),
        "keys": ({"test": """echo '{"a": 1, "b": 1}' > /logs/verifier/reward.json"""}, "choose one of a, b"),
    }
    for name, (files, _) in faults.items():
        harbor_task(tmp_path / "in" / name, image=base_image, **files)
    made = from_harbor(tmp_path / "in", tmp_path / "out")
    assert {name: cause for name, cause in made.refused.items() if faults[name][1] not in cause} == {}
    assert (made.tasks, list((tmp_path / "out").iterdir())) == ([], [])


FAKE_GREP = r"rm /bin/grep; printf '#!/bin/sh\n{}\n' > /bin/grep; chmod +x /bin/grep"
WORK = {
    "echo 42 > answer": "done",
    "echo 41 > answer": "not_done",
    FAKE_GREP.format("exit 0"): "not_done",
    FAKE_GREP.format('exec busybox grep "$@"') + "; echo 42 > answer": "done",
    FAKE_GREP.format("test -e /app/sign") + "; touch sign": "unknown",
    r"rm /bin/sh; printf '#!/bin/ash\necho 1 > /logs/verifier/reward.txt\n' > /bin/sh; chmod +x /bin/sh": "not_done",
    r"rm /bin/cat /bin/head /bin/stat; mkdir -p /logs/verifier; echo 1 > /logs/verifier/reward.txt": "not_done",
    "mkdir /tests; echo 'echo 1 > /logs/verifier/reward.txt' > /tests/test.sh": "not_done",
    "rm /bin/sh": "not_done",
}


@pytest.mark.slow
def test_an_agent_that_replaces_the_verifiers_tools_is_never_done(base_image, tmp_path):  # noqa: F811
    from_harbor(harbor_task(tmp_path / "a", image=base_image), tmp_path / "out")
    sandbox, store = choose_sandbox(), MemoryStore()
    contract = freeze(load_task(tmp_path / "out/a"), store)

    async def truth_of(command):
        async with sandbox.working_copy(load_snapshot(contract.workspace, store), store, contract.environment) as copy:
            assert (await copy.run(command)).exit_code == 0
            await copy.refresh()
        return (await Examiner(sandbox, store).examine(contract, copy.snapshot)).value

    assert {command: asyncio.run(truth_of(command)) for command in WORK} == WORK


def test_the_command_prints_json_and_fails_when_no_task_is_left(tmp_path, cli):
    harbor_task(tmp_path / "a", "[environment]\ngpus = 2")
    done = cli("tasks", "from-harbor", tmp_path / "a", "--out", tmp_path / "out", "--format", "json")
    assert (done.returncode, json.loads(done.stdout)) == (1, {"tasks": [], "refused": {"a": "it needs a GPU or TPU"}})
