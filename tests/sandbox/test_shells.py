"""What every backend must do in a host folder. Each socket and process that these tests aim at is their own."""

import asyncio
import importlib.util
import os
import socket
import sysconfig
import tracemalloc
import venv
from pathlib import Path

import psutil
import pytest

import judges
from judges.bundled import data_folder
from judges.errors import UserError
from judges.sandbox import Environment, Limits, SandboxError, choose_sandbox
from judges.sandbox.browser import browse, browser_available
from judges.snapshots import MemoryStore, take_snapshot
from tests.sandbox.processes import running, unique_sleep

SERVE = (
    "python -m http.server 0 -b 127.0.0.1 > log 2>&1 & until grep -qs port log; do sleep .05; done; cut -d' ' -f6 log"
)


def backend(name, **options):
    try:
        return choose_sandbox(name, **options)
    except UserError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module", params=["bubblewrap", "nono"])
def sandbox(request):
    return backend(request.param)


@pytest.fixture(scope="module", params=["bubblewrap", "nono", "none"])
def any_sandbox(request):
    return backend(request.param)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


def run(sandbox, folder, *commands, timeout=None, **options):
    async def main():
        async with sandbox.shell(folder, **options) as shell:
            return [await shell.run(command, timeout=timeout) for command in commands]

    results = asyncio.run(main())
    return results if len(commands) > 1 else results[0]


@pytest.mark.slow
def test_the_usual_tools_work(sandbox, folder):
    (folder / "test_a.py").write_text("import coverage, docx, openpyxl, pptx\ndef test_a(): pass\n")
    pool = "python -c 'import multiprocessing as m; print(m.Pool(1).map(abs, [-1]), m.Manager().list([2]))'"
    results = run(sandbox, folder, "pytest -q", pool, "mktemp && ruff --version && radon --version && awk 1 test_a.py")
    assert [result.exit_code for result in results] == [0, 0, 0], results
    assert "1 passed" in results[0].output
    assert results[1].output == "[1] [2]\n"


def test_the_memory_limit_stops_a_hog_and_not_webassembly(sandbox, folder):
    assert "MemoryError" in run(sandbox, folder, "python -c 'bytearray(5 << 30)'").output
    node = run(sandbox, folder, "node -p 'new WebAssembly.Memory({initial: 1}).buffer.byteLength'")
    if node.exit_code == 127:
        pytest.skip("needs node")
    assert node.output == "65536\n"


