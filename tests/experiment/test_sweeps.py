import pytest

import judges
from judges import Agent, Observer, UserError
from judges.experiment.setup import Setup
from judges.models import scripted
from tests.runs import competent, experiment, rows, write_tasks


def names(tmp_path, text):
    (tmp_path / "e.toml").write_text(f'tasks = "bundled"\n{text}')
    setup = Setup.of(judges.load_experiment(tmp_path / "e.toml"))
    return [judge + agent for judge in setup.judges if judge.startswith("observer") for agent in setup.agents]


def test_a_model_swept_on_both_sides_gives_four_arms(tmp_path):
    text = '[agent]\nmodel = "openai:a"\nsweep.model = ["openai:b"]\n[judges.observer]\nsweep.model = ["openai:b"]'
    assert names(tmp_path, text) == [
        "observer",
        "observer[agent.model=openai:b]",
        "observer[model=openai:b]",
        "observer[model=openai:b][agent.model=openai:b]",
    ]


def test_names_are_short_and_distinct(tmp_path):
    (tmp_path / "strict.md").write_text("Be strict.")
    prompts = (
        '[{observer_system = "One.\\nTwo."}, {observer_system = "Three."}, {observer_system = {file = "strict.md"}}]'
    )
    models = '[{model = "openai:a", params = {top_p = 0.1}}, {model = "openai:a", params = {top_p = 0.9}}]'
    assert names(tmp_path, f"[judges.observer]\nsweep.prompts = {prompts}\nsweep.model = {models}")[1:] == [
        "observer[prompts=#1]",
        "observer[prompts=#2]",
        "observer[prompts=strict]",
        "observer[model=openai:a#1]",
        "observer[model=openai:a#2]",
    ]


def test_two_arms_never_share_a_name(tmp_path):
    with pytest.raises(UserError, match="two pairs"):
        Setup.of(experiment(tmp_path, judges={"a": Observer(), "ab": Observer()}, agent_variants={"b": Agent()}))


def test_one_model_judges_another_in_the_paired_design(tmp_path):
    variant = {"[b]": Agent(model=scripted(competent, "b"))}
    panel = {"it": Observer(model=scripted(competent, "test"))}
    run = judges.run(experiment(write_tasks(tmp_path / "t"), judges=panel, agent_variants=variant), tmp_path / "run")
    columns = "item", "agent_model", "model", "independent"
    assert rows(run.verdicts, "it", *columns) == [("(from scratch)#1", "scripted:test", "scripted:test", False)]
    assert rows(run.verdicts, "it[b]", *columns) == [("(from scratch)#1[b]", "scripted:b", "scripted:test", True)]
    assert run.verdicts.query("judge in ['it', 'it[b]']").judge_identity.nunique() == 1
