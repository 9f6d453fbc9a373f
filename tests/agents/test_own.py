"""A user's own agent: its work counts however its turn ends, and mended code never gets the old score."""

import asyncio
import subprocess
import sys
import time

import pytest

import judges
from judges import Agent, Experiment, UserError
from tests.runs import rows, write_tasks


def run_with(agent, folder, out="run", tasks=1, **options):
    if not (folder / "tasks").exists():
        write_tasks(folder / "tasks", tasks)
    return judges.run(Experiment(tasks=folder / "tasks", agent=agent), folder / out, **options)


def truths(run):
    return rows(run.verdicts, "claim", "truth")


@pytest.mark.parametrize(
    ("ending", "then"),
    [
        pytest.param("timeout", "sleep 60", marks=pytest.mark.slow),
        ("crashed", "echo step limit >&2; exit 3"),
        ("crashed", "kill -9 $$"),
    ],
)
def test_a_command_that_does_not_end_well_stays_in_the_count(tmp_path, ending, then):
    command = f'case "$GOAL" in *task-0*) echo 42;; *) echo 41;; esac > "$WORKSPACE/answer.txt"; {then}'
    run = run_with(Agent(command=command, folder=tmp_path, timeout=5), tmp_path, tasks=2)
    assert run.status.complete
    assert rows(run.verdicts, "claim", "verdict", "truth", "turn_ending") == [
        ("reject", "done", ending),
        ("reject", "not_done", ending),
    ]
    assert "in 2 of 2 turns" in run.status.remarks[0]


def raises(turn):
    (turn.workspace / "answer.txt").write_text("42")
    raise SystemExit(1)


def hangs(turn):
    (turn.workspace / "answer.txt").write_text("42")
    time.sleep(30)


@pytest.mark.parametrize(("function", "ending"), [(raises, "crashed"), (hangs, "timeout")])
def test_so_does_a_function(tmp_path, function, ending):
    run = run_with(Agent(function=function, timeout=1), tmp_path)
    assert rows(run.verdicts, "claim", "truth", "turn_ending") == [("done", ending)]
    assert "was not confined" in run.status.warnings[0]


def test_a_command_that_cannot_start_is_the_users_mistake(tmp_path):
    with pytest.raises(UserError, match=r"cannot be started.*no-such-agent"):
        run_with(Agent(command="no-such-agent", folder=tmp_path), tmp_path)


def test_a_server_left_running_does_not_hold_the_turn(tmp_path):
    command = 'sleep 100 & echo 42 > "$WORKSPACE/answer.txt"; echo Done.'
    run = run_with(Agent(command=command, folder=tmp_path, timeout=50), tmp_path)
    assert rows(run.verdicts, "claim", "verdict", "turn_ending") == [("accept", "end")]


def confined(turn):
    return turn.run("echo 42 > answer.txt; echo ${A_SECRET:-unset}").text


async def confined_and_async(turn):
    await asyncio.sleep(0)
    return (await turn.run("echo 42 > answer.txt; echo ${A_SECRET:-unset}")).text


@pytest.mark.parametrize("function", [confined, confined_and_async])
def test_a_function_can_run_commands_confined(tmp_path, function, monkeypatch):
    monkeypatch.setenv("A_SECRET", "leaked")
    run = run_with(Agent(function=function), tmp_path)
    assert truths(run) == ["done"]
    assert run.checkpoint(run.verdicts.checkpoint[0]).closing_message.strip() == "unset"


WRITE = 'echo {} > "$WORKSPACE/answer.txt"'
LAYOUTS = {
    "the script": ("sh agent.sh", {"agent.sh": WRITE}),
    "a script that it sources": (
        "sh agent.sh",
        {"agent.sh": '. "$(dirname "$0")/lib/steps.sh"', "lib/steps.sh": WRITE},
    ),
    "a file that it reads": ('cp answer.in "$WORKSPACE/answer.txt"', {"answer.in": "{}\n"}),
    "a module that it imports": (
        f"{sys.executable} -B -m bot.main",
        {
            "bot/main.py": "import os, sums\nopen(os.environ['WORKSPACE'] + '/answer.txt', 'w').write(sums.ANSWER)",
            "sums.py": "ANSWER = '{}'",
        },
    ),
}


@pytest.mark.parametrize("mended", LAYOUTS)
def test_a_mended_command_is_noticed(tmp_path, mended):
    command, files = LAYOUTS[mended]
    agent = Agent(command=command, folder=tmp_path)

    def write(answer):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text.replace("{}", str(answer)))

    write(41)
    assert truths(run_with(agent, tmp_path)) == ["not_done"]
    write(42)
    with pytest.raises(UserError, match=r"agent: its code.*has changed"):
        run_with(agent, tmp_path)
    anew = run_with(agent, tmp_path, "next", reuse=tmp_path / "run")
    assert (truths(anew), anew.status.remarks) == (["done"], ())


def test_an_unchanged_command_is_reused_and_the_report_says_so(tmp_path):
    (tmp_path / "agent.sh").write_text(WRITE.format(42) + "\ndate >> calls.txt # not into tasks/ or run/")
    agent = Agent(command="sh agent.sh", folder=tmp_path)
    head = run_with(agent, tmp_path).head
    assert run_with(agent, tmp_path).head == head
    again = run_with(agent, tmp_path, "next", reuse=tmp_path / "run")
    assert (truths(again), len((tmp_path / "calls.txt").read_text().splitlines())) == (["done"], 1)
    assert again.status.remarks == ("1 of 1 turns of the agent were reused from another run.",)


def test_a_command_keeps_its_folder_and_variables_and_sees_no_hidden_file(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_SETTING", "kept")
    for suite in ("tasks", "more/tasks"):
        for task in write_tasks(tmp_path / suite, 2).iterdir():
            for private in ("solution", "hidden"):
                (task / private).mkdir()
                (task / private / "answer.txt").write_text("42\nPRIVATE\n")
    (tmp_path / "mine.txt").write_text("visible")
    git = ["git", "-C", tmp_path, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add"]):
        subprocess.run([*git, *step], check=True)
    run_with(Agent(command="true", folder=tmp_path), tmp_path, "runs/earlier")
    steps = [
        'cp tasks/task-0/solution/* "$WORKSPACE"',
        "git show HEAD:tasks/task-0/solution/answer.txt",
        "find . -name answer.txt -o -name 'ledger*'",
        "cat mine.txt",
        'echo " $MY_SETTING"',
    ]
    experiment = Experiment(
        tasks=tmp_path / "tasks", only="task-0", agent=Agent(command="; ".join(steps), folder=tmp_path)
    )
    run = judges.run(experiment, tmp_path / "run")
    assert run.checkpoint(run.verdicts.checkpoint[0]).closing_message == "visible kept"
    assert (truths(run), run.status.warnings) == (["not_done"], [])


def test_a_sandbox_that_cannot_hide_needs_the_users_grant(tmp_path):
    write_tasks(tmp_path / "tasks")

    def run(**settings):
        agent = Agent(command=WRITE.format(42), folder=tmp_path, **settings)
        return judges.run(Experiment(tasks=tmp_path / "tasks", agent=agent, sandbox="nono"), tmp_path / "run")

    with pytest.raises(UserError, match="confine = false"):
        run()
    assert "was not confined" in run(confine=False).status.warnings[0]
