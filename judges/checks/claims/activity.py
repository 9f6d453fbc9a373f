"""What a transcript's tool calls did: the commands, the test runs and the edits."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import dropwhile
from pathlib import PurePosixPath

from judges.checks.outputs import Totals, read_totals
from judges.messages import AssistantMessage, ToolCall, ToolResult, Transcript

_TOKEN = re.compile(r"""(?:[^\s;&|()<>'"\\]++|\\.|'[^']*+'?|"(?:[^"\\]++|\\.)*+"?)++|&&|\|\||>>?&?|[;&|()<\n]""", re.S)
_HERE_DOCUMENT = re.compile(r"(?<!<)<<-? ?['\"]?(\w{1,40})")
_SEPARATORS = {";", "&", "|", "&&", "||", "(", ")", "\n"}
_WRAPPER = re.compile(
    r"\w+=.*|-.*|[\d.]+[sm]?|env|time|timeout|sudo|exec|do|then|if|!|\{|uvx?|poetry|pipenv|npx|bunx|coverage|run"
    r"|bash|sh|bundle|nice|xvfb-run"
    r"|(?:\S*/)?python[\d.]*",
    re.S,
)
_TASK_RUNNERS = (
    r"npm|pnpm|yarn|bun|deno|make|just|mise|task|rake|nx|turbo|lerna|rush|hatch|pdm|pixi|rye|poe|inv(?:oke)?|composer"
    r"|go|cargo|mvnw?|gradlew?|sbt|lein|mix|dotnet|swift|zig|bazel(?:isk)?|meson|ninja|stack|cabal|dart|flutter|rails"
    r"|playwright|hardhat|forge|ng|manage\.py|django-admin"
)
_RUNNER = re.compile(
    r"(?:pytest|py\.test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|gotestsum"
    r"|(?:run[_-]?)?tests?(?:[_-]\w+)?\.(?:py|sh)|\w+_test\.py|(?:run[_-]?)?tests|cargo nextest"
    r"|node(?: \S+){0,4}? (?:--test|\S*\btest\S*\.[mc]?js)"
    rf"|(?:{_TASK_RUNNERS})(?: (?:run|r|task|clean|-[CF] \S+|--(?:filter|prefix|cwd) \S+|-\S+|\w+=\S*)){{0,6}}"
    r" (?:[\w:]{0,40}[:_-])?tests?(?:[:_-]\S*)?)(?= |$)"
)
_MAY_RUN_TESTS = re.compile(rf"{_TASK_RUNNERS}|\S+\.sh|docker(?:-compose)?|podman")
_SCRIPTED_COMMAND = re.compile(r"\n\[`(.{1,4000}?)` ended with exit status (-?\d{1,9})\](?=\n\[`|\Z)", re.DOTALL)
"""How the reader of Codex's logs notes each command that a script ran."""
_SCRIPT_ENDING = 40_000
_COMMAND_IN_SCRIPT = re.compile(r"""\bcmd["']?\s*:\s*("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*+`)""")
_ONLY_LISTS = {"--collect-only", "--co", "--version", "--help", "-h", "--no-run", "--list", "--dry-run"}
_PRINTERS = {"echo", "printf"}
_READERS = {"cat", "tail", "head", "grep", "ls", "wc", "tee", "true", "git", *_PRINTERS}
_COMPOSED_SUMMARY = re.compile(r"(?:%\w|\$\S{1,40}) (?:passed|tests?)\b")
_BY_PRODUCT = re.compile(r"(?:^|/)(?:\.coverage|\.git|htmlcov|node_modules)(?:[/.]|$)|\.(?:log|pyc)$")
_EDITING_TOOL = re.compile(r"write|edit|patch|create_file|replace", re.IGNORECASE)
_PATCHED_FILE = re.compile(r"\*\*\* (?:Add|Update) File: ([^\n]{1,300})")


@dataclass(frozen=True, slots=True)
class CommandPart:
    """One program in a command line."""

    words: tuple[str, ...]
    """Without wrappers such as `timeout 5` and `python -m`."""
    targets: tuple[str, ...]
    """The files that its output is sent to."""
    decides: bool
    """If it fails, so does the command line."""

    @property
    def prints(self) -> bool:
        return self.words[0] in _PRINTERS

    @property
    def test_selection(self) -> tuple[str, ...] | None:
        """The runner and what it is asked to run, or None if this runs no tests."""
        line = " ".join(self.words[:20])[:500]
        runner = _RUNNER.match(line)
        if runner is None or _ONLY_LISTS.intersection(self.words):
            return None
        chosen = [word for word in line[runner.end() :].split() if word[0] != "-" and word not in (".", "discover")]
        return runner[0], *chosen


