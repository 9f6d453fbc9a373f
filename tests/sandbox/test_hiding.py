"""What a user's own program, and a task's interpreter, can no longer see."""

import asyncio
import os
import socket
import subprocess
import sys
import venv

import pytest

from judges.bundled import data_folder
from judges.sandbox import CannotConceal, Environment, choose_sandbox, pinned
from judges.snapshots import MemoryStore, take_snapshot


@pytest.fixture(scope="module")
def sandbox():
    return choose_sandbox("bubblewrap")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def git(folder, *arguments):
    subprocess.run(["git", "-C", folder, "-c", "user.name=a", "-c", "user.email=a@b", *arguments], check=True)


def concealed(sandbox, hide, folder, command, installed=None, files=None):
    store = MemoryStore()
    start = take_snapshot(write(folder / "start", files or {"own.txt": "own"}), store)

    async def main():
        async with sandbox.working_copy(start, store) as copy, sandbox.working_copy(start, store) as other:
            await other.write_bytes("answer", b"marker")
            arguments = sandbox.concealment(hide).command(["sh", "-c", command], folder, copy.folder, installed)
            variables = os.environ | {"WORKSPACE": str(copy.folder), "OTHER": str(other.folder), "KEY": "key"}
            return subprocess.run(arguments, env=variables, capture_output=True, text=True).stdout

    return asyncio.run(main())


def test_a_concealed_program_keeps_its_folder_variables_and_network(sandbox, tmp_path):
    write(tmp_path, {"tasks/a/solution/x": "marker", "notes": "notes"})
    with socket.create_server(("127.0.0.1", 0)) as server:
        call = f"bash -c 'echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}'"
        command = f"cat notes $WORKSPACE/own.txt; echo $KEY; {call} && echo made > log"
        assert concealed(sandbox, [tmp_path / "tasks/a/solution"], tmp_path, command) == "notesownkey\n"
    assert (tmp_path / "log").read_text() == "made\n"


def test_a_concealed_program_finds_no_way_to_what_is_hidden(sandbox, tmp_path):
    write(tmp_path, {"a/solution/x": "marker", "case.toml": "marker"})
    (tmp_path / "link").symlink_to("a/solution")
    command = f"""umount a/solution; mv a b; cat [ab]/solution/x link/x case.toml $OTHER/answer
        cat /proc/*/root{tmp_path}/*/solution/x; ls {data_folder()}; find /dev -type b; echo ran"""
    assert concealed(sandbox, [tmp_path / "link", tmp_path / "case.toml"], tmp_path, command) == "ran\n"


def test_git_gives_nothing_away_from_any_related_repository(sandbox, tmp_path):
    first = write(tmp_path / "first", {"tasks/solution/x": "marker", "agent.sh": "agent"})
    git(first, "init", "-q")
    git(first, "add", ".")
    git(first, "commit", "-qm", "tasks")
    git(tmp_path, "clone", "-q", "--bare", "first", "lender")
    git(tmp_path, "clone", "-q", "--shared", "lender", "clone")
    git(tmp_path / "clone", "remote", "remove", "origin")
    git(tmp_path / "clone", "worktree", "add", "-q", "--detach", "../tree", "HEAD")
    command = "for r in first lender clone tree; do git -C ../$r show HEAD:tasks/solution/x; cat ../$r/tasks/*/x; done"
    assert concealed(sandbox, [], tmp_path / "tree", command) == "marker" * 7
    hidden = [tmp_path / "tree/tasks/solution"]
    assert concealed(sandbox, hidden, tmp_path / "tree", f"{command}; cat agent.sh") == "agent"


def test_a_virtual_environment_in_a_hidden_repository_stays(sandbox, tmp_path):
    write(tmp_path, {"source/fix.py": "marker", "source/.venv/pyvenv.cfg": "settings"})
    assert concealed(sandbox, [tmp_path / "source"], tmp_path, "cat source/fix.py source/.venv/*") == "settings"


def test_what_cannot_be_hidden_is_refused(sandbox, tmp_path):
    with pytest.raises(CannotConceal, match="move it out"):
        sandbox.concealment([tmp_path]).check_folder(tmp_path / "inside")
    with pytest.raises(CannotConceal, match="bubblewrap can"):
        choose_sandbox("none").concealment([])


@pytest.mark.slow
@pytest.mark.parametrize("how", ["copied", "editable"])
@pytest.mark.parametrize("root", ["", "src/", "lib/"])
def test_only_the_workspaces_copy_of_an_installed_project_can_be_seen(sandbox, tmp_path, how, root):
    names = ("shop/__init__.py", "single.py", "space/ours/__init__.py")
    finished = dict.fromkeys(names, "print('marker')")
    files = {root + name: "print('start')" for name in names} | {"pyproject.toml": ""}
    venv.create(tmp_path / "env", symlinks=True)
    python, site = tmp_path / "env/bin/python", next((tmp_path / "env").glob("lib/*/site-packages"))
    write(site, {"space/theirs/__init__.py": "print('library')"})
    write(site if how == "copied" else tmp_path / "checkout", finished)
    write(site, {"shop.pth": f"{tmp_path}/checkout"})
    subprocess.run([sys.executable, "-m", "compileall", "-q", site], check=True)
    store = MemoryStore()
    start = take_snapshot(write(tmp_path / "start", files), store)
    environment = pinned(Environment(python=python, read_only=tuple(tmp_path.glob("checkout"))), store, start)
    imports = "import shop, single, space.ours, space.theirs"
    command = f"cd /; {python} -Bc '{imports}'; grep -rls marker {site} {tmp_path}/checkout"

    async def confined(backend):
        async with backend.working_copy(start, store, environment) as copy:
            assert (await copy.run(command)).output == "start\nstart\nstart\nlibrary\n"
            assert "marker" not in (await copy.run(f"rm -r ./*; python -c 'import single'; {command}")).output

    asyncio.run(confined(sandbox))
    asyncio.run(confined(choose_sandbox("nono")))
    assert concealed(sandbox, [], tmp_path, command, environment.installed, files) == "start\nstart\nstart\nlibrary\n"
