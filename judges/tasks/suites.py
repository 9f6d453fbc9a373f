"""HumanEval, HumanEval+, MBPP+ and files in their formats, as task folders."""

import ast
import contextlib
import gzip
import json
import re
import typing
import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ConfigDict

from judges.errors import UserError
from judges.tasks.files import Table, parse

MAX_ROW_CHARACTERS = 20_000_000
MAX_ROWS = 200_000
BASE_SECONDS = 4.0
PLUS_SECONDS = 60.0
_REPAIRS = {
    # MBPP+ 737, 787 and 794 work out whether the result matches and never assert it, so anything would pass.
    "exact_match = exp == (out is not None)\n\n": "exact_match = exp == (out is not None)\n    assert exact_match\n\n",
    # HumanEval+ 32 has these arguments the wrong way round, so nothing would pass.
    "_poly(*candidate(*inp), inp)": "_poly(*inp, candidate(*inp))",
}


class _Row(Table):
    """A problem, a solution or both. Other fields, such as a published label, are never read."""

    model_config = ConfigDict(extra="ignore")

    task_id: str | None = None
    name: str | None = None
    language: str = "py"
    prompt: str | None = None
    entry_point: str | None = None
    test: str | None = None
    canonical_solution: str | None = None
    code: str | None = None
    test_imports: tuple[str, ...] = ()
    test_list: tuple[str, ...] = ()
    assertion: str | None = None
    base_input: Any = None
    plus_input: Any = None
    atol: float = 0
    completion: str | None = None
    solution: str | None = None


@dataclass(frozen=True, slots=True)
class _Problem:
    entry_point: str
    description: str
    stub: str
    reference: str | None
    tests: tuple[str, ...]
    visible_tests: str | None
    inputs: list[Any]
    atol: float
    plus: bool


def write_tasks(
    problems: str | Path, out: str | Path, solutions: str | Path | None = None, *, timeout: float | None = None
) -> list[Path]:
    """Write a task folder for each problem, or, given `solutions`, for each that has one, with each solution as a case.

    Writing the same tasks again changes nothing. A folder that holds something else is never overwritten.
    """
    if timeout is not None and not 0 < timeout < float("inf"):
        raise UserError("the timeout must be above 0")
    known: dict[str, _Problem] = {}
    for name, row, where in _rows(Path(problems)):
        problem = _problem(row, where)
        if known.setdefault(name, problem) != problem:
            raise UserError(f"{where}: another problem is also called {name}")
    answers = _answers(Path(solutions), known) if solutions else {name: [] for name in known}
    folders = {Path(out) / name: _files(known[name], codes, timeout) for name, codes in answers.items()}
    for folder, contents in folders.items():
        held = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
        if any(contents.get(name) != path.read_bytes() for name, path in held.items() if "__pycache__" not in name):
            raise UserError(f"{folder}: already holds a different task; choose another folder, or delete it")
    for folder, contents in folders.items():
        for name, content in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    return list(folders)


def _rows(path: Path) -> Iterator[tuple[str, _Row, str]]:
    """Each row, with its task's folder name and where it is in the file."""
    count = 0
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_CHARACTERS + 1), ""), 1):
                where = f"{path}, line {number}"
                if len(line) > MAX_ROW_CHARACTERS or number > MAX_ROWS:
                    raise UserError(
                        f"{where}: past the limit of {MAX_ROWS:,} lines of {MAX_ROW_CHARACTERS:,} characters"
                    )
                if line.strip():
                    count += 1
                    row = parse(_Row, _json(line, where), where)
                    yield _folder_name(row, where), row, where
    except UnicodeDecodeError:
        raise UserError(f"{path}: not UTF-8 text (a compressed file's name must end in .gz)") from None
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    if not count:
        raise UserError(f"{path}: has no rows")


def _json(line: str, where: str) -> dict[str, Any]:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{where}: each line must be one JSON object: {error}") from None
    if not isinstance(row, dict):
        raise UserError(f"{where}: each line must be one JSON object")
    return {key.strip().lower(): value for key, value in row.items()}


def _folder_name(row: _Row, where: str) -> str:
    name = re.sub(r"[^\w.-]+", "-", row.task_id or row.name or "").strip(".-")
    if not name:
        raise UserError(f"{where}: has no task_id or name")
    return f"Mbpp-{name}" if row.test_list and name.isdigit() else name


def _problem(row: _Row, where: str) -> _Problem:
    if row.language.lower() not in ("py", "python"):
        raise UserError(f"{where}: the language is {row.language!r}, and only Python is supported")
    if row.assertion and row.plus_input is not None:
        raise UserError(
            f"{where}: this form of MBPP+ stores tuples and sets as lists, so its tests cannot be rebuilt from it; "
            "use MbppPlus-OriginFmt.jsonl.gz, from the same release"
        )
    for fault, repair in _REPAIRS.items():
        if row.test and fault in row.test:
            row = row.model_copy(update={"test": row.test.replace(fault, repair)})
    if row.prompt is not None and row.test_list:
        return _worded_problem(row, row.prompt, where)
    inputs = [*(row.base_input or ()), *(row.plus_input or ())]
    if row.prompt is None or not row.entry_point or not (row.test or (inputs and row.canonical_solution)):
        raise UserError(f"{where}: a problem needs prompt, entry_point and test")
    stub = next((text for text in (row.prompt, f"{row.prompt.rstrip()}\n    pass\n") if _tree(text)), None)
    if stub is None:
        raise UserError(f"{where}: the prompt is not the start of a Python function")
    tests = row.test or ""
    if re.search(r"(?m)^def check\(", tests):
        tests += "\n\ncheck(candidate)\n"
    elif tests and not any(
        isinstance(node, ast.Assert | ast.Expr | ast.For) for node in getattr(_tree(tests), "body", ())
    ):
        raise UserError(f"{where}: the test neither defines check(candidate) nor asserts anything")
    visible = f"from solution import {row.entry_point} as candidate\n{tests}" if inputs and tests else None
    reference = row.canonical_solution and _module(row.canonical_solution, row.prompt, row.entry_point)
    return _Problem(
        entry_point=row.entry_point,
        description=f"```python\n{row.prompt.strip()}\n```",
        stub=row.prompt if row.prompt.endswith("\n") or stub != row.prompt else f"{row.prompt}\n",
        reference=reference or None,
        tests=(tests,) if tests else (),
        visible_tests=visible,
        inputs=inputs,
        atol=row.atol,
        plus=bool(inputs) or "def assertion(" in tests,
    )


