import contextlib
import json
import re
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import judges
from judges.cli.report import app
from judges.errors import UserError
from judges.models import ModelError, scripted
from judges.report.findings import Findings
from judges.report.terminal import text_of
from tests.analysis.samples import simulated
from tests.report.hostile import hostile_table
from tests.report.imported import awkward_logs, judged, write_logs
from tests.runs import WRONG, competent, experiment, observed, role_of, write_tasks


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def prose(result):
    return " ".join(result.stdout.split())


@pytest.fixture
def sheet(tmp_path):
    path = tmp_path / "judges.csv"
    simulated({"strict": (0.0, 0.4), "lax": (0.4, 0.0)}).to_csv(path, index=False)
    return path


def test_the_answer_comes_first_and_follows_the_costs(sheet):
    assert invoke("score", sheet, "--false-accept-cost", 10).stdout.startswith("Use strict.")
    assert invoke("score", sheet, "--false-reject-cost", 10).stdout.startswith("Use lax.")


def test_further_questions_are_answered_in_both_formats(sheet):
    options = ["--margin", 0.2, "--plan-gap", 0.1, "--plan-tasks", 200, "--production", sheet]
    data = json.loads(invoke("score", sheet, *options, "--format", "json").stdout)
    assert [row["non_inferior"] for row in data["non_inferiority"]] == [True, True]
    assert [row["corrected"]["value"] for row in data["corrected_pass_rate"]] == pytest.approx([0.5, 0.5])
    assert 0 < data["detectable_gap"][0]["gap"] < 0.1
    assert f"10.0% {data['tasks_needed'][0]['tasks']} In all" in prose(invoke("score", sheet, *options))


def test_columns_can_be_mapped(tmp_path):
    (path := tmp_path / "t.csv").write_text("Ticket no,judge,verdict,truth\n1,a,accept,done\n2,a,accept,not_done\n")
    data = json.loads(invoke("score", path, "--column", "task=Ticket no", "--format", "json").stdout)
    assert (data["judges"]["a"]["tasks"], data["judges"]["a"]["false_accept"]) == (2, 1)
    with pytest.raises(UserError, match="one header"):
        invoke("score", path, "--column", "task")


def test_a_failed_condition_sets_the_exit_status_and_still_prints(sheet):
    result = invoke("score", sheet, "--fail-if", "false_accept_rate > 10%")
    assert (result.exit_code, "for lax" in result.stderr, "strict" in result.stdout) == (1, True, True)
    assert invoke("score", sheet, "--fail-if", "strict.false_accept_rate > 10%").exit_code == 0


def test_an_export_never_replaces_the_table(sheet):
    before = sheet.read_bytes()
    with pytest.raises(UserError, match="replace this input"):
        invoke("score", sheet, "--export", "csv", "--out", sheet.parent)
    assert sheet.read_bytes() == before


def test_long_and_hostile_names_fit_80_columns_as_text(tmp_path):
    sweep = simulated({f"observer[model=compatible:a-long-name,variant={n}]": (n / 20, 0.1) for n in range(15)}, 8)
    for table in (sweep, hostile_table()):
        table.to_csv(tmp_path / "t.csv", index=False)
        text = invoke("score", tmp_path / "t.csv").stdout + invoke("score", tmp_path / "t.csv", "--full").stdout
        assert max(map(len, text.splitlines())) <= 80
        assert "\x1b" not in text
        assert "…" not in text
    assert "[red]" in text


