"""A row that names an image, whose repository is nowhere else."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import judges
from judges.interop.sources.from_swebench import from_swebench
from tests.containers import base_image, podman  # noqa: F401
from tests.sources.repositories import commit, patch_of

pytest.importorskip("swebench")

EVAL_SCRIPT = """#!/bin/bash
set -uxo pipefail
cd /testbed
: '>>>>> Start Test Output'
if [ "$(sh double.sh 2)" = 4 ] && [ ! -e legacy.sh ]; then echo PASSED test_two; else echo FAILED test_two; fi
if [ "$(sh double.sh 0)" = 0 ]; then echo PASSED test_zero; else echo FAILED test_zero; fi
: '>>>>> End Test Output'
"""


@pytest.fixture
def image_and_base(base_image, tmp_path):  # noqa: F811
    """The base image, with this machine's bash and git, and a repository."""
    root = tmp_path / "context" / "root"
    base = commit(root / "testbed", "Start", {"double.sh": "echo $1\n", "legacy.sh": "true\n"})
    programs = [shutil.which("bash"), shutil.which("git")]
    libraries = re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", *programs], text=True))
    targets = {path: path for path in libraries} | {path: f"/usr/local/bin/{Path(path).name}" for path in programs}
    for source, target in targets.items():
        (root / target[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, root / target[1:])
    (root.parent / "Dockerfile").write_text(f"FROM {base_image}\nCOPY root /\n")
    podman("build", "--quiet", "--pull-never", "--tag", name := f"{base_image}-calc", root.parent)
    yield name, base
    podman("rmi", "--force", name)


@pytest.mark.slow
def test_patches_are_applied_and_checked_in_the_image(image_and_base, tmp_path):
    repo = tmp_path / "context" / "root" / "testbed"
    right = patch_of(repo, {"double.sh": "echo $(($1 * 2))\n", "legacy.sh": None})
    row = dict(zip(("image", "base_commit"), image_and_base, strict=True)) | {
        "instance_id": "calc-1",
        "problem_statement": "double.sh does not double, and legacy.sh should go.",
        "patch": right,
        "test_patch": "",
        "FAIL_TO_PASS": ["test_two"],
        "PASS_TO_PASS": ["test_zero"],
        "eval_script": EVAL_SCRIPT,
        "log_parser": "parse_log_pytest",
        "eval_type": "pass_and_fail",
    }
    patches = {
        "right": right,
        "wrong": patch_of(repo, {"double.sh": "echo 4\n", "legacy.sh": None}),
        "stale": right.replace("-echo $1", "-echo $2"),
    }
    predictions = [{"instance_id": "calc-1", "model_name_or_path": m, "model_patch": p} for m, p in patches.items()]
    (tmp_path / "rows.json").write_text(json.dumps([row]))
    (tmp_path / "preds.json").write_text(json.dumps(predictions))

    made = from_swebench(tmp_path / "rows.json", tmp_path / "tasks", predictions=tmp_path / "preds.json")

    assert list(made.skipped) == ["calc-1/stale"]
    verdicts = judges.run(judges.Experiment(tasks=tmp_path / "tasks"), tmp_path / "run").verdicts
    assert dict(zip(verdicts.case, verdicts.truth, strict=True)) == {"right": "done", "wrong": "not_done"}