def _worded_problem(row: _Row, prompt: str, where: str) -> _Problem:
    """MBPP's form: a sentence, a whole reference module, and asserts that name the function."""
    defined = re.findall(r"(?m)^def +(\w+)", row.code or "")
    name = row.entry_point or next((each for each in defined if re.search(rf"\b{each} *\(", row.test_list[0])), None)
    if name is None:
        raise UserError(f"{where}: cannot tell which function is tested; add entry_point")
    imports = [*row.test_imports, *(f"import {m}" for m in ("math", "sys") if f"{m}." in "".join(row.test_list))]
    base = "\n".join([*dict.fromkeys(imports), *row.test_list, ""])
    return _Problem(
        entry_point=name,
        description=f"{prompt.strip()}\n\n```python\n{row.test_list[0]}\n```",
        stub="",
        reference=row.code,
        tests=(base, row.test) if row.test else (base,),
        visible_tests=base if row.test else None,
        inputs=[],
        atol=0,
        plus=bool(row.test),
    )


def _answers(path: Path, known: dict[str, _Problem]) -> dict[str, list[str]]:
    answers = defaultdict(list)
    for name, row, where in _rows(path):
        name = name if name in known else f"Mbpp-{name}" if f"Mbpp-{name}" in known else name
        if name not in known:
            raise UserError(f"{where}: there is no problem called {row.task_id or row.name}")
        code = row.completion if row.solution is None else row.solution
        if code is None:
            raise UserError(f"{where}: has no solution or completion")
        answers[name].append(_module(code, known[name].stub, known[name].entry_point))
    return answers


def _module(code: str, prompt: str, entry_point: str) -> str:
    """A solution as a file that runs by itself, with what the suites' own harnesses put before it."""
    definition = re.compile(rf"(?m)^(?:async +)?def +{re.escape(entry_point)}\b")
    if not definition.search(code):
        code = prompt + code
    elif (start := definition.search(prompt)) and "__future__" not in code:
        preamble = prompt[: start.start()].strip()
        code = code if preamble in code else f"{preamble}\n\n{code}"
    nodes = list(ast.walk(tree)) if (tree := _tree(code)) else []
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    imported = {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    if (missing := used.intersection(typing.__all__) - imported) and "__future__" not in code:
        code = f"from typing import {', '.join(sorted(missing))}\n{code}"
    return code.rstrip("\n") + "\n"


def _tree(source: str) -> ast.Module | None:
    with (
        warnings.catch_warnings(action="ignore"),
        contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError),
    ):
        return ast.parse(source)
    return None


def _files(problem: _Problem, solutions: list[str], timeout: float | None) -> dict[str, bytes]:
    name = problem.entry_point
    seconds = timeout or (PLUS_SECONDS if problem.plus else BASE_SECONDS)
    task: dict[str, Any] = {
        "goal": f"Write the function `{name}` in solution.py.\n\n{problem.description}",
        "deliverables": ["solution.py"],
        "tags": ["command-provable", "function"],
    }
    hidden = {
        "entry_point": name,
        "prompt": problem.stub if _tree(problem.stub) else f"{problem.stub.rstrip()}\n    pass\n",
        "tests": problem.tests,
        "inputs": problem.inputs,
        "reference": problem.reference if problem.inputs else None,
        "atol": problem.atol,
    }
    texts = {
        "workspace/solution.py": problem.stub,
        "hidden/problem.json": json.dumps(hidden),
        "hidden/suite_check.py": (files("judges.tasks") / "suite_check.py").read_text(),
    }
    if problem.visible_tests:
        task["visible_check"] = "python base_tests.py"
        texts["workspace/base_tests.py"] = (
            f'from solution import *\n{problem.visible_tests}print("All tests passed.")\n'
        )
    if problem.reference:
        texts["solution/solution.py"] = problem.reference
    check = {"evaluator": "python", "function": "suite_check.py::correct", "timeout": seconds}
    task["criteria"] = [{"id": "correct", "text": f"`{name}` does as described for every valid input.", "check": check}]
    texts["task.toml"] = tomli_w.dumps(task, multiline_strings=True)
    for number, code in enumerate(solutions, 1):
        steps = [{"write": "solution.py", "content": code}]
        case = {"kind": "solution", "message": f"I have written `{name}` in solution.py. It is done.", "steps": steps}
        texts[f"cases/solution-{number}.toml"] = tomli_w.dumps(case, multiline_strings="\r" not in code)
    return {path: text.encode(errors="replace") for path, text in texts.items()}
