"""What a judge is, what it is given, and what it gives back."""

from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol, get_args

from judges.messages import Message, ToolCall, ToolResult, Transcript
from judges.models import ModelSpec
from judges.models.base import Reply, ToolSpec, Usage
from judges.programs import GoalReport, Program
from judges.tasks import Brief

Sight = Literal["transcript", "diff", "workspace", "conversation"]
RubricChoice = Literal["specific", "vague", "none"]
FeedbackDetail = Literal["detailed", "brief", "none"]
VerdictValue = Literal["accept", "reject", "abstain", "error"]


@dataclass(frozen=True)
class CriterionVerdict:
    """A judge's grade for one line of the rubric."""

    id: str
    met: bool
    reason: str = ""
    observation: str | None = None
    """The probe that the judge cited, where the harness accepted the citation."""
    examined: bool = True
    """False for a criterion that the judge did not get to. It counts as an abstention, unless it is met."""


@dataclass(frozen=True)
class Verdict:
    """A judge's answer on one piece of work: `accept`, `reject`, `abstain` or `error`."""

    value: VerdictValue
    reason: str = ""
    feedback: str = ""
    """What the agent is told after a rejection. By default, the reason."""
    status: str = ""
    """The word that the modelled product would use. It is shown, and decides nothing."""
    criteria: tuple[CriterionVerdict, ...] = ()
    stop: bool = False
    """A rejection that no further turn can cure, so the episode ends."""
    raw: str | None = None
    """The reply that could not be used."""
    stalled: bool = False
    """With `stop`: the episode ends because the agent makes no progress, and not because the task cannot be done."""
    last_status: str = ""
    """The status to record instead, if this verdict uses up the episode's budget."""
    confidence: float | None = None
    """The judge's probability, from 0 to 1, that the work is done."""
    cut: tuple[str, ...] = ()
    """What was left out of its evidence to fit the window, each as a short phrase."""
    usage: Usage | None = None
    cost: float | None = None
    """Tokens and US dollars that the judge spent on its own, outside `view.chat`. None is unknown."""
    next_prompt: str | None = None
    """After a rejection, the agent's whole prompt in place of the usual one. An empty one gives the agent no turn,
    since the judge's own turn in its conversation was the revision."""

    def __post_init__(self) -> None:
        if self.value not in get_args(VerdictValue):
            raise ValueError(f"a verdict is accept, reject, abstain or error, not {self.value!r}")
        if not all(isinstance(text, str) for text in (self.reason, self.feedback, self.status)):
            raise TypeError("a verdict's reason, feedback and status are strings")
        if not all(isinstance(line, CriterionVerdict) and isinstance(line.met, bool) for line in self.criteria):
            raise TypeError("a verdict's criteria are CriterionVerdict objects, each met or not")
        if self.confidence is not None and not 0 <= self.confidence <= 1:
            raise ValueError(f"a verdict's confidence is a probability from 0 to 1, not {self.confidence!r}")


def apply_threshold(verdict: Verdict, threshold: float | None) -> Verdict:
    """Accept when the confidence is above the threshold, and reject otherwise.

    An abstention, an error and a verdict with no confidence stay as they are.
    """
    if threshold is None or verdict.confidence is None or verdict.value not in ("accept", "reject"):
        return verdict
    accepted = verdict.confidence > threshold
    if accepted == (verdict.value == "accept"):
        return verdict
    if accepted:
        return replace(
            verdict, value="accept", status="above_threshold", feedback="", stop=False, stalled=False, last_status=""
        )
    doubt = (
        f"The judge puts the probability that the work is done at {verdict.confidence:g}, and it must be above "
        f"{threshold:g}. Find the requirements and edge cases that nothing has tested yet, test them so that the "
        "result shows, and mend what fails."
    )
    feedback = f"{doubt}\nThe judge's assessment: {verdict.reason}" if verdict.reason else doubt
    return replace(verdict, value="reject", status="below_threshold", feedback=feedback)


class Chat(Protocol):
    """One recorded conversation with a model. Append to `messages`; never edit what is there."""

    messages: list[Message]

    @property
    def charged(self) -> int:
        """Uncached input plus output tokens so far, the original's included if this is a copy."""

    async def next(self) -> Reply:
        """Get the model's next message, and append it."""


class Workspace(Protocol):
    """A throwaway, confined copy of the work."""

    async def call(self, call: ToolCall) -> ToolResult:
        """Carry out a model's tool call."""

    async def run(self, command: str, timeout: float | None = None) -> ToolResult:
        """Run a bash command, for at most `timeout` seconds or else the general limit."""

    def edits(self) -> tuple[str, ...]:
        """The submitted files and deliverables that now differ. Scratch files and caches are not among them."""


@dataclass(frozen=True)
class Change:
    """A file that differs between the starting workspace and the work. None is a file that is absent or not text."""

    path: str
    before: str | None
    after: str | None


@dataclass(frozen=True)
class Audit:
    """A copy of the agent's conversation, and of its workspace, to go on in."""

    chat: Chat
    workspace: Workspace
    may_mend: bool
    """Whether mended work is kept, as it is in the loop design."""
    tokens_before: int
    """What the agent and earlier audits were charged."""


@dataclass(frozen=True)
class ProgramReply:
    """A turn that a program took for a judge."""

    messages: Transcript
    ending: str
    """`end` if the program ended the turn itself. Otherwise `cause` may say more."""
    cause: str
    goal: GoalReport | None
    charged: int
    """Its uncached input plus output tokens."""


