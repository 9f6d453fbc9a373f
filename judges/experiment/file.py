"""Reading an experiment's TOML file."""

import inspect
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from judges.errors import UserError
from judges.experiment.kinds import build_judge, judge_class
from judges.experiment.settings import BUNDLED_TASKS, Agent, Experiment, Solutions
from judges.judge import Judge
from judges.models import ModelSpec
from judges.models.spec import PROVIDERS
from judges.strategies import ModelJudge
from judges.tasks.files import parse, read_text, read_toml

MODEL_KEYS = frozenset(ModelSpec.model_fields) - {"script"}
SAME_SERVER_KEYS = ("base_url", "api_key_env", "folder", "wait", "timeout", "max_retries", "check_tools")
LONGEST_NAME = 60
Table = dict[str, Any]


def load_experiment(path: str | Path, *, model: str | None = None, base_url: str | None = None) -> Experiment:
    """Read an experiment. `model` and `base_url` stand in for the agent's."""
    path = Path(path).expanduser()
    if path.is_dir():
        path /= "experiment.toml"
    return _Reader(path).read(read_toml(path), model, base_url)


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.folder = path.resolve().parent

    def read(self, data: Table, model: str | None, base_url: str | None) -> Experiment:
        if str(self.folder) not in sys.path:  # For `module:name` beside the file. Last, so that it shadows nothing.
            sys.path.append(str(self.folder))
        agent = self._table(data.get("agent", {}), "agent")
        if model:
            agent = {key: value for key, value in agent.items() if key not in MODEL_KEYS} | {"model": model}
        if base_url:
            agent["base_url"] = base_url
        self.agent_model = {key: value for key, value in agent.items() if key in MODEL_KEYS and "model" in agent}
        agents = {label: self._agent(table) for label, table in self._swept(agent, "agent", "agent.")}
        self.tables = self._table(data.get("judges", {}), "judges")
        judges = {
            f"{name}{label}": self._judge(variant, name, ())
            for name, table in self.tables.items()
            for label, variant in self._swept(self._table(table, f"judges.{name}"), f"judges.{name}")
        }
        settings = data | {"agent": agents.pop(""), "agent_variants": agents, "judges": judges}
        for key in ("tasks", "logs", "checkpoints"):
            if isinstance(data.get(key), str) and (data[key] != BUNDLED_TASKS or self._locate(data[key]).exists()):
                settings[key] = self._locate(data[key])
        if isinstance(data.get("cases"), dict):
            cases = parse(Solutions, data["cases"], f"{self.path}: cases")
            paths = {key: self._locate(getattr(cases, key)) for key in ("problems", "solutions")}
            settings["cases"] = cases.model_copy(update=paths)
        return parse(Experiment, settings, self.path)

    def _locate(self, path: str | Path) -> Path:
        return self.folder / Path(str(path).replace("\\", "/")).expanduser()

    def _table(self, value: Any, where: str) -> Table:
        if not isinstance(value, dict):
            raise UserError(f"{self.path}: {where}: must be a table, written [{where}]")
        return dict(value)

    def _swept(self, table: Table, where: str, prefix: str = "") -> Iterator[tuple[str, Table]]:
        """The table itself, then one variant for each swept value, so that every factor varies alone."""
        sweep = self._table(table.pop("sweep", {}), f"{where}.sweep")
        yield "", table
        for key, swept in sweep.items():
            values = [value for value in (swept if isinstance(swept, list) else [swept]) if value != table.get(key)]
            for word, value in zip(_short_names(values), values, strict=True):
                if key == "model" and isinstance(value, dict):
                    variant = {name: setting for name, setting in table.items() if name not in MODEL_KEYS} | value
                else:
                    variant = table | {key: value}
                yield f"[{prefix}{key}={word}]", variant

    def _options(self, table: Table, where: str, model_keys: frozenset[str] = MODEL_KEYS) -> Table:
        """Gather the model's keys into one spec, and read the prompts that are given as files."""
        options = {key: value for key, value in table.items() if key not in model_keys}
        if given := {key: value for key, value in table.items() if key in model_keys}:
            inherited = self._inherited(given.get("model"))
            if given.get("base_url") not in (None, inherited.get("base_url")):  # A key stays with its own server.
                inherited = {key: value for key, value in inherited.items() if key != "api_key_env"}
            settings = inherited | given
            if isinstance(settings.get("folder"), str):
                settings["folder"] = self._locate(settings["folder"])
            options["model"] = parse(ModelSpec, settings, f"{self.path}: {where}")
        if isinstance(options.get("program_path"), str):
            options["program_path"] = self._locate(options["program_path"])
        if isinstance(options.get("prompts"), dict):
            options["prompts"] = {
                name: read_text(self._locate(text["file"])) if isinstance(text, dict) and "file" in text else text
                for name, text in options["prompts"].items()
            }
        return options

    def _inherited(self, model: Any) -> Table:
        """The agent's model settings: all for the same model, and the server's for another on the same provider."""
        agents = self.agent_model.get("model")
        if model in (None, agents):
            return self.agent_model
        if str(model).partition(":")[0] != str(agents).partition(":")[0]:
            return {}
        return {key: value for key, value in self.agent_model.items() if key in SAME_SERVER_KEYS}

    def _agent(self, table: Table) -> Agent:
        is_own = "command" in table or "function" in table or "program" in table
        options = self._options(table, "agent", MODEL_KEYS - {"timeout"} if is_own else MODEL_KEYS)
        if isinstance(options.get("command"), str):
            options["folder"] = self.folder
        return parse(Agent, options, f"{self.path}: agent")

    def _judge(self, table: Table, name: str, within: tuple[str, ...]) -> Judge:
        where = f"judges.{name}"
        kind = table.get("kind", name)
        given = {key: value for key, value in table.items() if key not in ("kind", "sweep")}
        # A field of the judge's own is no setting of a model, whatever its name.
        judge_type = judge_class(str(kind), f"{self.path}: {where}")
        own = set(inspect.signature(judge_type).parameters)
        if issubclass(judge_type, ModelJudge) or str(given.get("model")).partition(":")[0] in PROVIDERS:
            own -= {"model"}
        options = self._options(given, where, MODEL_KEYS - own)
        if isinstance(members := options.get("members"), list):
            if name in within:
                raise UserError(f"{self.path}: {where}: is among its own members")
            options["members"] = {}
            for member in map(str, members):
                label = f"{member}-{len(options['members']) + 1}" if member in options["members"] else member
                settings = self._table(self.tables.get(member, {}), f"judges.{member}")
                options["members"][label] = self._judge(settings, member, (*within, name))
        return build_judge(str(kind), options, f"{self.path}: {where}")


def _short_names(values: list[Any]) -> list[str]:
    """A value that is long, or whose name another shares, goes by its number in the sweep."""
    words = [_word_for(value) for value in values]
    return [word if word and words.count(word) == 1 else f"{word}#{n}" for n, word in enumerate(words, 1)]


def _word_for(value: Any) -> str:
    if isinstance(value, dict):
        files = [Path(str(each["file"])).stem for each in value.values() if isinstance(each, dict) and "file" in each]
        word = str(value.get("model") or "+".join(files))
    elif isinstance(value, list):
        word = "+".join(map(str, value))
    else:
        word = str(value).lower() if isinstance(value, bool) else str(value)
    return word if len(word) <= LONGEST_NAME and word.isprintable() else ""
