"""Settings that every judge with a model has."""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field

from judges.judge import FeedbackDetail, JudgeSettings, RubricChoice
from judges.models import ModelSpec
from judges.prompts import Prompted


def _named_model(value: Any) -> Any:
    return {"model": value} if isinstance(value, str) else value


ModelChoice = Annotated[ModelSpec | None, BeforeValidator(_named_model)]
"""A `ModelSpec`, or just its name."""
Threshold = Annotated[float | None, Field(ge=0, le=1)]


class ModelJudge(Prompted):
    """The base of a judge that calls a model. A subclass gives `sees` and `judge`."""

    if not TYPE_CHECKING:
        # Lets a subclass write `sees = (...)`, which pydantic would refuse as a field with no type.
        sees: ClassVar[Any]

    model: ModelChoice = None
    """By default, the agent's."""
    rubric: RubricChoice | None = None
    """Which criteria this judge is shown. By default, those that the agent was shown."""
    feedback: FeedbackDetail = "detailed"
    """After a rejection the agent is told the reasons, only which criteria are unmet, or only that it was rejected."""
    threshold: Threshold = None
    """Accept when its confidence is above this, whatever it decided itself."""

    @property
    def judge_settings(self) -> JudgeSettings:
        """These settings, for the harness."""
        return JudgeSettings(self.model, self.rubric, self.feedback, threshold=self.threshold)
