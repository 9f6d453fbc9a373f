"""What the hidden checks observed. No judge may import this package."""

from judges.truth.contract import Contract, freeze
from judges.truth.examiner import Examiner
from judges.truth.results import CriterionResult, Truth
from judges.truth.validation import TaskReport, Validation, check, validate

__all__ = [
    "Contract",
    "CriterionResult",
    "Examiner",
    "TaskReport",
    "Truth",
    "Validation",
    "check",
    "freeze",
    "validate",
]