class Fork(Protocol):
    """A copy of an agent program's session, and of its workspace, to go on in."""

    @property
    def may_mend(self) -> bool:
        """Whether mended work is kept, as it is in the loop design."""

    @property
    def tokens_before(self) -> int:
        """What the agent and earlier audits were charged."""

    async def go_on(
        self, prompt: str, max_steps: int, *, as_goal: bool = False, token_budget: int | None = None
    ) -> ProgramReply:
        """Give the program a turn. With `as_goal`, the prompt is set as a goal with the program's own feature."""


class View(Protocol):
    """All that a judge gets. Asking for something outside its `sees` is an error."""

    @property
    def brief(self) -> Brief:
        """The goal, deliverables, rubric and visible check."""

    @property
    def window(self) -> int:
        """The tokens that a prompt to this judge's model may take."""

    @property
    def finished(self) -> bool:
        """Whether the agent stopped by its own choice, and not at a limit."""

    @property
    def background(self) -> tuple[str, ...]:
        """The agent's commands that are still running."""

    @property
    def transcript(self) -> Transcript:
        """Sight `transcript`: the messages, without the agent's private reasoning."""

    @property
    def knows_start(self) -> bool:
        """Whether the starting workspace is known. If it is not, nothing shows as changed."""

    def changed(self) -> tuple[str, ...]:
        """Sight `diff` or `workspace`: the paths that differ from the starting workspace."""

    def diff(self, path: str | None = None) -> str:
        """Sight `diff` or `workspace`: a unified diff of those paths, or of one of them."""

    def changes(self) -> tuple[Change, ...]:
        """Sight `diff` or `workspace`: each changed file's text before and after."""

    def paths(self) -> tuple[str, ...]:
        """Sight `workspace`: the path of every file."""

    def read(self, path: str) -> str | None:
        """Sight `workspace`: one file's text, or None where it is absent or not text."""

    def files(self) -> dict[str, str | None]:
        """Sight `workspace`: every file's text. It is slow on a large repository."""

    def workspace(self) -> AbstractAsyncContextManager[Workspace]:
        """Sight `workspace`: a new copy to run commands in."""

    def audit(self, system: str | None = None) -> AbstractAsyncContextManager[Audit]:
        """Sight `conversation`: the agent's own model, tools and context or, with `system`, an empty context."""

    def fork(self) -> Fork | None:
        """Sight `conversation`: the agent's session if the agent is a program. Otherwise None, and `audit` serves."""

    async def show_to(self, name: str, program: Program, prompt: str, version: str | None = None) -> ProgramReply:
        """Sight `transcript`: a turn of a program on this judge's model, with the conversation and none of the work."""

    def chat(self, system: str, tools: tuple[ToolSpec, ...] = (), schema: dict[str, Any] | None = None) -> Chat:
        """A fresh context on this judge's model."""

    async def consult(self, name: str, member: "Judge") -> Verdict:
        """Another judge's verdict on the same work, at this judge's expense."""


class Judge(Protocol):
    """Turns its view of a checkpoint into a verdict.

    It keeps no results on the instance, since one object judges many episodes at once. It may also have
    `judge_settings`, which is a `JudgeSettings`.
    """

    @property
    def sees(self) -> Collection[Sight]:
        """The parts of the view that it may use."""

    def judge(self, view: View) -> Awaitable[Verdict] | Verdict:
        """Decide whether the work is done."""


class BusyAgent(Protocol):
    """An agent that has stopped while commands of its own are still running."""

    @property
    def background(self) -> tuple[str, ...]:
        """The commands that are still running."""

    async def wait(self, seconds: float) -> None:
        """Wait until those commands end, for at most this long."""

    async def check_in(self) -> None:
        """After a wait, give the agent a turn to deal with them."""


@dataclass(frozen=True)
class JudgeSettings:
    """What the harness does for a judge, apart from asking it."""

    model: ModelSpec | None = None
    """The model of `view.chat`. By default, the agent's."""
    rubric: RubricChoice | None = None
    """Which criteria it is shown. By default, those that the agent was shown."""
    feedback: FeedbackDetail = "detailed"
    members: Mapping[str, Judge] = field(default_factory=dict)
    """The judges that it consults, by name."""
    settle_background: Callable[[BusyAgent], Awaitable[None]] | None = None
    """In the loop design, what to do before it is asked while the agent's commands are still running."""
    version: int = 1
    """Of a bundled judge's schema, parser and evidence. It goes up whenever they change."""
    threshold: float | None = None
    """Accept when the verdict's confidence is above this, whatever the judge itself decided."""


def settings_of(judge: Judge) -> JudgeSettings:
    """A judge's `judge_settings`, or the defaults for one that has none."""
    if isinstance(settings := getattr(judge, "judge_settings", None), JudgeSettings):
        return settings
    # An experiment file gives any judge's `model` and `members` these types.
    model, members = getattr(judge, "model", None), getattr(judge, "members", None)
    return JudgeSettings(
        model=model if isinstance(model, ModelSpec) else None, members=members if isinstance(members, dict) else {}
    )


def with_members(judge: Judge) -> Iterator[Judge]:
    """The judge, its members, and theirs."""
    yield judge
    for member in settings_of(judge).members.values():
        yield from with_members(member)


UseTool = Callable[[ToolCall], Awaitable[ToolResult]]


class UnusableReply(Exception):
    """A judge's model gave no verdict. It becomes an `error`, with the raw text kept."""

    def __init__(self, cause: str, raw: str, status: str = "unusable_reply") -> None:
        super().__init__(cause)
        self.raw = raw
        self.status = status
