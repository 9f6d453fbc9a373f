"""What every judge with a model can be given."""

import pytest

from judges import Cascade, Claim, ModelJudge, Observer, Verdict
from judges.judge import apply_threshold, settings_of


@pytest.mark.parametrize(
    ("value", "confidence", "threshold", "expected"),
    [
        ("accept", 0.9, 0.8, "accept"),
        ("accept", 0.8, 0.8, "reject"),
        ("reject", 0.4, 0.3, "accept"),
        ("reject", 0.0, 0.0, "reject"),
        ("accept", 1.0, 1.0, "reject"),
        ("accept", None, 0.8, "accept"),
        ("reject", None, 0.0, "reject"),
        ("accept", 0.1, None, "accept"),
        ("abstain", 0.9, 0.5, "abstain"),
        ("error", 0.9, 0.5, "error"),
    ],
)
def test_a_threshold_decides_only_where_there_is_a_decision_and_a_confidence(value, confidence, threshold, expected):
    assert apply_threshold(Verdict(value, confidence=confidence), threshold).value == expected


def test_a_rejection_by_threshold_passes_on_the_judges_doubt():
    verdict = apply_threshold(Verdict("accept", "Empty input is untested.", confidence=0.6), 0.9)
    assert (verdict.status, verdict.stop) == ("below_threshold", False)
    assert "Empty input is untested." in verdict.feedback


def test_a_stop_holds_below_the_threshold_and_is_lifted_above_it():
    impossible = Verdict("reject", "No such file.", "Give up.", "impossible", stop=True, confidence=0.3)
    assert apply_threshold(impossible, 0.5) == impossible
    assert apply_threshold(impossible, 0.2) == Verdict("accept", "No such file.", "", "above_threshold", confidence=0.3)


def test_a_threshold_is_a_probability():
    assert settings_of(Observer(threshold=0.7)).threshold == 0.7
    assert settings_of(Cascade(members=[Claim(), Observer()], threshold=0.7)).threshold == 0.7
    for wrong in (70, -0.1, float("nan")):
        with pytest.raises(ValueError, match="threshold"):
            Observer(threshold=wrong)


def test_sees_can_be_a_plain_or_an_annotated_attribute():
    class Plain(ModelJudge):
        sees = ("diff",)

    class Annotated(ModelJudge):
        sees: tuple[str, ...] = ("diff",)

    class Narrowed(Observer):
        sees = ("diff",)

    assert Plain().sees == Annotated().sees == Narrowed().sees == Annotated(sees=["diff"]).sees == ("diff",)
