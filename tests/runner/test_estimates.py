import json

import pytest

import judges
from judges import Critic, Grader, Observer
from tests.runs import competent, experiment, grading, write_tasks


def script(request):
    graded = request.schema and "criteria" in request.schema["properties"]
    return json.dumps(grading(True)) if graded else competent(request)


@pytest.mark.slow
def test_a_one_call_judge_is_estimated_within_a_factor_of_two_and_the_rest_within_their_range(tmp_path):
    case = {"message": "Done.", "steps": [{"bash": "seq 6000 | tee big.txt; echo 42 > answer.txt"}]}
    tasks = write_tasks(tmp_path / "tasks", 2, {"only": case})
    for task in tasks.iterdir():
        for number in range(40):
            (task / "workspace" / f"module{number}.py").write_text(f"value = {number}\n" * 100)
    panel = {"blind": Grader(tools=False), "critic": Critic(), "observer": Observer(), "grader": Grader()}
    planned = experiment(tasks, script, panel)
    roles = judges.estimate(planned)["roles"]
    used = judges.run(planned, tmp_path / "run").verdicts.groupby("judge").tokens.sum()
    assert used["blind"] > 20_000
    for name in ("blind", "critic", "observer"):
        assert used[name] / 2 < roles[name]["tokens"] < used[name] * 2
    assert roles["grader"]["tokens_range"][0] < used["grader"] < roles["grader"]["tokens_range"][1]
