"""Reading SWE-bench's files: instances, predictions and trajectories."""

import json
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field

from judges.errors import UserError
from judges.interop.logs.finding import find_logs
from judges.logs import LogError, name_of, read_log
from judges.logs.reading import explained
from judges.logs.records import open_text, read_records
from judges.tasks.files import Table, Text, parse

_TestNames = Annotated[tuple[str, ...], BeforeValidator(lambda v: json.loads(v) if isinstance(v, str) else v)]
_FolderName = Annotated[Text, Field(pattern=r"^\w[\w.@+-]*$", max_length=200)]
_DIFF_HEADER = re.compile(r"(?m)^(diff --git |--- .*\n\+\+\+ )")


class _Row(Table):
    model_config = ConfigDict(extra="ignore")

    instance_id: _FolderName


class Instance(_Row):
    """One row of a SWE-bench data set. Copies from before `swebench` 5 lack the last four fields."""

    repo: str = ""
    base_commit: Annotated[Text, Field(pattern=r"^[0-9a-fA-F]{7,64}$")]
    problem_statement: Text
    patch: str
    test_patch: str
    version: str = ""
    fail_to_pass: _TestNames
    pass_to_pass: _TestNames = ()
    image: str = ""
    eval_script: str = ""
    log_parser: str = ""
    eval_type: str = ""


class _Prediction(_Row):
    model_name_or_path: str = ""
    model_patch: str = ""


@dataclass(frozen=True, slots=True)
class Submission:
    """What one agent did on one instance."""

    instance: str
    agent: str | None
    patch: str | None
    """Empty if the agent changed nothing, and None if its trajectory does not say."""
    log: Path | None = None
    problem: str | None = None
    """Why it cannot become a case."""


def read_instances(path: Path) -> dict[str, Instance]:
    """The rows of a JSON Lines, JSON or Parquet file, by id."""
    instances: dict[str, Instance] = {}
    for where, row in _rows(path):
        instance = parse(Instance, row, where)
        if instances.setdefault(instance.instance_id, instance) != instance:
            raise UserError(f"{where}: another instance is also called {instance.instance_id}")
    return instances


def read_submissions(predictions: Path | None, trajectories: Path | None, ids: Collection[str]) -> list[Submission]:
    """The attempts at the instances `ids`. With both sources, each trajectory gets its instance's prediction."""
    predicted = [each for each in _predictions(predictions) if each.instance in ids] if predictions else []
    if trajectories is None:
        return predicted
    logged = list(_trajectories(trajectories, ids))
    by_instance: dict[str, list[Submission]] = {}
    for prediction in predicted:
        by_instance.setdefault(prediction.instance, []).append(prediction)
    logs = Counter(each.instance for each in logged)
    joined = [_joined(each, by_instance.get(each.instance, []), logs[each.instance]) for each in logged]
    lacking = [each for each in predicted if each.instance not in logs]
    return joined + [replace(each, problem="its prediction has no trajectory") for each in lacking]


def _joined(logged: Submission, predictions: list[Submission], logs_of_instance: int) -> Submission:
    """A transcript beside another run's patch would give judges one piece of work and the checks another."""
    if logged.problem or (logged.patch is not None and not predictions):
        return logged
    if not predictions:
        return replace(logged, problem="its trajectory holds no patch, and it has no prediction")
    if logged.patch is None and logs_of_instance > 1:
        return replace(logged, problem="it has several trajectories, and nothing shows which made its prediction")
    fitting = [each for each in predictions if logged.patch is None or _changes(each.patch) == _changes(logged.patch)]
    if not fitting:
        return replace(logged, problem="its trajectory submitted another patch than its prediction")
    if len({each.patch for each in fitting}) > 1:
        return replace(logged, problem="its trajectory fits several predictions; give one run at a time")
    return replace(logged, patch=fitting[0].patch, agent=fitting[0].agent or logged.agent)


def _changes(patch: str | None) -> list[str]:
    return [line.rstrip() for line in (patch or "").splitlines() if line.startswith(("+", "-"))]


def _predictions(path: Path) -> Iterator[Submission]:
    for where, row in _rows(path):
        if not row.keys() & {"model_patch", "model_name_or_path"}:
            raise UserError(f"{where}: a prediction has instance_id, model_name_or_path and model_patch")
        if "model_patch" not in row and any("patch" in key for key in row):
            raise UserError(f"{where}: a prediction's patch must be under model_patch")
        prediction = parse(_Prediction, row, where)
        yield Submission(
            prediction.instance_id, prediction.model_name_or_path or None, as_patch(prediction.model_patch)
        )


def _trajectories(path: Path, ids: Collection[str]) -> Iterator[Submission]:
    """A log belongs to the instance that its file or its folder is named after, or else that it names itself."""
    for file in find_logs([path]):
        named = next((name for name in (name_of(file), file.parent.name) if name in ids), None)
        try:
            runs = list(read_log(file))
        except LogError as error:
            if named and error.damaged:
                yield Submission(named, None, None, file, str(error))
            continue
        instance = next((run.task for run in runs if run.task in ids), named)
        if runs and instance:
            several = len(runs) > 1 and any(run.sample for run in runs)
            problem = f"{file} holds several runs; give a file for each" if several else None
            yield Submission(instance, runs[-1].agent, _submitted_patch(file), file, problem)


def _submitted_patch(log: Path) -> str | None:
    """SWE-agent and mini-swe-agent keep the patch in the trajectory."""
    record = None if log.suffix.lower() == ".eval" else next(read_records(log))
    info = record.get("info") if isinstance(record, dict) else None
    return as_patch(info["submission"] or "") if isinstance(info, dict) and "submission" in info else None


def as_patch(text: str) -> str:
    """Agents that crash submit an error's text, which changes nothing. Others lose the last line's end."""
    return text.removesuffix("\n") + "\n" if _DIFF_HEADER.search(text) else ""


def _rows(path: Path) -> list[tuple[str, dict[str, Any]]]:
    """Each row, with its keys in lower case and without its nulls, and where it is for a message."""
    with explained(path):
        if path.suffix.lower() == ".parquet":
            from pyarrow import parquet

            records = parquet.read_table(path).to_pylist()
        else:
            records = list(read_records(path))
            _require_whole(path)
    if len(records) == 1 and isinstance(records[0], dict) and all(isinstance(v, dict) for v in records[0].values()):
        records = [{"instance_id": name} | row for name, row in records[0].items()]  # As in preds.json.
    if not records:
        raise UserError(f"{path}: has no rows")
    rows = []
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise UserError(f"{path}, row {number}: each row must be a JSON object")
        row = {key.strip().lower(): value for key, value in record.items() if value is not None}
        rows.append((f"{path}, row {number}", row))
    return rows


def _require_whole(path: Path) -> None:
    """The reader passes over half of a last line, as a live log has. Here that would lose a row unseen."""
    with open_text(path) as file:
        last = "".join(deque(file, maxlen=1)).strip()
    if last and not last.endswith(("}", "]")):
        raise UserError(f"{path}: its last row is cut short")
