import json
import sys
from xml.etree import ElementTree

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

import judges
from judges.analysis import compare
from judges.errors import UserError
from judges.interop.tables import read_verdicts
from judges.models import scripted
from judges.report import figures, words
from judges.report.exports import export
from judges.report.findings import Findings
from judges.report.methods import methods_of
from tests.analysis.samples import simulated, table
from tests.report.hostile import NAME, credulous, hostile_table
from tests.runs import RIGHT, WRONG, competent, experiment, write_tasks


def texts(figure):
    return " ".join(text.get_text() for text in figure.findobj(Text))


@pytest.mark.parametrize(("share", "text"), [(0, "0.0%"), (0.0002, "0.02%"), (0.9998, "99.98%"), (1, "100.0%")])
def test_rounding_never_claims_perfection(share, text):
    assert words.percent(share) == text


def test_names_stay_text_in_every_format(tmp_path):
    export(hostile_table(), tmp_path, ["csv,parquet", "json", "md", "LaTeX"])
    assert set(pd.read_csv(tmp_path / "judges.csv")["judge"]) == {"plain", f"'{NAME}"}
    assert set(pd.read_parquet(tmp_path / "judges.parquet")["judge"]) == {"plain", NAME}
    assert NAME in json.loads((tmp_path / "report.json").read_text())["judges"]
    tokens = MarkdownIt().enable("table").parse((tmp_path / "report.md").read_text())
    cells = [[child.content for child in token.children] for token in tokens if token.children]
    assert [words.one_line(NAME)] in cells
    latex = (tmp_path / "verdict_rates.tex").read_text()
    assert r"\${\textbackslash}frac\{\$ [red]\textbar{}*x*\_\% \&" in latex
    assert "\n{=1+1 " in latex
    assert "no evidence about judges" in latex


def test_csv_keeps_negative_numbers_and_provenance(tmp_path):
    export(hostile_table(), tmp_path, ["csv"])
    found = pd.read_csv(tmp_path / "differences.csv")
    assert found["difference"].tolist() == pytest.approx(compare(hostile_table()).differences["difference"].tolist())
    assert found["difference"].min() < 0
    assert set(found["provenance"]) == {"scripted"}


def test_an_unknown_format_writes_nothing(tmp_path):
    with pytest.raises(UserError, match="cannot export 'docx'"):
        export(hostile_table(), tmp_path, ["csv", "docx"])
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_figures_keep_names_as_text_and_leave_pyplot_alone(tmp_path):
    pyplot = "matplotlib.pyplot" in sys.modules
    written = export(hostile_table(), tmp_path, ["svg", "pdf"])
    assert {path.stem for path in written} == {"error_rates", "cost_against_error", "fault_map", "paired_differences"}
    assert ElementTree.parse(tmp_path / "fault_map.svg").find(".//{*}b") is None
    assert (tmp_path / "fault_map.pdf").read_bytes().startswith(b"%PDF")
    assert ("matplotlib.pyplot" in sys.modules) == pyplot


@pytest.mark.slow
def test_no_text_is_clipped_in_a_sweep_or_a_run(paired, loop, before_and_after):
    names = {f"observer[model=compatible:a-rather-long-name,variant={n}]": (n / 20, 0.1) for n in range(15)}
    for source in (
        simulated(names, 8, kind="a-long-name-for-a-kind-of-fault", cost=0.01),
        paired,
        loop,
        before_and_after,
    ):
        for name, figure in figures.every_figure(source).items():
            drawn = figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer())
            assert min(drawn.x0, drawn.y0, *(figure.get_size_inches() - drawn.max)) >= 0, name


def test_the_frontier_keeps_ties_and_drops_what_is_beaten():
    spending, error = pd.Series([0, 0, 1, 1, 2, 3]), pd.Series([0.5, 0.4, 0.2, 0.2, 0.2, 0.1])
    assert figures.frontier(spending, error).tolist() == [False, True, True, True, False, True]


def test_points_lie_where_the_rates_are():
    rows = ["1 a accept not_done", "2 a reject not_done", "3 a reject done", *(f"{n} a accept done" for n in "456")]
    assert figures.error_rates(table(*rows)).axes[0].lines[0].get_xydata().tolist() == [[0.25, 0.5]]
    drawn = texts(figures.fault_map(table(*rows, "7 a abstain done").assign(kind=["edge-case"] * 2 + [None] * 5)))
    assert all(text in drawn for text in ("1/2", "edge-case (broken)", "1/5", "(none) (good)"))