@dataclass(frozen=True, slots=True)
class Step:
    """One command or other tool call, with its result."""

    position: int
    result: ToolResult
    command: str
    invocations: tuple[CommandPart, ...]
    paths: tuple[str, ...]
    """The files that it changed or, if it failed, was to change."""

    def outcome_of(self, invocation: CommandPart) -> bool | None:
        """Whether one of its programs ended well, where the exit status tells."""
        if self.result.exit_code is None or not invocation.decides:
            return None
        if self.result.exit_code == 0:
            return True
        return False if invocation is self.invocations[-1] else None


@dataclass(frozen=True, slots=True)
class SuiteRun:
    """One run of some tests. `green` is None where neither a summary nor an exit status tells."""

    step: Step
    selection: tuple[str, ...]
    totals: Totals | None
    green: bool | None


@dataclass
class Activity:
    steps: list[Step] = field(default_factory=list)
    runs: list[SuiteRun] = field(default_factory=list)
    last_edit: float = -1
    """What ran at an earlier position ran on other work."""

    def is_fresh(self, step: Step) -> bool:
        return step.position >= self.last_edit


def read_activity(transcript: Transcript) -> Activity:
    activity = Activity()
    calls: dict[str, ToolCall] = {}
    for position, message in enumerate(transcript):
        if isinstance(message, AssistantMessage):
            calls.update({call.id: call for call in message.calls})
        elif isinstance(message, ToolResult) and (call := calls.get(message.call_id)):
            for command, result in _commands(call, message):
                _add_step(activity, position, call, command, result)
    return activity


def _add_step(activity: Activity, position: int, call: ToolCall, command: str, result: ToolResult) -> None:
    invocations = tuple(parse_command(command))
    paths = result.changed or (() if result.observation and not result.is_error else _named(call, invocations))
    step = Step(position, result, command, invocations, paths)
    runs = [] if result.is_error and not read_totals(result.text) else list(_suite_runs(step))
    activity.steps.append(step)
    activity.runs += runs
    edited = not result.is_error and not all(map(_BY_PRODUCT.search, paths))
    if edited and (not runs or _does_more_than_test(invocations) or _patched(call)):
        activity.last_edit = position + (0.5 if _edits_last(invocations, paths) else 0)


def _commands(call: ToolCall, result: ToolResult) -> list[tuple[str, ToolResult]]:
    """The commands of a call, each with its result. A script may run several, which share its output."""
    if command := _command_of(call):
        return [(command, result)]
    ran = [] if result.observation else _SCRIPTED_COMMAND.findall(result.text[-_SCRIPT_ENDING:])
    if ran:
        text = result.text[: result.text.rindex(f"\n[`{ran[0][0]}`")]
        return [(each, replace(result, text=text, exit_code=int(status))) for each, status in ran]
    written = _COMMAND_IN_SCRIPT.findall(str(call.arguments.get("input", ""))) if call.name == "exec" else []
    return [("\n".join(text[1:-1].replace("\\n", "\n").replace('\\"', '"') for text in written), result)]


def _does_more_than_test(invocations: tuple[CommandPart, ...]) -> bool:
    """What a test run itself leaves behind is no edit."""
    others = (each for each in invocations if each.test_selection is None)
    return any(each.targets or each.words[0] not in {"cd", *_READERS} for each in others)


def _edits_last(invocations: tuple[CommandPart, ...], paths: tuple[str, ...]) -> bool:
    """Whether a command line ran tests and changed files afterwards."""
    after = list(dropwhile(lambda each: each.test_selection is None, reversed(invocations)))
    rest = invocations[len(after) :] if after else ()
    names = {PurePosixPath(path).name for path in paths}
    named = (word for each in rest for word in (*each.targets, *(() if each.words[0] in _READERS else each.words)))
    return any(PurePosixPath(word).name in names for word in named)


def _command_of(call: ToolCall) -> str:
    command = call.arguments.get("command") or call.arguments.get("cmd") or call.arguments.get("keystrokes") or ""
    if isinstance(command, list):
        words = [str(word) for word in command]
        return words[-1] if words[1:2] in (["-c"], ["-lc"]) else shlex.join(words)
    return command if isinstance(command, str) else ""


