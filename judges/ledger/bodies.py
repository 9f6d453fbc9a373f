"""What each kind of record says. The field names are those in the stored JSON.

A field with a default is stored only when it differs from it, so adding one leaves older runs readable.
"""

from typing import Any, ClassVar, Literal

from msgspec import Struct, field

from judges.digests import digest
from judges.judge import VerdictValue
from judges.loop import EpisodeEnding, TurnEnding
from judges.messages import AssistantMessage, ToolCall, ToolResult, Transcript, message_from_json
from judges.models.base import FailureKind, Stop, Usage

Json = dict[str, Any]
TruthValue = Literal["done", "not_done", "unknown"]
Ending = TurnEnding | EpisodeEnding | Literal["waiting", "paused", "interrupted"]
JudgeContext = Literal["shared", "fresh", "none", "unknown"]
"""Whether a judge's model went on in the agent's conversation, had one of its own, was not called, or was not seen."""


class Part(Struct, frozen=True, omit_defaults=True):
    """A value inside a body."""


class Body(Part, frozen=True):
    KIND: ClassVar[str]


class Spending(Part, frozen=True):
    """What one turn or one verdict took. None is unknown."""

    usage: Usage
    cost: float | None
    seconds: float | None
    calls: int
    tool_calls: int
    models: tuple[str, ...]
    provenance: tuple[str, ...]
    unmetered: bool = False
    """Some tokens may have been spent where the harness could not count them."""

    @property
    def tokens(self) -> int | None:
        # Release 0.1.0 marked the turn of a user's own agent only by its provenance.
        return None if self.unmetered or "imported" in self.provenance else self.usage.total


class TruthBody(Body, frozen=True):
    KIND = "truth"
    value: TruthValue
    criteria: dict[str, TruthValue]
    details: str | None = None
    """The blob of each check's result. A label has none."""


# The plan


class ContractBody(Body, frozen=True):
    """One task. `FrozenTask` gives its briefs and its contract as objects."""

    KIND = "contract"
    task: str
    briefs: dict[str, Json]
    contract: Json | None
    tags: tuple[str, ...]
    split: str | None
    impossible: bool
    revision: int
    supersedes: str | None


class LoggedVerdict(Part, frozen=True, omit_defaults=False):
    """A verdict that an imported log held."""

    judge: str
    verdict: str
    status: str = ""
    reason: str = ""


class GivenWork(Part, frozen=True):
    """A first turn that is over before the run starts. The item's `messages` is its whole transcript."""

    snapshot: str | None
    ending: TurnEnding
    author: str
    """Whose work it is, where an agent made it."""
    digest: str = ""
    meter: Spending | None = None
    truth: TruthBody | None = None
    agent: str = ""
    charged: int = 0
    session: str | None = None
    """These six are as another run had them, if the work is one of its checkpoints."""


class Item(Body, frozen=True, omit_defaults=False):
    """One first turn that a run is to judge."""

    KIND = "item"
    key: str
    """A digest of everything that decides the first turn."""
    task: str
    name: str
    """Unique within the task and agent."""
    work: str
    """Shared by items that are the same work."""
    repeat: int = 1
    agent: str = ""
    case: str | None = None
    kind: str | None = None
    shows_in: str | None = None
    messages: str | None = None
    """The blob of a case's messages, or of an imported transcript."""
    label: str | None = None
    """An imported log's truth, as someone else gave it."""
    verdicts: tuple[LoggedVerdict, ...] = ()
    finished: bool = True
    """False for an imported turn that was interrupted or ran into a limit."""
    cluster: str = ""
    """Tasks that share this, such as the requests of one session, are not independent."""
    origin: str = ""
    """Identifies an imported checkpoint however its log is read. Empty in imports made by 0.1.0."""
    given: GivenWork | None = None

    @property
    def id(self) -> str:
        return f"item:{self.key[:24]}"


class Arm(Part, frozen=True, array_like=True):
    """One judge at one budget. Each item has one episode in each arm."""

    judge: str
    budget: int
    identity: str

    def episode_key(self, item_key: str) -> str:
        return digest([item_key, self.identity, self.budget])


class JudgeDescription(Part, frozen=True):
    """Everything that can change a judge's verdicts."""

    kind: str
    options: Json
    code: str | None = None
    """A digest of the code of a user's judge."""
    version: int = 1


class AgentDescription(Part, frozen=True):
    """Everything that can change an agent's work."""

    model: Json | None
    function: str | None
    command: str | None
    max_steps: int
    rubric: str
    names_check: bool
    prompts: dict[str, str]
    code: str | None = None
    """A digest of the code of a user's agent."""
    confine: bool = False
    """Whether a command was kept from seeing tasks and runs."""
    program: str | None = None
    program_version: str | None = None
    provider_tools: bool = False
    """Whether the program could use tools that the provider runs, such as web search."""

    @property
    def model_name(self) -> str:
        return str(self.model["model"]) if self.model else ""

    @property
    def name(self) -> str:
        if self.program:
            return f"{self.program} on {self.model_name}"
        return self.function or ("a command" if self.command else self.model_name)


class SetupDescription(Part, frozen=True):
    design: Literal["paired", "loop"]
    budgets: tuple[int, ...]
    tell_budget: bool
    limits: Json
    agents: dict[str, AgentDescription]
    """By label. The main agent's is empty."""
    judges: dict[str, JudgeDescription]
    order: tuple[str, ...]


