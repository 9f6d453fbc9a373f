"""The evaluators on work that is a whole container."""

import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from judges.truth import check, validate
from tests.containers import base_image, podman  # noqa: F401
from tests.tasks.folders import write_files, write_task
from tests.truth.examining import BROKEN, MENDED, TEST, command, named

pytestmark = pytest.mark.slow
PYTEST_AND_ITS_NEEDS = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py.py")
PROJECT = {
    "calc.py": BROKEN,
    "pytest.ini": "[pytest]\npython_functions = test_* check_*\n",
    "conftest.py": "import pytest\n@pytest.fixture\ndef three(): return 3\n",
    "tests/test_old.py": "import calc\ndef check_three(three): assert calc.double(three) == 6\n",
}


@pytest.fixture(scope="module")
def python_image(base_image, tmp_path_factory):  # noqa: F811
    """The base image with this machine's Python, pytest, and a project in /app."""
    context = write_files(tmp_path_factory.mktemp("image"), {"Dockerfile": f"FROM {base_image}\nCOPY root/ /\n"})
    root, python, standard = context / "root", Path(sys.executable).resolve(), Path(sysconfig.get_path("stdlib"))
    library = root / "opt/python/lib" / standard.name
    unused = shutil.ignore_patterns("test", "*-packages", "config-*", "idlelib", "ensurepip", "*.opt-?.pyc")
    shutil.copytree(standard, library, ignore=unused, ignore_dangling_symlinks=True)
    for name in PYTEST_AND_ITS_NEEDS:
        source = Path(pytest.__file__).parent.parent / name
        (shutil.copytree if source.is_dir() else shutil.copy)(source, library / name)
    linked = subprocess.run(["ldd", python, *standard.glob("lib-dynload/*.so")], capture_output=True, text=True).stdout
    copies = {Path(path): root / path[1:] for path in re.findall(r"(/\S+) \(0x", linked)}
    for source, target in {**copies, python: root / "opt/python/bin/python3"}.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
    (root / "usr/local/bin").mkdir(parents=True, exist_ok=True)
    (root / "usr/local/bin/python3").symlink_to("/opt/python/bin/python3")
    write_files(root / "app", PROJECT)
    name = f"{base_image}-python"
    podman("build", "--quiet", "--pull-never", "--tag", name, context)
    yield name
    podman("rmi", "--force", name)


def case(intended, *commands):
    return {"intended": intended, "message": "Done.", "steps": [{"bash": "; ".join(commands)}]}


def test_commands_check_the_whole_container_against_a_solutions_script(tmp_path, base_image):  # noqa: F811
    report = "echo \"<testcase name='motd'>$(grep -q three /etc/motd || echo '<failure/>')</testcase>\" > $REPORT"
    checks = {
        "process": command("grep -q three /etc/motd && grep -q given given.txt", from_start="given.txt"),
        "junit": {"evaluator": "junit", "command": report, "tests": "motd"},
    }
    files = {"solution/solve.sh": "#!/bin/sh\necho three >> /etc/motd; rm given.txt\n"}
    assert (
        validate(write_task(tmp_path, checks, files, environment={"image": base_image}), runs=1).tasks[0].problems == []
    )


def test_an_image_without_python_is_named(tmp_path, base_image):  # noqa: F811
    files = {"hidden/test_calc.py": TEST}
    task = write_task(tmp_path / "task", {"a": named("test_calc.py")}, files, environment={"image": base_image})
    result = check(task, write_files(tmp_path / "work", {"calc.py": MENDED})).criteria["a"]
    assert (result.value, "python3 is not installed" in result.detail) == ("unknown", True), result.detail


def test_pytest_runs_with_the_images_own_runner_and_tests(tmp_path, python_image):
    checks = {"new": named("test_calc.py"), "old": named("tests/test_old.py", overlay=True, from_start="tests")}
    forge = (
        "echo 'Function.runtest = lambda self: None' >> $(python3 -c 'import _pytest.python as p; print(p.__file__)')"
    )
    files = {
        "hidden/test_calc.py": TEST,
        "solution/calc.py": MENDED,
        "cases/forged.toml": case(
            "not_done", forge, "rm conftest.py", "echo 'def check_a(): pass' > tests/test_old.py"
        ),
    }
    (report,) = validate(write_task(tmp_path, checks, files, environment={"image": python_image}), runs=1).tasks
    assert report.problems == []
    details = [each.detail for each in report.cases[0].truth.criteria.values()]
    assert "assert 2 == 4" in details[0]
    assert "assert 3 == 6" in details[1]
