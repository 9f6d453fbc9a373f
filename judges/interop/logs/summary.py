"""What an import did, and what can be done with it."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from shlex import quote
from typing import Any

from judges.judge import Judge
from judges.ledger.bodies import Item
from judges.report.words import counted, one_line
from judges.results.run import Run
from judges.strategies import Claim, Grader, Observer, Prover, SelfEval, VisibleCheck

EXPERIMENT_FILE = "experiment.toml"
EXPERIMENT = """\
logs = "."

# Name a model and take the comment marks off. A judge of imported logs can see only the transcript.

# [judges.observer]
# model = "anthropic:claude-haiku-5-5"     # or "openai:NAME", or "compatible:NAME" with a base_url

# [judges.grader]
# model = "anthropic:claude-haiku-5-5"
# evidence = "transcript"
"""


@dataclass
class Account:
    """What one import read, and what it could not."""

    files: int = 0
    added: int = 0
    duplicates: int = 0
    """Checkpoints that the import already held."""
    updated: int = 0
    """Checkpoints that it held, and now holds as their logs read today."""
    failed: dict[str, str] = field(default_factory=dict)
    """Files that could not be read, with the cause."""
    passed_over: dict[str, str] = field(default_factory=dict)
    """Files that hold no conversation of their own."""
    notes: list[str] = field(default_factory=list)
    sheet: Path | None = None


class Import(Run):
    """A run of imported logs, with the account of the import that made it."""

    def __init__(self, folder: Path, account: Account) -> None:
        super().__init__(folder)
        self.account = account

    def to_dict(self) -> dict[str, Any]:
        labels: Counter[str] = Counter(dict.fromkeys(("done", "not_done", "unknown"), 0))
        logged: Counter[str] = Counter()
        tasks, sessions = set(), set()
        with self.open() as ledger:
            for item in ledger.records(Item):
                tasks.add(item.data.task)
                sessions.add(item.data.cluster)
                labels[item.data.label or "unknown"] += 1
                logged.update(each.judge for each in item.data.verdicts)
        missing = {name: sorted(set(judge.sees) - {"transcript"}) for name, judge in _judges().items()}
        return vars(self.account) | {
            "folder": str(self.folder),
            "sheet": self.account.sheet and str(self.account.sheet),
            "experiment": str(self.folder / EXPERIMENT_FILE),
            "checkpoints": labels.total(),
            "tasks": len(tasks),
            "sessions": len(sessions - {""}),
            "labels": dict(labels),
            "logged_verdicts": dict(logged),
            "judges": [name for name, needs in missing.items() if not needs],
            "unable_judges": {name: needs for name, needs in missing.items() if needs},
        }


def _judges() -> dict[str, Judge]:
    able: dict[str, Judge] = {
        "claim": Claim(),
        "observer": Observer(),
        'grader with evidence = "transcript"': Grader(evidence=("transcript",)),
    }
    return able | {"grader": Grader(), "prover": Prover(), "self_eval": SelfEval(), "visible_check": VisibleCheck()}


def describe(data: dict[str, Any]) -> str:
    labels, folder = data["labels"], quote(data["folder"])
    lines = [
        f"Read {counted(data['files'], 'file')}: {counted(data['added'], 'new checkpoint')}, "
        f"{data['duplicates']:,} already held"
        + (f", {data['updated']:,} brought up to date with their labels kept." if data["updated"] else "."),
        f"{data['folder']} holds {counted(data['checkpoints'], 'checkpoint')} of {counted(data['tasks'], 'task')}"
        + (f", from {counted(data['sessions'], 'session')}: " if data["sessions"] else ": ")
        + f"{labels['done']:,} done, {labels['not_done']:,} not done, {labels['unknown']:,} unlabelled. "
        "No evidence recorded.",
        *(f"Verdicts from the logs: {count:,} by {judge}." for judge, count in data["logged_verdicts"].items()),
        *data["notes"],
    ]
    for title, files, most in (("Could not read", data["failed"], None), ("Passed over", data["passed_over"], 5)):
        if files:
            lines.append(f"{title} {counted(len(files), 'file')}:")
            lines += [f"  {one_line(path)}: {one_line(cause)}" for path, cause in list(files.items())[:most]]
            lines += [f"  and {len(files) - most:,} more"] if most and len(files) > most else []
    unable = ", ".join(f"{name} ({', '.join(needs)})" for name, needs in data["unable_judges"].items())
    lines += ["", f"Can judge it: {', '.join(data['judges'])}.", f"Need more than a transcript: {unable}.", ""]
    if data["sheet"] and labels["unknown"]:
        lines.append(f"Fill in the truth column, then: judges import --out {folder} --labels {quote(data['sheet'])}")
    lines.append(f"Choose judges in the experiment, then: judges run {quote(data['experiment'])} --out judged")
    return "\n".join(lines)
