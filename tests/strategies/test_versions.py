"""A stored verdict is used again only under the same version, so a judge's version must follow what it is asked."""

import pytest

import judges
from judges import Critic, Grader, Observer, Prover, SelfEval
from judges.digests import digest
from judges.judge import settings_of
from tests.runs import RIGHT, Recorder, experiment, write_tasks

# Add a line with each new version, and change none.
SCHEMAS = {
    ("SelfEval", 2): "2e4bfb5044f2",
    ("Observer", 2): "8ec51963095d",
    ("Grader", 2): "0064af047a71",
    ("Critic", 2): "be0c34db7559",
    ("Prover", 2): "16e4afd87e69",
}
# A user's or a stored prompt may use any of these, and may use only what the bundled one does.
VARIABLES = {
    SelfEval: {
        "self_eval_audit": "transcript goal used budget remaining tools may_mend turn",
        "self_eval_budget": "used budget",
    },
    Observer: {"observer_system": "skeptical", "observer_request": "evidence goal"},
    Grader: {"grader_system": "tools skeptical", "grader_request": "goal criteria evidence"},
    Prover: {"prover_request": "goal criteria findings evidence"},
}


@pytest.mark.parametrize("kind", [SelfEval, Observer, Grader, Critic, Prover])
def test_a_changed_schema_has_a_new_version(tmp_path, kind):
    model, tasks = Recorder(lambda _: "No."), write_tasks(tmp_path / "tasks", cases={"only": RIGHT})
    judges.run(experiment(tasks, model, {"it": kind()}), tmp_path / "run")
    request = model.requests[0]
    asked = digest([request.schema, [[tool.name, tool.parameters] for tool in request.tools]])[:12]
    assert SCHEMAS.get((kind.__name__, settings_of(kind()).version)) == asked, f"raise the version, and list {asked}"


@pytest.mark.parametrize("kind", VARIABLES)
def test_prompts_keep_their_variables(kind):
    prompts = {name: "".join(f"{{{{ {word} }}}}" for word in words.split()) for name, words in VARIABLES[kind].items()}
    assert kind(prompts=prompts).prompt_texts().items() >= prompts.items()
