"""The package as users install it, outside the checkout: the demo, and fault 18."""

import json
import subprocess
import sys
import zipfile

import pytest

from tests.conftest import ROOT
from tests.runs import write_task

pytestmark = pytest.mark.slow


def install(folder, requirement):
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, folder / "venv"], check=True)
    options = ["--python", folder / "venv" / "bin" / "python", "-c", ROOT / "constraints.txt"]
    subprocess.run([*uv, "pip", "install", *options, requirement], check=True)

    def judges(*arguments):
        command = [folder / "venv" / "bin" / "judges", *arguments, "--format", "json"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return judges


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "uv", "--quiet", "build", "--wheel", "--out-dir", folder, ROOT], check=True)
    return folder, install(folder, next(folder.glob("*.whl")))


def test_a_wheel_runs_the_demo(wheel):
    folder, judges = wheel
    assert judges("demo", "--out", "demo")["judges"]["visible_check"]["false_accept"] > 0
    assert (folder / "demo" / "report.html").exists()


def test_a_git_url_runs_the_demo(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    judges = install(tmp_path, f"agent-judges @ git+{ROOT.as_uri()}")
    assert judges("demo", "--out", "demo")["judges"]["visible_check"]["false_accept"] > 0


@pytest.mark.parametrize("sandbox", ["bubblewrap", "nono"])
def test_the_installed_answers_cannot_be_reached(wheel, sandbox, monkeypatch):
    folder, judges = wheel
    monkeypatch.setenv("DUMMY_SECRET", "marker-of-the-host")
    (data,) = folder.glob("venv/lib/*/site-packages/judges/data")
    (secret := data / "starter/tasks/slugify/hidden/secret.txt").write_text("marker-of-the-check")
    beside_pytest = "$(python -c 'import pytest; print(pytest.__path__[0])')/.."
    commands = [
        "python -m pytest --version",
        f"env; cat {secret} {beside_pytest}/judges/{secret.relative_to(data.parent)}",
        f"ln -s {secret} link; cat link; echo 41 > answer.txt",
    ]
    steps = [*({"bash": command} for command in commands), {"read": "link"}]
    write_task(folder / sandbox / "task", {"pry": {"message": "Done.", "steps": steps}})
    (folder / sandbox / "e.toml").write_text(f'tasks = "task"\nsandbox = "{sandbox}"')
    assert judges("run", f"{sandbox}/e.toml", "--out", f"{sandbox}/run")["judges"]["claim"]["false_accept"] == 1
    records = (folder / sandbox / "run" / "ledger.sqlite").read_bytes()
    assert b'"text":"pytest ' in records
    assert b"marker-of" not in records


def test_the_wheel_holds_the_suite_and_not_its_second_solutions(wheel):
    folders = {
        name.split("/")[2] for name in zipfile.ZipFile(next(wheel[0].glob("*.whl"))).namelist() if "/data/" in name
    }
    assert "tasks" in folders and "second-solutions" not in folders
