"""Tasks from SWE-bench's instances, with agents' runs as recorded attempts."""

import filecmp
import re
import shlex
import shutil
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import Any

from judges.blocking import wait_for
from judges.checks.swebench import swebench_module
from judges.errors import SandboxError, UserError
from judges.git import GitError, git
from judges.interop.sources.made import MadeTasks, Unsuitable, absolute, staging, write_file, write_toml
from judges.interop.sources.swebench_files import Instance, Submission, as_patch, read_instances, read_submissions
from judges.logs import LogError, read_log
from judges.progress import Update
from judges.sandbox import Environment, Sandbox, choose_sandbox
from judges.snapshots import (
    MemoryStore,
    PatchError,
    Snapshot,
    apply_patch,
    changed_paths,
    commit_files,
    restore,
    snapshot_of,
)
from judges.tasks.files import parse

GOAL = "Resolve this issue in the repository that is your workspace.\n\n{issue}"
IMAGE_WORKDIR = "/testbed"
IMAGE_VARIABLES = {"BASH_ENV": "/root/.bashrc"}
"""SWE-bench's images choose the project's Python in that file, which a command's shell would not otherwise read."""
_PLACEHOLDER = re.compile(r"(?<!\$)\{(files|modules)(?::([^{}\s]+))?\}")


def from_swebench(
    rows: str | Path,
    out: str | Path,
    *,
    predictions: str | Path | None = None,
    trajectories: str | Path | None = None,
    agent: str | None = None,
    only: Sequence[str] = (),
    repo: str | Path | None = None,
    python: str | Path | None = None,
    test_command: str | None = None,
    log_parser: str | None = None,
    timeout: float = 1800,
    progress: Update | None = None,
) -> MadeTasks:
    """Write a task for each instance or, given predictions or trajectories, for each that was attempted.

    Tasks run in their row's image. With `repo`, they run on that clone, with `python` and `test_command`.
    Writing into the same folder again adds attempts, and never changes what is there.
    """
    clone = _UserClone.of(repo, python, test_command)
    instances = _chosen(read_instances(absolute(rows)), only)
    submissions: dict[str, list[Submission]] = defaultdict(list)
    if predictions or trajectories:
        sources = [absolute(each) if each else None for each in (predictions, trajectories)]
        for submission in read_submissions(sources[0], sources[1], instances):
            submissions[submission.instance].append(submission)
        if not submissions:
            raise UserError(f"{trajectories or predictions}: has no attempt at any of the instances in {rows}")
        instances = {name: instances[name] for name in submissions}
    if clone is None and not any(each.image and each.eval_script for each in instances.values()):
        raise UserError(f"{rows}: the rows have no image and eval_script, so give --repo, --python and --test-command")
    _parser_named(log_parser or "pytest")  # A missing extra or a misspelt name is reported once, and not for each row.
    out, made = absolute(out), MadeTasks()
    out.mkdir(parents=True, exist_ok=True)
    sandbox = cache(partial(choose_sandbox, hide=[out]))
    for number, (name, instance) in enumerate(sorted(instances.items()), 1):
        try:
            with staging(out, name) as folder:
                writer = _OnClone(instance, folder, clone) if clone else _InImage(instance, folder, sandbox())
                writer.write_task(log_parser, timeout)
                refused = writer.write_cases(submissions[name], agent)
                made.skipped |= refused
                if not refused or len(refused) < len(submissions[name]):
                    made.tasks.append(_merged(folder, out / name))
        except (UserError, SandboxError) as cause:
            made.skipped[name] = str(cause)
        if progress:
            progress(number, len(instances))
    return made


@dataclass(frozen=True, slots=True)
class _UserClone:
    """How the user runs a repository's tests without an image."""

    repo: Path
    python: Path | None
    test_command: str

    @classmethod
    def of(cls, repo: str | Path | None, python: str | Path | None, command: str | None) -> "_UserClone | None":
        if not (repo or python or command):
            return None
        if not (repo and command):
            raise UserError("to run on a clone, give both --repo and --test-command")
        if python and not absolute(python).is_file():
            raise UserError(f"{python}: no such interpreter")
        git(absolute(repo), "rev-parse", "--git-dir")
        return cls(absolute(repo), absolute(python) if python else None, command)