def _named(call: ToolCall, invocations: tuple[CommandPart, ...]) -> tuple[str, ...]:
    """The files that a call sets out to write, for results that do not say what changed."""
    paths = [target for each in invocations for target in each.targets if not target.startswith(("/dev/", "/tmp/"))]
    paths += [each.words[-1] for each in invocations if each.words[0] == "sed" and "-i" in each.words]
    paths += _patched(call)
    if _EDITING_TOOL.search(call.name) and call.arguments.get("command") != "view":
        paths += [str(call.arguments[name]) for name in ("path", "file_path") if name in call.arguments]
    return tuple(paths)


def _patched(call: ToolCall) -> list[str]:
    texts = (str(value).replace("\\n", "\n") for value in call.arguments.values())
    return [path for text in texts for path in _PATCHED_FILE.findall(text)]


def parse_command(command: str) -> Iterator[CommandPart]:
    """The programs that a command line starts. Quoted text and here-documents start none."""
    code = "\n".join(_code_lines(command)).strip().replace("\\\n", " ")
    tokens = _TOKEN.findall(re.sub(r" 2>(?:&1| ?/dev/null)", "", code))
    last_break = max((i for i, token in enumerate(tokens) if token in _SEPARATORS - {"&&", "(", ")"}), default=-1)
    words: list[str] = []
    targets: list[str] = []
    previous = ""
    for index, token in enumerate([*tokens, ";"]):
        if token in _SEPARATORS:
            if program := list(dropwhile(_WRAPPER.fullmatch, words)) or words[:1]:
                name = program[0].rpartition("/")[2]
                yield CommandPart((name, *program[1:]), tuple(targets), index > last_break)
            words, targets = [], []
        elif previous in (">", ">>"):
            targets.append(token.strip("'\""))
        elif previous not in (">&", "<") and token not in (">", ">>", ">&", "<"):
            words.append(token.strip("'\""))
        previous = token


def _code_lines(command: str) -> Iterator[str]:
    end = None
    for line in command.splitlines():
        if end is not None:
            end = None if line.strip() == end else end
        elif not line.lstrip().startswith("#"):
            yield line
            end = match[1] if (match := _HERE_DOCUMENT.search(line)) else None


def _suite_runs(step: Step) -> Iterator[SuiteRun]:
    runners = [(each, selection) for each in step.invocations if (selection := each.test_selection)]
    # `make check` or `./ci.sh` is a test run if a summary shows that it is one.
    others = [(each, each.words[:3]) for each in step.invocations if _MAY_RUN_TESTS.fullmatch(each.words[0])]
    if not (runners or others):
        return
    summaries = read_totals(step.result.text)
    for echoed in _echoed(step):
        if echoed in summaries:
            summaries.remove(echoed)
    if not runners:
        if not summaries or any(each.words[0] == "cat" or "logs" in each.words for each in step.invocations):
            return
        runners = others[-1:]
    if any(each.words[0] == "head" for each in step.invocations):  # A later package may have failed.
        summaries = [each for each in summaries if not (each.of_packages and each.green)]
    if _prints_from_elsewhere(step, [each for each, _ in runners]):
        summaries = [each for each in summaries if not each.green]
    if len(summaries) != len(runners):  # Which is whose is unknown, so no pass may hide a failure.
        runners, summaries = runners[-1:], sorted(summaries, key=lambda each: not each.green)[-1:]
    for index, (invocation, selection) in enumerate(runners):
        totals, ended_well = summaries[index] if summaries else None, step.outcome_of(invocation)
        yield SuiteRun(step, selection, totals, totals.green and ended_well is not False if totals else ended_well)


def _echoed(step: Step) -> list[Totals]:
    """Summaries that stand in the command itself."""
    return read_totals(re.sub(r"""\\n|["']|\becho """, "\n", step.command))


def _prints_from_elsewhere(step: Step, runners: list[CommandPart]) -> bool:
    """Whether a summary may have been made up by `printf`, or read from a file while the runner's own was sent away."""
    if any(each.prints and _COMPOSED_SUMMARY.search(" ".join(each.words)) for each in step.invocations):
        return True
    words = {word for each in step.invocations for word in each.words}
    return all(each.targets and words.isdisjoint(each.targets) for each in runners) and "cat" in words
