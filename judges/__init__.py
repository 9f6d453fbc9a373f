"""Compare the judges of an agent's "done" against observed truth."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from judges.analysis import compare as compare
    from judges.errors import UserError as UserError
    from judges.interop.deployment import deploy as deploy
    from judges.interop.logs import import_logs as import_logs
    from judges.interop.studies import reproduce as reproduce
    from judges.interop.tables import read_verdicts as read_verdicts
    from judges.judge import CriterionVerdict as CriterionVerdict
    from judges.judge import Verdict as Verdict
    from judges.judge import View as View
    from judges.models import ModelSpec as ModelSpec
    from judges.runner.estimates import estimate as estimate
    from judges.runner.experiment import Agent as Agent
    from judges.runner.experiment import Experiment as Experiment
    from judges.runner.experiment_file import load_experiment as load_experiment
    from judges.runner.reference import demo as demo
    from judges.runner.reference import study as study
    from judges.runner.results import Run as Run
    from judges.runner.running import replay as replay
    from judges.runner.running import run as run
    from judges.runner.starters import init as init
    from judges.strategies import Cascade as Cascade
    from judges.strategies import Claim as Claim
    from judges.strategies import Critic as Critic
    from judges.strategies import Grader as Grader
    from judges.strategies import ModelJudge as ModelJudge
    from judges.strategies import Observer as Observer
    from judges.strategies import Panel as Panel
    from judges.strategies import Prover as Prover
    from judges.strategies import SelfEval as SelfEval
    from judges.strategies import VisibleCheck as VisibleCheck
    from judges.truth import check as check
    from judges.truth import validate as validate

# Loaded on first use, so that the command line starts at once.
_NAMES = {
    "analysis": "compare",
    "errors": "UserError",
    "interop.deployment": "deploy",
    "interop.logs": "import_logs",
    "interop.studies": "reproduce",
    "interop.tables": "read_verdicts",
    "judge": "CriterionVerdict Verdict View",
    "models": "ModelSpec",
    "runner.estimates": "estimate",
    "runner.experiment": "Agent Experiment",
    "runner.experiment_file": "load_experiment",
    "runner.reference": "demo study",
    "runner.results": "Run",
    "runner.running": "replay run",
    "runner.starters": "init",
    "strategies": "Cascade Claim Critic Grader ModelJudge Observer Panel Prover SelfEval VisibleCheck",
    "truth": "check validate",
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'judges' has no attribute {name!r}")
        return getattr(importlib.import_module(f"judges.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