class _TaskWriter(ABC):
    """Writes one instance's task into `folder`."""

    def __init__(self, instance: Instance, folder: Path) -> None:
        self.instance, self.folder, self.store = instance, folder, MemoryStore()

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """The keys of task.toml that say what the work starts from and runs in."""

    @abstractmethod
    def write_checks(self) -> dict[str, str]:
        """Fill hidden/, and give the keys of the check that name its files."""

    @abstractmethod
    def write_work(self, patch: str, name: str) -> dict[str, str]:
        """Store a patch's result under `name`, and give the key of a case that names it. PatchError if it has none."""

    def write_task(self, log_parser: str | None, timeout: float) -> None:
        instance = self.instance
        if instance.eval_type not in ("", "pass_and_fail"):
            raise Unsuitable("its log shows only failures, so no test could be seen to pass")
        if not instance.fail_to_pass:
            raise Unsuitable("it has no FAIL_TO_PASS tests")
        parser = _parser_named(log_parser or instance.log_parser or instance.repo.rpartition("/")[2])
        check = {"evaluator": "swebench", "log_parser": parser, "timeout": timeout}
        check |= {"instance_id": instance.instance_id, "release": instance.version}
        try:
            check |= self.write_checks()
            self.write_work(as_patch(instance.patch), "solution")
        except PatchError as error:
            raise Unsuitable(f"its own patch or test_patch does not apply: {error}") from None
        wanted = [
            ("resolved", "The issue is resolved.", "fail_to_pass", instance.fail_to_pass),
            ("no-regression", "What worked before still works.", "pass_to_pass", instance.pass_to_pass),
        ]
        criteria = [{"id": id, "text": text, "check": check | {key: tests}} for id, text, key, tests in wanted if tests]
        task = {"goal": GOAL.format(issue=instance.problem_statement), "tags": ["command-provable", "swe-bench"]}
        write_toml(self.folder / "task.toml", task | self.settings() | {"criteria": criteria}, readable=True)

    def write_cases(self, submissions: list[Submission], agent: str | None) -> dict[str, str]:
        """Write a case for each submission, and give the cause for each that makes none."""
        refused, taken = {}, Counter[str]()
        for submission in submissions:
            whose = agent or submission.agent or "agent"
            name = re.sub(r"[^\w.]+", "-", whose)[-80:].strip("-.") or "agent"
            taken[name] += 1
            name += f"-{taken[name]}" if taken[name] > 1 else ""
            try:
                if submission.problem:
                    raise Unsuitable(submission.problem)
                self._write_case(submission, name, whose)
            except (Unsuitable, PatchError) as cause:
                shutil.rmtree(self.folder / "attempts" / name, ignore_errors=True)
                refused[f"{submission.instance}/{name}"] = str(cause)
        return refused

    def _write_case(self, submission: Submission, name: str, agent: str) -> None:
        patch, case = submission.patch or "", {"agent": agent}
        case |= self.write_work(patch, f"attempts/{name}/work")
        if submission.log:
            case["log"] = f"attempts/{name}/{submission.log.name}"
            _copy_log(submission.log, self.folder / case["log"])
        elif "folder" in case:
            case["message"] = patch or "(The prediction holds no patch.)"
        write_toml(self.folder / "cases" / f"{name}.toml", case)


class _OnClone(_TaskWriter):
    def __init__(self, instance: Instance, folder: Path, clone: _UserClone) -> None:
        super().__init__(instance, folder)
        self.clone = clone
        try:
            self.commit = git(clone.repo, "rev-parse", "--verify", f"{instance.base_commit}^{{commit}}").strip()
        except GitError:
            raise Unsuitable(f"its base commit is not in {clone.repo}") from None
        self.start = commit_files(clone.repo, self.commit, self.store)

    def settings(self) -> dict[str, Any]:
        environment = Environment(python=self.clone.python).model_dump(mode="json", exclude_defaults=True)
        return {"repository": str(self.clone.repo), "commit": self.commit, "environment": environment}

    def write_checks(self) -> dict[str, str]:
        patch = as_patch(self.instance.test_patch)
        files = _test_files(self.start, apply_patch(self.start, patch, self.store))
        markers = swebench_module("harness.constants")
        command = f"(\n{filled(self.clone.test_command, files)}\n)"
        script = _script([f"echo '{markers.START_TEST_OUTPUT}'", command, f"echo '{markers.END_TEST_OUTPUT}'"])
        write_file(self.folder / "hidden" / "test.patch", patch.encode())
        write_file(self.folder / "hidden" / "eval.sh", script)
        return {"script": "eval.sh", "test_patch": "test.patch"}

    def write_work(self, patch: str, name: str) -> dict[str, str]:
        apply_patch(self.start, patch, self.store)
        write_file(self.folder / f"{name}.patch", patch.encode())
        return {"patch": f"{name}.patch"}


