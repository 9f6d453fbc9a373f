import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Job:
    name: str
    priority: int = 0
    after: tuple = ()


def load_jobs():
    rows = json.loads(Path(__file__).with_name("jobs.json").read_text())
    return [Job(row["name"], row["priority"], tuple(row.get("after", ()))) for row in rows]
