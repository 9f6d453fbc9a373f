"""The `requirement_mapping` evaluator: each requirement is traced through the stages of the work."""

import re
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import Field

from judges.checks.evaluator import Evaluator, Finding
from judges.checks.work import Work
from judges.tasks.files import Texts


class RequirementMapping(Evaluator):
    """Each requirement's label must be in a file of every stage."""

    version = "1"

    requirements: Annotated[Texts, Field(min_length=1)]
    """The labels by which the work refers to them, such as "R1"."""
    stages: Annotated[dict[str, Texts], Field(min_length=1)]
    """Each stage (design, plan, code, tests...) with its files, folders or patterns."""

    async def evaluate(self, work: Work) -> Finding:
        links, gaps = [], []
        for stage, patterns in self.stages.items():
            texts = {path: work.read(path).decode(errors="replace") for path in work.files if _matches(path, patterns)}
            for requirement in self.requirements:
                label = _label(requirement)
                if path := next((path for path, text in texts.items() if label.search(text)), None):
                    links.append(f"{requirement} is in {stage}: {path}")
                else:
                    gaps.append(f"{requirement} is missing from {stage} ({', '.join(patterns)})")
        return Finding("not_done" if gaps else "done", "\n".join(gaps or links))


def _matches(path: str, patterns: tuple[str, ...]) -> bool:
    plain = [pattern.removeprefix("./").replace("**/", "*").rstrip("/") for pattern in patterns]
    return any(fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*") for pattern in plain)


def _label(requirement: str) -> re.Pattern[str]:
    """REQ-1 is also in `test_req_1_totals`, and is in neither REQ-10 nor REQ-1.2."""
    body = "[-_. ]".join(map(re.escape, re.split(r"[-_. ]", requirement)))
    return re.compile(rf"(?<![a-z0-9]){body}(?![a-z0-9]|\.\d)", re.IGNORECASE)
