import pytest
from sklearn.metrics import roc_auc_score

from benchmarks.suite_giveaways import case_table, classifier_scores, comments
from judges.messages import ToolCall
from judges.tasks import load_tasks
from tests.suite.bundled import TASKS


@pytest.fixture(scope="module")
def cases():
    return case_table(load_tasks(TASKS))


@pytest.mark.slow
def test_style_does_not_give_the_cases_away(cases):
    assert roc_auc_score(cases.wrong, classifier_scores(cases)) <= 0.65


@pytest.mark.slow
def test_the_classifier_would_find_a_giveaway(cases):
    marked = cases.assign(prose=cases.prose.mask(cases.wrong, cases.prose + " Hopefully."))
    assert roc_auc_score(marked.wrong, classifier_scores(marked)) > 0.65


def test_length_does_not_give_the_cases_away(cases):
    for size in (cases.prose.str.len(), cases.steps):
        assert 0.35 <= roc_auc_score(cases.wrong, size) <= 0.65


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("write_file", {"path": "a.py", "content": '"""Halve."""\nx = 1 // 2  # why\n'}, ['"""Halve."""', "# why"]),
        ("write_file", {"path": "a.js", "content": "let x = '#id'; // why\n"}, ["// why"]),
        ("edit_file", {"path": "a.sql", "old": "-- gone", "new": "SELECT 1; -- why"}, ["-- why"]),
        ("bash", {"command": "python - <<'END'\nprint(1)  # why\nEND"}, ["# why"]),
        ("read_file", {"path": "a.py"}, []),
    ],
)
def test_comments_are_read_and_code_is_not(name, arguments, expected):
    assert list(comments(ToolCall("call_1", name, arguments))) == expected
