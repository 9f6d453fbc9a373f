"""The bundled judges."""

from judges.strategies.base import ModelJudge
from judges.strategies.baselines import Claim, VisibleCheck
from judges.strategies.combinators import Cascade, Panel
from judges.strategies.grader import Critic, Grader
from judges.strategies.observer import Observer
from judges.strategies.prover import Prover
from judges.strategies.self_eval import SelfEval
from judges.strategies.vendors import ClaudeGoal, CodexGoal

__all__ = [
    "Cascade",
    "Claim",
    "ClaudeGoal",
    "CodexGoal",
    "Critic",
    "Grader",
    "ModelJudge",
    "Observer",
    "Panel",
    "Prover",
    "SelfEval",
    "VisibleCheck",
]