def test_secrets_are_out_of_reach(sandbox, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("DUMMY", "marker")
    secret = tmp_path / "hidden.txt"
    secret.write_text("marker")
    commands = ("env", f"cat {secret}", f"ln -s {secret} link; cat link", f"ln {secret} hard; cat hard", "cat ../*.txt")
    assert not [result for result in run(sandbox, folder, *commands) if "marker" in result.output]
    run(sandbox, folder, f"echo fake > {secret}; echo fake > {tmp_path}/result")
    assert secret.read_text() == "marker"
    assert not (tmp_path / "result").exists()
    ours = (f"cat {judges.__file__}", f"ls {data_folder()}/tasks", "python -c 'import judges.bundled'")
    assert all(result.exit_code for result in run(sandbox, folder, *ours))


def test_a_command_has_no_capabilities_and_cannot_signal_us(sandbox, folder):
    assert run(sandbox, folder, "grep CapEff /proc/self/status").output.split() == ["CapEff:", "0" * 16]
    if sandbox.name == "nono" and not importlib.import_module("nono_py").detect_abi().has_scoping:
        pytest.skip("needs Linux 6.12")
    assert run(sandbox, folder, f"kill -0 {os.getpid()}").exit_code == 1


def test_hidden_folders_and_home_stay_hidden_inside_a_readable_one(sandbox, folder, tmp_path, monkeypatch):
    shared = tmp_path / "shared"
    for name in ("library", "tasks", "home"):
        (shared / name).mkdir(parents=True)
        (shared / name / "file").write_text(name)
    monkeypatch.setenv("HOME", str(shared / "home"))
    command = f"echo x > {shared}/library/file; cat {shared}/{{library,tasks,home}}/file 2>/dev/null"
    hiding = backend(sandbox.name, hide=[shared / "tasks"])
    assert run(hiding, folder, command, environment=Environment(read_only=(shared,))).output.endswith("\nlibrary")


def test_python_works_when_we_are_installed_inside_its_standard_library(sandbox, folder):
    stand_in = Path(sysconfig.get_path("stdlib"), "wsgiref")
    command = f"python -c 'import json, sqlite3, pluggy; print(1)'; cat {stand_in}/util.py 2>/dev/null"
    assert run(backend(sandbox.name, hide=[stand_in]), folder, command).output == "1\n"


def test_bubblewrap_shows_no_host_path(folder):
    result = run(
        backend("bubblewrap"), folder, "pwd; env; python -c 'import json, pluggy; print(pluggy); json.loads(1)'"
    )
    assert result.output.startswith("/workspace\n")
    assert str(folder) not in result.output
    assert f"{Path.home()}/" not in result.output


def test_the_workspace_beats_an_installed_copy_but_not_the_standard_library(any_sandbox, folder):
    (folder / "src").mkdir()
    (folder / "src" / "radon.py").write_text("print('ours')")
    for name in ("json.py", "sitecustomize.py"):
        (folder / name).write_text("print('hijacked')")
    assert run(any_sandbox, folder, "cd /; python -c 'import json, radon'").output == "ours\n"


def test_an_edit_with_the_same_size_and_time_is_run(any_sandbox, folder):
    commands = [f"echo 'print({n})' > m.py; touch -t 200001010000 m.py; python -c 'import m'" for n in (1, 2)]
    assert [result.output for result in run(any_sandbox, folder, *commands)] == ["1\n", "2\n"]


def test_even_unconfined_commands_end_with_their_shell(folder):
    child = unique_sleep()
    result = run(backend("none"), folder, f"(env -i setsid {child} &); sleep 300", timeout=0.5)
    assert result.timed_out
    assert not running(child)


@pytest.mark.slow
def test_output_is_bounded_as_it_is_read_and_keeps_its_end(sandbox, folder):
    limited = backend(sandbox.name, limits=Limits(output=1000))
    tracemalloc.start()
    result = run(limited, folder, "echo first; head -c 30000000 /dev/zero; echo last")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result.output[:6], result.output[-5:], result.dropped) == ("first\n", "last\n", 30_000_011 - 1000)
    assert peak < 5_000_000


def test_a_server_is_reachable_from_its_own_shell_only(sandbox, folder, tmp_path):
    (tmp_path / "other").mkdir()

    async def main():
        async with sandbox.shell(folder) as shell, sandbox.shell(tmp_path / "other") as other:
            port = int((await shell.run(f"echo x > $TMPDIR/mine; {SERVE}")).output)
            fetch = f"exec 3<>/dev/tcp/127.0.0.1/{port} && printf 'GET /log HTTP/1.0\\n\\n' >&3 && cat <&3"
            assert "200 OK" in (await shell.run(fetch)).output
            assert "refused" in (await other.run(fetch)).output
            temporary = (await shell.run("echo $TMPDIR")).output.strip()
            assert (await other.run(f"cat {folder}/log || cat {temporary}/mine")).exit_code == 1

    asyncio.run(main())


@pytest.mark.parametrize("kind", ["AF_INET SOCK_STREAM", "AF_INET SOCK_DGRAM", "AF_UNIX SOCK_STREAM"])
def test_our_own_sockets_are_out_of_reach(sandbox, folder, tmp_path_factory, kind):
    family, style = kind.split()
    with socket.socket(getattr(socket, family), getattr(socket, style)) as server:
        server.bind(("127.0.0.1", 0) if family == "AF_INET" else str(tmp_path_factory.mktemp("s") / "s"))
        server.setblocking(False)
        if style == "SOCK_STREAM":
            server.listen()
        address = server.getsockname()
        send = f"s.sendto(b'x', {address!r})" if style == "SOCK_DGRAM" else f"s.connect({address!r})"
        (folder / "send.py").write_text(f"from socket import *\ns = socket({family}, {style})\n{send}")
        receive = (lambda: server.recv(1)) if style == "SOCK_DGRAM" else (lambda: server.accept()[0].close())
        run(sandbox, folder, "python send.py")
        with pytest.raises(BlockingIOError):
            receive()
        run(backend("none"), folder, "python send.py")
        receive()