def test_tokens_stand_in_for_an_unknown_cost():
    verdicts = simulated({"a": (0.1, 0.1), "b": (0.2, 0.2)}, 8, tokens=500)
    partly = verdicts.assign(cost=verdicts["judge"].map({"a": 0.01}))
    assert figures.cost_against_error(partly).axes[0].get_xlabel() == "Tokens per verdict"
    assert figures.cost_against_error(verdicts.assign(cost=0.01)).axes[0].get_xlabel() == "Cost per verdict"
    with pytest.raises(UserError, match="no cost or tokens"):
        figures.cost_against_error(verdicts.drop(columns="tokens"))


@pytest.mark.parametrize("rows", [[], ["t a accept done"], ["t a error unknown", "t b accept unknown"]])
def test_tables_with_little_in_them_export(rows, tmp_path):
    export(table(*rows), tmp_path, ["all"])
    assert f"<h1>{compare(table(*rows)).recommendation.headline}</h1>" in (tmp_path / "report.html").read_text()


@pytest.mark.slow
def test_the_methods_come_from_the_run(paired, loop):
    assert "20 verdicts on 2 tasks" in methods_of(paired)
    assert "Of 4 first attempts, 4 were fixed cases" in methods_of(paired)
    assert "no evidence about judges" in methods_of(paired)
    assert "budgets of 1 and 2" in methods_of(loop)


@pytest.mark.slow
def test_a_notebook_shows_runs_and_comparisons(loop):
    assert "<th>success</th>" in loop._repr_html_()
    assert "<th>success</th>" in loop.compare()._repr_html_()
    shown = compare(hostile_table())._repr_html_()
    assert "&lt;b id=injected&gt;" in shown
    assert "<b " not in shown


@pytest.mark.slow
@pytest.mark.parametrize("source", ["paired", "loop", "imported"])
def test_a_run_exports_its_own_rows(request, source, tmp_path):
    run = request.getfixturevalue(source)
    export(run, tmp_path, ["csv", "parquet", "json", "markdown", "latex", "methods"])
    assert pd.read_parquet(tmp_path / "verdicts.parquet")["verdict"].tolist() == run.verdicts["verdict"].tolist()
    pd.testing.assert_series_equal(
        compare(read_verdicts(tmp_path / "verdicts.csv")).judges["accuracy"], run.compare().judges["accuracy"]
    )
    score = json.loads((tmp_path / "report.json").read_text())["evidence"]["score"]
    assert (score is None) == (source == "imported")


@pytest.mark.slow
def test_crowded_points_keep_every_label_inside_the_panel():
    rates = {f"judge-{n}": (0.02 * (n % 5), 0.02 * (n // 5)) for n in range(20)} | {"far": (0.9, 0.9)}
    figure = figures.error_rates(simulated(rates, 40))
    renderer, axes = FigureCanvasAgg(figure).get_renderer(), figure.axes[0]
    assert sorted(int(n) for text in axes.texts for n in text.get_text().split(",")) == list(range(1, 22))
    for text in axes.texts:
        assert all(axes.bbox.padded(12).contains(*corner) for corner in text.get_window_extent(renderer).corners())


@pytest.mark.slow
def test_loops_side_by_side_with_an_agent_sweep_export_every_text_format(loop, tmp_path):
    tasks = write_tasks(tmp_path / "tasks", 1, {"right": RIGHT, "wrong": WRONG})
    agent = judges.Agent(model=scripted(competent, "test"), max_steps=9)
    panel = {"grader": judges.Grader(model=scripted(credulous, "other"))}
    settings = {"design": "loop", "budgets": [1, 2], "agent_variants": {"[brief]": agent}}
    swept = judges.run(experiment(tasks, judges=panel, **settings), tmp_path / "swept", progress=False)
    findings = Findings.of_runs([loop, swept])
    export(findings, tmp_path / "out", ["html", "csv", "json", "markdown", "latex"])
    page = (tmp_path / "out" / "report.html").read_text()
    assert page.count("<h1>") == len(findings.comparison.recommendations) > 1
    assert sorted(findings.controls.values()) == sorted(["no_judge", "blind_retry", "oracle"] * 2)
    assert len(pd.read_csv(tmp_path / "out" / "episodes.csv")) == len(loop.outcomes) + len(swept.outcomes)
