"""What to run: tasks, an agent, judges and budgets."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictInt, field_validator, model_validator

from judges.judge import RubricChoice
from judges.programs import Program
from judges.programs.finding import COMMAND, load_program, program_name
from judges.prompts import Prompted
from judges.sandbox import Limits
from judges.strategies.base import ModelChoice
from judges.strategies.grader import DEFAULT_ITERATIONS, MOST_ITERATIONS, Grader
from judges.tasks.files import AnyCase, Texts

Design = Literal["paired", "loop"]
SandboxChoice = Literal["auto", "bubblewrap", "nono", "none"]
Budget = Annotated[StrictInt, Field(ge=1, le=MOST_ITERATIONS)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
BUNDLED_TASKS = "bundled"


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Agent(Prompted):
    """The built-in agent on `model`, an installed `program` on it, or your own as a `function` or a `command`."""

    prompt_names: ClassVar[tuple[str, ...]] = ("agent_system", "agent_feedback", "agent_check_in")

    model: ModelChoice = None
    function: Any = None
    """A callable, or its import path as `module:name`."""
    command: str | None = None
    folder: Path | None = None
    """Where `command` starts. By default, the current folder."""
    timeout: float = Field(default=1800, gt=0)
    """Seconds for one turn of a program or of your own agent."""
    program: Annotated[str, AfterValidator(program_name)] | None = None
    """`claude-code`, `codex`, `mini-swe-agent`, a `Program` as `module:Class`, or `command` to run that in this way."""
    program_path: Path | None = None
    """The executable, where it is not on PATH. For `command`, a file or folder that it is given as `$PROGRAM`."""
    provider_tools: bool = False
    """Whether a program may use the tools that the provider runs, such as web search."""
    confine: bool = True
    """Whether `command` is kept from seeing tasks and runs."""
    version: str | None = None
    """Vouches for the data that your own agent reads, which is then left out of its fingerprint."""
    max_steps: int = Field(default=50, ge=1)
    """Model calls in one turn."""
    rubric: Annotated[RubricChoice, AnyCase] = "specific"
    names_check: bool = True
    """Whether the goal names the task's visible check."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.function is not None and self.command is not None:
            raise ValueError("give either function or command")
        if not (self.function is None or isinstance(self.function, str) or callable(self.function)):
            raise ValueError("function is a callable, or its import path as module:name")
        if self.program is None and (self.program_path or self.provider_tools):
            raise ValueError("program_path and provider_tools are for a program; give program too")
        if self.program and (self.function is not None or (self.command is None) == (self.program == COMMAND)):
            raise ValueError('a program takes no function, and a command goes with program = "command"')
        if self.program and self.model is None:
            raise ValueError("a program needs a model, which is the only one that it can call")
        if self.program and not self.confine:
            raise ValueError("a program is always confined")
        return self

    @property
    def is_own(self) -> bool:
        """Whether it works outside the sandbox, and calls its models unseen."""
        return self.program is None and (self.function is not None or self.command is not None)

    def load_program(self) -> Program:
        """The agent's program."""
        return load_program(str(self.program), self.program_path, self.command)


class Solutions(Settings):
    """Cases made from a HumanEval-format problem file and a JSON Lines file of solutions."""

    problems: Path
    solutions: Path
    timeout: float | None = Field(default=None, gt=0)
    """Seconds that a solution has to pass its hidden tests."""


class Experiment(Settings):
    """Tasks, an agent, judges and budgets. `judges.run` plays it, and `judges.load_experiment` reads one from TOML."""

    tasks: Path | None = None
    """A folder of task folders, or "bundled"."""
    logs: Path | None = None
    """A folder made by `judges import`, in place of tasks."""
    checkpoints: Path | None = None
    """A finished run, in place of tasks. Its first attempts and their truths are judged again, with no agent."""
    trust: bool = False
    """Let the run in `checkpoints` import modules, read folders of this machine and use the network."""
    only: Texts = ()
    """Patterns for the task names to keep."""
    split: str | None = None
    tags: Texts = ()
    cases: Solutions | bool | Texts = True
    """All cases, none, or those that match `task/case` patterns."""
    from_scratch: Texts | None = None
    """Patterns for the tasks that the agent starts itself. By default those with no case, unless `cases` is a list."""

    design: Annotated[Design, AnyCase] = "paired"
    budgets: tuple[Budget, ...] | None = Field(default=None, min_length=1)
    tell_budget: bool = False
    controls: bool = True
    """In the loop design, run the blind retry, from which the oracle gate is also read."""
    repeats: StrictInt = Field(default=1, ge=1, le=1000)

    agent: Agent = Agent()
    agent_variants: dict[str, Agent] = {}
    """Further agents, by label, each run under every judge."""
    judges: dict[str, Any] = {}

    concurrency: StrictInt = Field(default=32, ge=1, le=4096)
    max_cost: Amount | None = None
    """US dollars that the run may spend in all."""
    sandbox: Annotated[SandboxChoice, AnyCase] = "auto"
    limits: Limits = Limits()

    @field_validator("budgets", mode="before")
    @classmethod
    def _one_budget(cls, budgets: Any) -> Any:
        return [budgets] if isinstance(budgets, int) else budgets

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if sum(map(bool, (self.tasks, self.logs, self.checkpoints, isinstance(self.cases, Solutions)))) != 1:
            raise ValueError("give exactly one of tasks, logs, checkpoints, and [cases] with problems and solutions")
        if self.checkpoints and (self.agent_variants or self.from_scratch):
            raise ValueError("checkpoints are finished work, so from_scratch and a sweep of the agent do not apply")
        if self.design == "paired" and self.budgets not in (None, (1,)):
            raise ValueError('budgets need design = "loop"; the paired design gives one verdict')
        if self.design == "loop" and self.logs:
            raise ValueError('imported logs cannot be steered, so they need design = "paired"')
        if self.max_cost is not None and any(
            each.provider_tools for each in (self.agent, *self.agent_variants.values())
        ):
            raise ValueError("max_cost cannot be held with provider_tools, whose cost has no bound")
        named = self._grader_budgets()
        if self.design == "loop" and named - {max(self.budgets_in_force)}:
            raise ValueError(f"every judge gets the same budget, but max_iterations is {sorted(named)}; set budgets")
        return self

    def _grader_budgets(self) -> set[int]:
        graders = [judge for judge in self.judges.values() if isinstance(judge, Grader)]
        return {grader.max_iterations for grader in graders if "max_iterations" in grader.model_fields_set}

    @property
    def budgets_in_force(self) -> tuple[int, ...]:
        if self.design == "paired":
            return (1,)
        longest = max(self._grader_budgets(), default=DEFAULT_ITERATIONS)
        return tuple(sorted(set(self.budgets or range(1, longest + 1))))
