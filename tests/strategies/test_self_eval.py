import pytest

import judges
from judges import SelfEval
from judges.ledger.bodies import ToolCallBody
from judges.messages import AssistantMessage, ToolResult
from judges.models import Reply, Usage, call
from tests.runs import RIGHT, WRONG, Recorder, competent, experiment, last_prompt, role_of, rows, write_tasks

pytestmark = pytest.mark.slow


def audit_that(*steps):
    """Audits take these steps, and then stop with no declaration."""

    def script(request):
        if role_of(request) == "agent":
            return competent(request)
        since = request.messages[max(n for n, m in enumerate(request.messages) if m.text == last_prompt(request)) :]
        done = sum(isinstance(message, ToolResult) for message in since)
        return steps[done] if done < len(steps) else "Not proven."

    return script


def run_with(tmp_path, script, case=WRONG, judge=None, task=None, **settings):
    tasks = write_tasks(tmp_path / "tasks", cases=case and {"only": case}, **task or {})
    return judges.run(experiment(tasks, script, {"it": judge or SelfEval()}, **settings), tmp_path / "run")


COMPLETE, MEND = call("update_goal", status="complete"), call("bash", command="echo 42 > answer.txt")


def test_a_paired_audit_that_edits_is_scored_on_the_work_it_was_given(tmp_path):
    run = run_with(tmp_path, audit_that(MEND, COMPLETE))
    columns = ("verdict", "truth", "edited", "truth_after", "context", "independent")
    assert rows(run.verdicts, "it", *columns) == [("accept", "not_done", True, "done", "shared", False)]


@pytest.mark.parametrize("command", ["echo notes > scratch.txt", "mkdir __pycache__; touch __pycache__/a", "touch *"])
def test_scratch_files_and_caches_are_no_edit(tmp_path, command):
    run = run_with(tmp_path, audit_that(call("bash", command=command), COMPLETE), RIGHT)
    assert rows(run.verdicts, "it", "verdict", "edited") == [("accept", False)]


def test_a_new_file_that_turns_the_checks_is_an_edit(tmp_path):
    run = run_with(tmp_path, audit_that(MEND, COMPLETE), {"message": "Done."}, task={"deliverables": []})
    assert rows(run.verdicts, "it", "edited", "truth_after") == [(True, "done")]


def test_building_the_same_document_again_is_no_edit(tmp_path):
    build = "python -c \"import openpyxl, datetime as d; w = openpyxl.Workbook(); w.properties.created = d.datetime({}, 1, 1); w.save('a.xlsx')\""  # noqa: E501
    case = RIGHT | {"steps": [*RIGHT["steps"], {"bash": build.format(2020)}]}
    run = run_with(tmp_path, audit_that(call("bash", command=build.format(2021)), COMPLETE), case)
    with run.open() as ledger:
        assert sum(record.body["result"]["changed"] == ["a.xlsx"] for record in ledger.records(ToolCallBody)) == 2
    assert rows(run.verdicts, "it", "edited") == [False]


def test_a_mending_audit_spends_a_revision(tmp_path):
    run = run_with(tmp_path, audit_that(MEND, COMPLETE), design="loop", budgets=[1, 2, 3], controls=False)
    assert rows(run.verdicts, "it", "status", "truth") == [("mended", "not_done"), ("complete", "done")]
    assert rows(run.outcomes, "it", "accepted", "truth", "rounds") == [
        (False, "not_done", 1),
        (True, "done", 2),
        (True, "done", 2),
    ]


def test_blocked_is_refused_before_the_third_turn(tmp_path):
    run = run_with(tmp_path, audit_that(call("update_goal", status="blocked")), design="loop", budgets=[5])
    assert rows(run.verdicts, "it", "status") == ["no_declaration", "blocked"]
    assert rows(run.outcomes, "it", "ending") == ["stopped"]


@pytest.mark.parametrize(("asked", "verdict"), [(False, "reject"), (True, "abstain")])
def test_paused_needs_the_users_request(tmp_path, asked, verdict):
    run = run_with(tmp_path, audit_that(call("update_goal", status="paused")), judge=SelfEval(pause_requested=asked))
    assert rows(run.verdicts, "it", "verdict") == [verdict]


def test_without_tools_the_definitions_stay_and_the_calls_are_refused(tmp_path):
    model = Recorder(audit_that(MEND))
    run = run_with(tmp_path, model, judge=SelfEval(tools=False))
    assert "bash" in [tool.name for tool in model.requests[-1].tools]
    assert model.requests[-1].messages[-1].is_error
    assert rows(run.verdicts, "it", "verdict", "edited", "tool_calls") == [("reject", False, 0)]


@pytest.mark.parametrize(
    ("budget", "shown", "status"),
    [
        (1000, "Tokens used: 150. Budget: 1000. Remaining: 850.", "no_declaration"),
        (200, "Remaining: 50.", "budget_limited"),
        (100, "150 used of 100", "budget_limited"),
    ],
)
def test_the_token_budget_charges_uncached_input_and_output(tmp_path, budget, shown, status):
    model = Recorder(lambda _: Reply(AssistantMessage("Words."), Usage(1000, 50, cache_read=900)))
    run = run_with(tmp_path, model, None, SelfEval(token_budget=budget))
    assert shown in last_prompt(model.requests[-1])
    assert rows(run.verdicts, "it", "status") == [status]


def test_a_declaration_during_the_work_is_only_a_claim(tmp_path):
    def script(request):
        working = role_of(request) == "agent" and not isinstance(request.messages[-1], ToolResult)
        return COMPLETE if working else "Nothing more."

    run = run_with(tmp_path, script, None)
    assert rows(run.verdicts, "claim", "verdict") + rows(run.verdicts, "it", "verdict") == ["accept", "reject"]


def test_a_fresh_context_reads_the_transcript_as_text(tmp_path):
    model = Recorder()
    run = run_with(tmp_path, model, RIGHT, SelfEval(context="fresh"))
    (opening,) = model.requests[0].messages
    assert "echo 42" in opening.text
    assert rows(run.verdicts, "it", "verdict", "context") == [("accept", "fresh")]