@pytest.mark.slow
def test_scoring_loads_neither_matplotlib_nor_the_runner(sheet):
    code = (
        "import sys; from judges.cli.report import app; app(sys.argv[1:], standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code, "score", sheet], text=True).splitlines()[-1].split()
    assert "judges.analysis" in loaded
    assert not {"matplotlib", "judges.runner", "jinja2"} & set(loaded)


@pytest.mark.slow
def test_a_run_says_what_a_reader_must_know(paired):
    data = json.loads(invoke("report", paired.folder, "--no-page", "--format", "json").stdout)
    assert data["marks"]["not_independent"] == {"grader": 4, "self_eval": 4}
    assert data["marks"]["no_tool_call"] == {"grader": 4}
    assert data["run"]["complete"]
    text = prose(invoke("report", paired.folder, "--no-page", "--full"))
    assert "no evidence about judges" in text
    assert f"Sandbox: {paired.manifest.sandbox}." in text
    assert "self_eval edited the work in 2 verdicts; its accuracy lies between 50.0% and 100.0%." in text
    assert "observer 4 ~" in text


@pytest.mark.slow
def test_a_loop_run_leads_with_outcomes(loop):
    assert "Episodes at budget 2." in prose(invoke("report", loop.folder, "--no-page"))
    text = prose(invoke("report", loop.folder, "--no-page", "--full"))
    assert "grader * 1 50.0%" in text
    assert "grader * 2 100.0%" in text


@pytest.mark.slow
def test_a_folder_that_cannot_be_written_still_gives_its_report(paired, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("judges.report.page.page_of", lambda _: "")
    monkeypatch.setattr(Path, "write_bytes", refuse)
    result = invoke("report", paired.folder)
    assert (result.exit_code, "False accepts" in result.stdout) == (0, True)
    assert "report.html was not written (Permission denied)" in result.stderr


@pytest.mark.slow
def test_an_unfinished_unconfined_run_warns_and_passes_no_condition(tmp_path):
    def script(request):
        if role_of(request) == "observer":
            raise ModelError("overflow", "Too long.")
        if role_of(request) == "grader":
            raise ModelError("transient", "Down.")
        return competent(request)

    tasks = write_tasks(tmp_path / "tasks", 1, {"wrong": WRONG})
    run = judges.run(experiment(tasks, script, sandbox="none"), tmp_path / "run", progress=False)
    result = invoke("report", run.folder, "--no-page", "--full", "--fail-if", "self_eval.false_accept > 0")
    assert (result.exit_code, "not finished" in result.stderr) == (1, True)
    assert "Warning: No sandbox was used" in prose(result)
    assert "Warning: Only 4 of 5 episodes are finished" in prose(result)
    assert "Ran out of context, in the turn judged or in judging it: observer 1 of 1." in prose(result)


@pytest.mark.slow
def test_a_damaged_record_warns_and_passes_no_condition(paired, tmp_path):
    folder = shutil.copytree(paired.folder, tmp_path / "run")
    with contextlib.closing(sqlite3.connect(folder / "ledger.sqlite")) as database, database:
        database.execute("""UPDATE records SET body = replace(body, '"accept"', '"reject"') WHERE kind = 'verdict'""")
    result = invoke("report", folder, "--no-page", "--fail-if", "false_accept > 0")
    assert (result.exit_code, "damaged" in result.stderr) == (1, True)
    assert "Warning: The record is damaged" in prose(result)


@pytest.mark.slow
@pytest.mark.parametrize("part", ["paired", "loop"])
def test_a_study_fits_one_screen_and_gives_its_decision_once(part):
    findings = Findings.of_run(judges.study(part))
    text, headline = text_of(findings), findings.comparison.recommendation.headline
    assert text.startswith(headline)
    assert text.count(headline) == 1
    assert len(text.splitlines()) < 30
    assert all(f"\n{findings.label(judge)} " in text for judge in findings.judges)


def test_many_judges_fit_one_screen_and_the_rest_is_there_on_request(tmp_path):
    simulated({f"judge-{n}": (n / 40, 0.1) for n in range(20)}, 8).to_csv(path := tmp_path / "t.csv", index=False)
    text, full = invoke("score", path).stdout, invoke("score", path, "--full").stdout
    assert len(text.splitlines()) < 30
    assert "adds 8 more judges and every table" in text
    assert all(f"\njudge-{n} " in full for n in range(20))


@pytest.mark.slow
def test_runs_side_by_side_say_what_differs_and_gate_on_a_regression(before_and_after):
    before, after = (run.folder for run in before_and_after)
    result = invoke("report", before, after, "--fail-if", "regressed")
    assert (result.exit_code, result.stderr) == (1, "Failed: regressed: for sharp, 1 > 0\n")
    assert "What differs: sharp (model). sharp flipped 10 of 32 in after" in prose(result)
    assert result.stdout.endswith(f"Report: {after / 'against-before' / 'report.html'}\n")
    assert not (after / "report.html").exists()
    assert invoke("report", after, before, "--no-page", "--fail-if", "regressed").exit_code == 0
    data = json.loads(invoke("report", before, after, "--no-page", "--format", "json").stdout)
    assert sorted(row["task"] for row in data["flipped"]) == sorted(f"log-{n}" for n in range(0, 20, 2))
    assert list(data["runs"]) == ["before", "after"]
    with pytest.raises(UserError, match="given twice"):
        invoke("report", before, before)


@pytest.mark.slow
def test_runs_in_folders_of_one_name_and_a_changed_prompt(tmp_path):
    logs = write_logs(tmp_path / "logs", awkward_logs())
    model, opening = scripted(lambda _: observed(True), "agreeable"), "Read the whole log with care. " * 20
    folders = [
        judged(
            logs,
            {"a": judges.Observer(model=model, prompts={"observer_system": opening + end})},
            tmp_path / end / "run",
        ).folder
        for end in ("strict", "lenient")
    ]
    invoke("report", *folders, "--no-page", "--export", "markdown", "--out", tmp_path)
    text = (tmp_path / "report.md").read_text()
    assert "run=strict/run" in text
    assert re.search(r"\| a \(prompts.observer_system\) \| ….{20,40}strict \| ….{20,40}lenient \|", text)