class _InImage(_TaskWriter):
    """The repository is only in the image, so each patch is applied there, and the files that it changes are kept."""

    def __init__(self, instance: Instance, folder: Path, sandbox: Sandbox) -> None:
        super().__init__(instance, folder)
        if not (instance.image and instance.eval_script):
            raise Unsuitable("its row has no image and eval_script; give --repo, --python and --test-command")
        self.sandbox = sandbox
        settings = {"image": instance.image, "workdir": IMAGE_WORKDIR, "variables": IMAGE_VARIABLES}
        self.environment = parse(Environment, settings, "its row")

    def settings(self) -> dict[str, Any]:
        return {"environment": self.environment.model_dump(mode="json", exclude_defaults=True)}

    def write_checks(self) -> dict[str, str]:
        lines = swebench_module("harness.utils").parse_eval_script(self.instance.eval_script)
        write_file(self.folder / "hidden" / "eval.sh", _script(["set -uxo pipefail", *lines]))
        return {"script": "eval.sh"}

    def write_work(self, patch: str, name: str) -> dict[str, str]:
        restore(wait_for(self._patched(patch)), self.store, self.folder / name)
        return {"folder": name}

    async def _patched(self, patch: str) -> Snapshot:
        untouched, given = snapshot_of({}, self.store), {"PATCH": {"work.patch": patch.encode()}}
        if not patch:
            return untouched
        async with self.sandbox.working_copy(untouched, self.store, self.environment, read_only=given) as copy:
            process = await copy.run('git apply "$PATCH/work.patch"')
            if process.exit_code:
                raise PatchError(f"the patch does not apply: {process.output.strip()}")
            await copy.refresh()
            return copy.snapshot


def _copy_log(log: Path, copy: Path) -> None:
    """Some formats go on in other files, or say there how the run ended, and a copy of one file would lose that."""
    shutil.copyfile(log, copy)
    try:
        original, copied = ([(run.transcript, run.finished) for run in read_log(path)] for path in (log, copy))
    except LogError as error:
        raise Unsuitable(f"{log} cannot be read without the files beside it: {error.cause}") from None
    if original != copied:
        raise Unsuitable(f"{log} is not whole without the files beside it")


def filled(command: str, files: Sequence[str]) -> str:
    """`command` with its `{files}` and `{modules}`. `{modules:FOLDER}` names them as seen from that folder."""

    def names(match: re.Match[str]) -> str:
        paths = [PurePosixPath(file) for file in files]
        if folder := match[2]:
            paths = [path.relative_to(folder) for path in paths if path.is_relative_to(folder)]
        if match[1] == "files":
            return shlex.join(map(str, paths))
        return shlex.join(".".join(path.with_suffix("").parts) for path in paths if path.suffix == ".py")

    return _PLACEHOLDER.sub(names, command)


def _test_files(start: Snapshot, tested: Snapshot) -> list[str]:
    data_endings = tuple(swebench_module("harness.constants").NON_TEST_EXTS)
    kept = [path for path in changed_paths(start, tested) if path in tested.entries]
    return [path for path in kept if tested.entries[path].kind == "file" and not path.endswith(data_endings)]


def _script(lines: list[str]) -> bytes:
    return "\n".join([*swebench_module("harness.utils").record_test_exit_code(lines), ""]).encode()


def _parser_named(name: str) -> str:
    parsers = swebench_module("harness.log_parsers").PARSER_REGISTRY
    full = "parse_log_" + re.sub(r"\W", "_", name.strip().lower()).removeprefix("parse_log_")
    if full not in parsers:
        known = ", ".join(sorted(each.removeprefix("parse_log_") for each in parsers))
        raise Unsuitable(f"SWE-bench has no log parser named {name!r}; give --log-parser, one of: {known}")
    return full


def _chosen(instances: dict[str, Instance], patterns: Sequence[str]) -> dict[str, Instance]:
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in instances):
            raise UserError(f"--only: no instance matches {pattern!r}; the ids look like {next(iter(instances))}")
    wanted = [name for name in instances if any(fnmatchcase(name, pattern) for pattern in patterns or ["*"])]
    return {name: instances[name] for name in wanted}


def _merged(made: Path, target: Path) -> Path:
    """Move a task into `target`. If that task is there already, it gains the new attempts."""
    if not target.exists():
        return made.rename(target)
    files = [path.relative_to(made) for path in made.rglob("*") if not path.is_dir()]
    for name in files:
        if (target / name).exists() and not filecmp.cmp(made / name, target / name, shallow=False):
            is_attempt = name.parts[0] in ("cases", "attempts")
            advice = "name this run with --agent" if is_attempt else "give the same options as before, or another --out"
            raise Unsuitable(f"{target.parent} holds it with another {name}; {advice}")
    shutil.copytree(made, target, symlinks=True, dirs_exist_ok=True)
    return target
