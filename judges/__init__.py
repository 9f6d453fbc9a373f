"""Compare the judges of an agent's "done" against observed truth."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from judges.agents.turn import Turn as Turn
    from judges.analysis import compare as compare
    from judges.checks.evaluator import Evaluator as Evaluator
    from judges.checks.evaluator import Finding as Finding
    from judges.checks.work import Work as Work
    from judges.deployment.function import deploy as deploy
    from judges.errors import UserError as UserError
    from judges.experiment.file import load_experiment as load_experiment
    from judges.experiment.settings import Agent as Agent
    from judges.experiment.settings import Experiment as Experiment
    from judges.experiment.starters import init as init
    from judges.interop.logs import import_logs as import_logs
    from judges.interop.studies import reproduce as reproduce
    from judges.interop.tables import read_verdicts as read_verdicts
    from judges.judge import Change as Change
    from judges.judge import CriterionVerdict as CriterionVerdict
    from judges.judge import Judge as Judge
    from judges.judge import JudgeSettings as JudgeSettings
    from judges.judge import UnusableReply as UnusableReply
    from judges.judge import Verdict as Verdict
    from judges.judge import View as View
    from judges.messages import AssistantMessage as AssistantMessage
    from judges.messages import ToolCall as ToolCall
    from judges.messages import ToolResult as ToolResult
    from judges.messages import UserMessage as UserMessage
    from judges.messages import closing_message as closing_message
    from judges.models import ModelSpec as ModelSpec
    from judges.models import ToolSpec as ToolSpec
    from judges.models import Usage as Usage
    from judges.prompts import quoted as quoted
    from judges.results.checkpoints import StoredCheckpoint as StoredCheckpoint
    from judges.results.run import Run as Run
    from judges.results.verdicts import StoredVerdict as StoredVerdict
    from judges.runner.estimates import estimate as estimate
    from judges.runner.reference import demo as demo
    from judges.runner.reference import study as study
    from judges.runner.running import replay as replay
    from judges.runner.running import run as run
    from judges.strategies import Cascade as Cascade
    from judges.strategies import Claim as Claim
    from judges.strategies import ClaudeGoal as ClaudeGoal
    from judges.strategies import CodexGoal as CodexGoal
    from judges.strategies import Critic as Critic
    from judges.strategies import Grader as Grader
    from judges.strategies import ModelJudge as ModelJudge
    from judges.strategies import Observer as Observer
    from judges.strategies import Panel as Panel
    from judges.strategies import Prover as Prover
    from judges.strategies import SelfEval as SelfEval
    from judges.strategies import VisibleCheck as VisibleCheck
    from judges.strategies.replies import ask as ask
    from judges.strategies.transcripts import render_transcript as render_transcript
    from judges.tasks import Brief as Brief
    from judges.truth import check as check
    from judges.truth import validate as validate

# Loaded on first use, so that the command line starts at once.
_NAMES = {
    "agents.turn": "Turn",
    "analysis": "compare",
    "checks.evaluator": "Evaluator Finding",
    "checks.work": "Work",
    "deployment.function": "deploy",
    "errors": "UserError",
    "experiment.file": "load_experiment",
    "experiment.settings": "Agent Experiment",
    "experiment.starters": "init",
    "interop.logs": "import_logs",
    "interop.studies": "reproduce",
    "interop.tables": "read_verdicts",
    "judge": "Change CriterionVerdict Judge JudgeSettings UnusableReply Verdict View",
    "messages": "AssistantMessage ToolCall ToolResult UserMessage closing_message",
    "models": "ModelSpec ToolSpec Usage",
    "prompts": "quoted",
    "results.checkpoints": "StoredCheckpoint",
    "results.run": "Run",
    "results.verdicts": "StoredVerdict",
    "runner.estimates": "estimate",
    "runner.reference": "demo study",
    "runner.running": "replay run",
    "strategies": "Cascade Claim ClaudeGoal CodexGoal Critic Grader ModelJudge "
    "Observer Panel Prover SelfEval VisibleCheck",
    "strategies.transcripts": "render_transcript",
    "strategies.replies": "ask",
    "tasks": "Brief",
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