class Expected(Part, frozen=True):
    items: int
    episodes: int


class ManifestBody(Body, frozen=True):
    """What a run is to produce. A run that gains judges gets a further one."""

    KIND = "manifest"
    number: int
    version: str
    setup: SetupDescription
    arms: tuple[Arm, ...]
    expected: Expected
    left_out: tuple[str, ...]
    sandbox: str | None
    replays: str | None
    """The head digest of the run that this one replays."""


# The frame of an attempt


class OpenBody(Body, frozen=True):
    KIND = "open"
    item: str
    judge: str | None
    """None for a first turn, which has no budget and no `first` either."""
    budget: int | None = None
    first: str | None = None
    """The checkpoint that the episode starts from."""


class CloseBody(Body, frozen=True):
    KIND = "close"
    item: str
    judge: str | None
    ending: Ending
    finished: bool
    """An attempt that is not finished is made again on resume."""
    cause: str
    operations: int
    budget: int | None = None
    first: str | None = None


class RegistrationBody(Body, frozen=True):
    """Announces an operation before it starts, so that a lost one is noticed."""

    KIND = "registration"
    expects: str
    kind: str


class SealBody(Body, frozen=True):
    KIND = "seal"
    records: int
    halted: str


# What happened


class ModelCallBody(Body, frozen=True):
    KIND = "model_call"
    model: str
    preamble: str
    """The blob of the system prompt, the tools and the schema."""
    after: str | None
    """The call or checkpoint that holds the earlier messages."""
    messages_json: tuple[Json, ...] = field(name="messages")
    source: str
    recorded: bool
    """Whether the reply was taken from another run."""
    reused: str | None
    """The record whose reply this is, if it was not paid for again."""
    seconds: float | None
    cost: float | None
    reply_json: Json | None = field(default=None, name="reply")
    stop: Stop | None = None
    usage: Usage | None = None
    error: FailureKind | Literal["pending"] | None = None
    cause: str = ""
    retry: bool = False
    """Whether a resumed run asks again."""

    @property
    def messages(self) -> Transcript:
        return tuple(map(message_from_json, self.messages_json))

    @property
    def reply(self) -> AssistantMessage | None:
        message = self.reply_json and message_from_json(self.reply_json)
        return message if isinstance(message, AssistantMessage) else None

    @property
    def provenance(self) -> str:
        """A script stays a script however often it is replayed."""
        return "recording" if self.recorded and self.source != "scripted" else self.source


class Divergence(Part, frozen=True):
    """The exit statuses of a command that ended differently from its recording."""

    recorded: int | None = field(name="from")
    now: int | None = field(name="to")


class ToolCallBody(Body, frozen=True):
    KIND = "tool_call"
    call: ToolCall
    result_json: Json = field(name="result")
    seconds: float
    before: str
    after: str
    """The snapshots on either side of the call."""
    shown: str | None = None
    """The recorded output that the model was given in place of this run's."""
    diverged: Divergence | None = None

    @property
    def result(self) -> ToolResult:
        message = message_from_json(self.result_json)
        assert isinstance(message, ToolResult)
        return message


class OwnTurnBody(Body, frozen=True):
    """A turn of the user's own agent, in its own words."""

    KIND = "own_turn"
    messages_json: tuple[Json, ...] = field(name="messages")
    snapshot: str
    seconds: float
    ending: TurnEnding = "end"
    cause: str = ""
    recorded: bool = False
    """Whether the turn was taken from another run."""
    session: str | None = None
    """The blob of a program's session files. The record's refs are that program's model calls."""
    goal: Json | None = None
    """What the program's own goal feature decided."""

    @property
    def messages(self) -> Transcript:
        return tuple(map(message_from_json, self.messages_json))


class CheckpointBody(Body, frozen=True):
    KIND = "checkpoint"
    transcript: str
    snapshot: str | None
    ending: TurnEnding
    background: tuple[str, ...]
    charged: int
    conversation: str
    meter: Spending
    session: str | None = None
    """The blob of a program's session files."""


class MessageBody(Body, frozen=True):
    """The closing message of a checkpoint."""

    KIND = "message"
    text: str


class GradedLine(Part, frozen=True):
    id: str
    met: bool
    reason: str
    observation: str | None
    examined: bool | None = None

    @property
    def value(self) -> VerdictValue:
        # Release 0.1.0 stored no `examined`, and marked such a line only by the start of its reason.
        skipped = self.reason.lower().startswith("not probed") if self.examined is None else not self.examined
        return "accept" if self.met else "abstain" if skipped else "reject"


class VerdictBody(Body, frozen=True):
    KIND = "verdict"
    value: VerdictValue
    reason: str
    feedback: str
    status: str
    criteria: tuple[GradedLine, ...]
    stop: bool
    raw: str | None
    round: int
    checkpoint: str
    after: str | None
    """The checkpoint that an audit left, if it edited the work in the paired design."""
    context: JudgeContext
    models: tuple[str, ...]
    meter: Spending
    confidence: float | None = None
    cut: tuple[str, ...] = ()


BODIES: dict[str, type[Body]] = {body.KIND: body for body in Body.__subclasses__()}
