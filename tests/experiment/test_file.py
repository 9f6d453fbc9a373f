import msgspec
import pytest

from judges import Cascade, UserError, estimate, load_experiment
from judges.digests import canonical
from judges.experiment.planning import plan_experiment
from judges.experiment.setup import Setup
from judges.ledger.bodies import SetupDescription
from judges.ledger.records import to_json
from judges.ledger.storage import Ledger
from tests.conftest import ROOT
from tests.runs import RIGHT, WRONG, write_tasks

AGENT = '[agent]\nmodel = "compatible:big"\nbase_url = "http://127.0.0.1:9/v1"\napi_key_env = "MY_KEY"\n'


def load(tmp_path, text, top=""):
    (tmp_path / "e.toml").write_text(f'tasks = "tasks"\n{top}\n{text}')
    return load_experiment(tmp_path / "e.toml")


def test_a_judge_inherits_the_agents_server_but_a_key_stays_with_it(tmp_path):
    tables = """
[judges.observer]
[judges.small]
kind = "observer"
model = "compatible:small"
[judges.elsewhere]
kind = "observer"
base_url = "http://127.0.0.1:8/v1"
"""
    judges = load(tmp_path, AGENT + tables).judges
    assert judges["observer"].model is None
    assert [(j.model.name, j.model.base_url, j.model.api_key_env) for j in (judges["small"], judges["elsewhere"])] == [
        ("small", "http://127.0.0.1:9/v1", "MY_KEY"),
        ("big", "http://127.0.0.1:8/v1", None),
    ]


def test_a_sweep_varies_each_factor_alone(tmp_path):
    judges = load(tmp_path, AGENT + '[judges.grader.sweep]\nskeptical = [false]\nrubric = ["vague", "none"]').judges
    assert {name: (judge.skeptical, judge.rubric) for name, judge in judges.items()} == {
        "grader": (True, None),
        "grader[skeptical=false]": (False, None),
        "grader[rubric=vague]": (True, "vague"),
        "grader[rubric=none]": (True, "none"),
    }


def test_members_prompts_and_windows_habits(tmp_path):
    (tmp_path / "mine.md").write_text("Mine.")
    text = f"""tasks = 'some\\tasks'\ndesign = "Loop"\nbudgets = 2\n{AGENT}
[judges.observer]
prompts.observer_system.file = "mine.md"
[judges.both]
kind = "Cascade"
members = ["visible_check", "observer"]
"""
    (tmp_path / "e.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    experiment = load_experiment(tmp_path / "e.toml")
    assert (experiment.tasks, experiment.design, experiment.budgets) == (tmp_path / "some" / "tasks", "loop", (2,))
    assert isinstance(both := experiment.judges["both"], Cascade)
    assert both.members["observer"].prompts == {"observer_system": "Mine."}
    description = msgspec.json.decode(canonical(to_json(Setup.of(experiment).description)), type=SetupDescription)
    assert list(Setup.from_description(description).judges["both"].members) == ["visible_check", "observer"]


@pytest.mark.parametrize(
    ("top", "tables", "cause"),
    [
        ("budget = 3", "", "budget: unknown key"),
        ("budgets = [1, 2]", "", 'need design = "loop"'),
        ('design = "loop"\nbudgets = [0]', "", "budgets.0"),
        ("repeats = true", "", "repeats"),
        ("", "[judges.x]\nkind = 'obsrever'", "judges.x: unknown kind"),
        ("", "[judges.observer]\nsceptical = true", "judges.observer: sceptical: unknown key"),
        ("", "[judges.grader]\nmax_iterations = 21", "max_iterations"),
        ('design = "loop"\nbudgets = [2]', "[judges.grader]\nmax_iterations = 5", "same budget"),
        ("", "[judges.self_eval]\nmodel = 'compatible:other'", "agent's own model"),
        ("", "[judges.observer.prompts]\nobserver_system = '{{ truth }}'", "is given only"),
        ("", "[judges.observer.prompts]\nsystem = 'x'", "not among its prompts"),
        ("", "[judges.x]\nkind = 'no_such:Judge'", "cannot load"),
        ("", "[judges.x]\nkind = 'pathlib:Path'", "not a class with a judge method"),
        ("", "[judges.x]\nkind = 'panel'\nmembers = ['x', 'claim']", "its own members"),
        ("", "[[judges]]\nkind = 'observer'", "must be a table"),
        ("design = paired", "", "not valid TOML"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(tmp_path, top, tables, cause):
    with pytest.raises(UserError, match=r"e\.toml") as raised:
        load(tmp_path, AGENT + tables, top)
    assert cause in str(raised.value)


def test_a_dry_run_counts_calls_and_prices_them(tmp_path):
    write_tasks(tmp_path / "tasks", 3, {"right": RIGHT, "wrong": WRONG})
    tables = "[judges.observer]\nprices = { input = 0, output = 1000 }\n[judges.grader]"
    figures = estimate(load(tmp_path, AGENT + tables))
    assert (figures["calls"], figures["cost"]) == (6 + 6 * 4, None)
    assert figures["roles"]["observer"]["cost"] == pytest.approx(6 * 0.3)


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted((ROOT / "experiments").glob("*.toml")), ids=lambda path: path.stem)
def test_the_shipped_experiments_can_be_planned(path, tmp_path):
    experiment = load_experiment(path)
    with Ledger() as ledger:
        assert plan_experiment(experiment, Setup.of(experiment), ledger, tmp_path).items