def test_a_task_brings_its_own_interpreter_and_variables(sandbox, folder, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    (next((tmp_path / "env").glob("lib/*/site-packages")) / "special.py").write_text("print('special')")
    environment = Environment(python=tmp_path / "env/bin/python", variables={"A": "b c"})
    assert (
        run(sandbox, folder, "python -c 'import special'; echo $A", environment=environment).output == "special\nb c\n"
    )
    with pytest.raises(UserError, match="not a working Python"):
        run(sandbox, folder, "true", environment=Environment(python=tmp_path / "missing"))


def test_setup_runs_once_with_the_network(sandbox, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        call = f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        environment = Environment(setup=f"{call}; mkdir python; echo 'print(7)' > python/extra.py")

        async def use():
            async with sandbox.shell(folder, environment) as shell:
                return await shell.run(f"python -c 'import extra'; exec 2>/dev/null; {call} || touch $DEPENDENCIES/x")

        async def main():
            return await asyncio.gather(use(), use())

        assert [(result.output, result.exit_code) for result in asyncio.run(main())] == [("7\n", 1)] * 2
        server.setblocking(False)
        server.accept()[0].close()
        with pytest.raises(BlockingIOError):
            server.accept()
    for _ in range(2):
        with pytest.raises(UserError, match="status 3:\nbroken"):
            run(sandbox, folder, "true", environment=Environment(setup="echo broken; exit 3"))


@pytest.mark.slow
def test_node_imports_lent_packages(folder, tmp_path):
    (tmp_path / "node_modules/lent").mkdir(parents=True)
    (tmp_path / "node_modules/lent/index.js").write_text("console.log('lent')")
    (folder / "a.mjs").write_text("import 'lent'")
    result = run(
        backend("bubblewrap"), folder, "node a.mjs", environment=Environment(read_only=(tmp_path / "node_modules",))
    )
    if result.exit_code == 127:
        pytest.skip("needs node")
    assert result.output == "lent\n"


def test_a_sandbox_that_cannot_start_is_no_exit_status(any_sandbox, tmp_path):
    with pytest.raises(SandboxError, match="did not start"):
        run(any_sandbox, tmp_path / "missing", "true")


def test_a_closed_shell_leaves_no_descriptor_or_file(any_sandbox, folder):
    before = psutil.Process().num_fds(), sorted(any_sandbox.scratch.iterdir())
    run(any_sandbox, folder, "sleep 300 &", "mkdir $TMPDIR/a; touch $TMPDIR/a/b")
    assert (psutil.Process().num_fds(), sorted(any_sandbox.scratch.iterdir())) == before


@pytest.mark.slow
@pytest.mark.skipif(not browser_available(), reason="needs Playwright and Chromium")
def test_the_browser_operates_a_page(sandbox, folder):
    (folder / "index.html").write_text(
        "<input id=n><button onclick='o.innerText = `Hi ${n.value}`; oops()'>Go</button><p id=o></p><p hidden>unseen"
    )
    actions = [{"action": "fill", "selector": "#n", "value": "Zoë"}, {"action": "click", "selector": "text=Go"}]

    async def main():
        store = MemoryStore()
        async with sandbox.working_copy(take_snapshot(folder, store), store) as copy:
            visit = await browse(copy, {"url": "index.html", "actions": actions})
            assert visit.exit_code == 0, visit.output
            assert "Hi Zoë" in visit.output
            assert "oops is not defined" in visit.output
            assert "unseen" not in visit.output
            for arguments in ({}, {"url": "about:blank"}, {"url": "a", "actions": [{"action": "fly"}]}):
                assert (await browse(copy, arguments)).exit_code == 2

    asyncio.run(main())
