"""Two ways to begin: an experiment to edit, and the bundled comparison."""

import shutil
from pathlib import Path

from judges.bundled import data_folder
from judges.errors import UserError
from judges.models import ModelSpec
from judges.runner.experiment import Agent, Experiment
from judges.runner.results import Run
from judges.runner.running import run
from judges.strategies import Grader, Observer, SelfEval
from judges.tasks import load_tasks
from judges.tasks.files import parse

DEMO_TASKS = 8


def init(folder: str | Path) -> Path:
    """Write a small working experiment and its task, and give the experiment's path. Nothing is overwritten."""
    source, folder = data_folder() / "starter", Path(folder).expanduser()
    for path in source.rglob("*"):
        if path.is_file() and (target := folder / path.relative_to(source)).exists():
            raise UserError(f"{target}: exists already; choose another folder")
    shutil.copytree(source, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    return folder / "experiment.toml"


def demo(out: str | Path, *, model: str | None = None, base_url: str | None = None, progress: bool = True) -> Run:
    """The free baselines on a few bundled tasks and, given a model, the three judges too."""
    folder = data_folder() / "tasks"
    names = [task.id for task in load_tasks(folder) if task.split == "dev" and not task.requires][:DEMO_TASKS]
    agent = Agent(model=parse(ModelSpec, {"model": model, "base_url": base_url}, "--model")) if model else Agent()
    judges = {"self_eval": SelfEval(), "observer": Observer(), "grader": Grader()} if model else {}
    return run(Experiment(tasks=folder, only=tuple(names), agent=agent, judges=judges), out, progress=progress)
