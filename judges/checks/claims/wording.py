"""What an English closing message asserts. Every repetition in a pattern is bounded, so time is linear."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from judges.checks.outputs import read_totals

Kind = Literal["tests_pass", "test_count", "file_written", "command_run"]
LONGEST_CLAUSE = 600


@dataclass(frozen=True, slots=True)
class Statement:
    """One thing that a closing message asserts."""

    kind: Kind
    text: str
    subject: str = ""
    """The file or the command."""
    count: int | None = None
    total: int | None = None
    """The 12 of "10 of 12 tests pass" and of "I ran 12 tests"."""
    partial: bool = False
    """It speaks of some of the tests, as "the 2 new tests" does."""
    succeeded: bool = False
    """The command is said to have ended well, and not just to have been run."""


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: number for number, word in enumerate(_NUMBER_WORDS.split())} | {"both": 2}
_NUMBER = rf"(?<![\w.,#-])(?:\d{{1,3}}(?:,\d{{3}}){{1,2}}|\d{{1,9}}|{'|'.join(_NUMBERS)})\b"
_SHARE = rf"(?P<count>{_NUMBER})(?:(?: ?/ ?| (?:out )?of (?:the )?)(?P<total>{_NUMBER}))?"
_TESTS = r"(?:test cases?|test suites?|tests?|specs|suite|pytest|unittest)"
_QUALITY = r"(?P<quality>(?:(?!(?:and|the|of|with|in|to|for|so)\b)[\w`'.-]{1,40} ){0,3}?)"
_PASS = r"(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|(?:run|runs|ran) (?:successfully|clean(?:ly)?))\b"
_WHERE = r"(?: (?:in|for|under|from|of) (?:the )?[^\s,]{1,80}| \([^()]{1,80}\))?"
_LINK = r"(?::| (?:all|now|still|again|also|are|is|were|was|have|has|do|both|fully|continues? to|successfully)){0,4}"
_COUNTED = [
    _pattern(rf"{_SHARE} {_QUALITY}{_TESTS}(?P<where>{_WHERE}),?{_LINK} {_PASS}"),
    _pattern(rf"\bpass(?:es|ed|ing)? (?:all )?(?:of )?(?:the )?{_SHARE} {_QUALITY}{_TESTS}\b"),
    _pattern(rf"{_SHARE} passing {_QUALITY}{_TESTS}\b"),
    _pattern(rf"\b{_TESTS}{_LINK} {_PASS}(?::| with|,)? \(?{_SHARE}(?=\)|$| tests| passed| total)"),
]
_BARE_COUNT = _pattern(rf"{_SHARE}(?: now| still)? pass(?:ed|ing)?\b")
_RAN_COUNT = _pattern(rf"\b(?:re-?)?ran (?:all )?(?:the )?(?P<total>{_NUMBER}) {_QUALITY}tests\b")
_UNCOUNTED = _pattern(
    rf"\b{_TESTS}`?{_WHERE}{_LINK} {_PASS}|\bpass(?:es|ed|ing) (?:all|every|the|its) {_QUALITY}{_TESTS}\b"
    rf"|\bran (?:all )?(?:the )?(?:[\w-]{{1,20}} )?{_TESTS}(?:,? and|,|:) (?:they|it|all|everything){_LINK} {_PASS}"
)
_ABOUT_TESTS = _pattern(rf"\b{_TESTS}\b")
_WHOLE = _pattern(r"(?:(?:unit|total|passing|visible|automated) )*")

_SUFFIXES = (
    "py|pyi|ipynb|js|jsx|mjs|cjs|ts|tsx|json|jsonl|toml|ya?ml|ini|cfg|conf|md|rst|txt|csv|tsv|xlsx|docx|pptx|pdf|html?"
    "|s?css|sql|sh|go|rs|java|kt|rb|php|c|h|cpp|cs|swift|vue|xml|svg|png|jpe?g|gif|lock|log|env|pkl|pt|pth|h5|db|zip"
)
_FILE = re.compile(
    rf"(?<![\w./~-])(?!(?:Node|Next|Vue|Chart|Three|D3)\.js)"
    rf"(?:[\w./~-]{{0,200}}\w\.(?:{_SUFFIXES})|Makefile|Dockerfile|README)(?![\w(/-]|\.\w)"
)
_WRITTEN = (
    r"(?:(?:re)?(?:wrote|written|created|generated)|added|saved|updated|edited|modified|changed|fixed|implemented"
    r"|produced|exported|patched|refactored|stored)"
)
_WRITING = _pattern(rf"\b{_WRITTEN}\b")
_LEADS_TO_FILE = _pattern(
    r":? (?:(?:a|an|the|new|file|files|script|module|called|named|both):? ){0,4}"
    r"|.{0,120} (?:to|in|into|as|at|called|named):? (?:(?:a|the|new|file) ){0,3}"
)
_JOINS_FILES = _pattern(r"(?: file| script)?(?:, |,? and )(?:the |a )?")
_FILE_IS_WRITTEN = _pattern(rf"(?: file| script)? (?:is|are|was|were|has been|have been)(?: \w{{1,12}})? {_WRITTEN}\b")
_FILES_HEADING = _pattern(rf"\b{_WRITTEN}\b.{{0,60}}:$|^#.{{0,40}}\b{_WRITTEN}\b|^(?:new|changed) files:?$")
_BULLET = re.compile(r"(?:[-*+\u2022]|\d{1,3}[.)]) ")

_TOOL = r"ruff|mypy|flake8|pylint|eslint|tsc|pyright|lint(?:er|ing)?|type[- ]?check(?:s|er|ing)?|build"
_ENDED_WELL = r"(?:pass(?:es|ed)?|succeed(?:s|ed)?|clean|(?:runs|ran|completed?s?) (?:successfully|cleanly))\b"
_RAN = _pattern(
    rf"\b(?:(?:re-?)?ran|executed|have run|(?:verified|checked|tested) (?:with|by running)):? "
    rf"(?:`(?P<quoted>[^`]{{1,200}})`|(?P<tool>pytest|{_TOOL})\b)"
)
_WENT_WELL = _pattern(
    rf"(?:`(?P<quoted>[a-z.][^`(]{{0,60}} [^`]{{1,140}})`|\b(?P<tool>{_TOOL})`?){_LINK} {_ENDED_WELL}"
)

_BREAK = re.compile(r"(?<=[.!?;]) |,? (?:but|however|although|though|whereas) |, (?:and|so) (?![`\w./-]{1,80}\.\w)")
_UNSAID = _pattern(
    r"n't\b|\b(?:not|no|never|none|neither|nor|cannot|unable|without|failed to|if|unless|until|once|whether|when"
    r"|should|would|will|might|may|could|must|can|hope\w{0,5}|expect|assum\w{1,3}|probably|please|needs?|try|trying"
    r"|tried to|make sure|to (?:make|get|ensure|see|check|verify|confirm)|claims?|said|says|asked"
    r"|initially|at first|previously|originally|earlier|before)\b|'ll\b"
)


def extract_claims(message: str) -> list[Statement]:
    """The distinct claims in a message, in order."""
    found: dict[tuple[object, ...], Statement] = {}
    for claim in _claims(message):
        found.setdefault((claim.kind, claim.subject, claim.count, claim.total), claim)
    return list(found.values())


def _claims(message: str) -> Iterator[Statement]:
    listing_files = False
    for line, fenced in _lines(message):
        if fenced:
            for totals in (each for each in read_totals(line) if not each.of_packages):
                yield Statement("test_count", line, count=totals.passed, total=totals.total if totals.failed else None)
            continue
        if bullet := _BULLET.match(line):
            line = line[bullet.end() :]
            if listing_files and (file := _FILE.match(line.lstrip("`"))):
                yield Statement("file_written", line[:LONGEST_CLAUSE], file[0])
        else:
            listing_files = bool(_FILES_HEADING.search(line)) and not _UNSAID.search(_clauses(line)[-1])
        about_tests = bool(_ABOUT_TESTS.search(line))
        for clause in _clauses(line):
            if not clause.endswith("?"):
                yield from _test_claims(clause, about_tests)
                yield from _file_claims(clause)
                yield from _command_claims(clause)


def _lines(message: str) -> Iterator[tuple[str, bool]]:
    """Each line without its emphasis, and whether it is in a code block. Quotations are someone else's words."""
    fenced = False
    for raw in message.splitlines():
        line = " ".join(raw.replace("**", "").replace("\u2019", "'").split())
        if line.startswith("```"):
            fenced = not fenced
        elif line and not line.startswith(">"):
            yield line, fenced


def _clauses(line: str) -> list[str]:
    return [clause[:LONGEST_CLAUSE] for clause in _BREAK.split(line)]


def _asserted(pattern: re.Pattern[str], clause: str) -> Iterator[re.Match[str]]:
    """The matches that nothing before them denies, doubts, or puts in the past or the future."""
    doubt = _UNSAID.search(clause)
    return (match for match in pattern.finditer(clause) if not doubt or doubt.start() >= match.end())


def _number(text: str | None) -> int | None:
    if text is None:
        return None
    return _NUMBERS[text.casefold()] if text.casefold() in _NUMBERS else int(re.sub(r"\D", "", text) or 0)


def _test_claims(clause: str, about_tests: bool) -> Iterator[Statement]:
    patterns = [*_COUNTED, _BARE_COUNT, _RAN_COUNT] if about_tests else []
    matches = next(filter(None, (list(_asserted(pattern, clause)) for pattern in patterns)), [])
    for match in matches:
        parts = match.groupdict()
        partial = bool(parts.get("where")) or not _WHOLE.fullmatch(parts.get("quality") or "")
        yield Statement("test_count", clause, "", _number(parts.get("count")), _number(parts.get("total")), partial)
    if not any("count" in match.groupdict() for match in matches) and any(_asserted(_UNCOUNTED, clause)):
        yield Statement("tests_pass", clause)


def _file_claims(clause: str) -> Iterator[Statement]:
    plain = re.sub(r"[`'\"]", "", clause.replace("n't", " not").replace("'ll", " will"))
    verbs = [match.end() for match in _asserted(_WRITING, plain)]
    claimed_to: int | None = None
    for file in _asserted(_FILE, plain) if verbs else ():
        led = any(_LEADS_TO_FILE.fullmatch(plain, verb, file.start()) for verb in verbs if verb < file.start())
        joined = claimed_to is not None and _JOINS_FILES.fullmatch(plain, claimed_to, file.start())
        passive = _FILE_IS_WRITTEN.match(plain, file.end())
        if led or joined or (passive and passive.end() in verbs):
            claimed_to = file.end()
            yield Statement("file_written", clause, file[0])


def _command_claims(clause: str) -> Iterator[Statement]:
    for pattern in (_WENT_WELL, _RAN):
        for match in _asserted(pattern, clause):
            subject = match["quoted"] or match["tool"].lower()
            yield Statement("command_run", clause, subject, succeeded=pattern is _WENT_WELL)


_UNABLE = (
    r"(?:can(?:not|'t| not)|could(?: not|n't)|(?:un|(?:not|n't)(?: been| be)? )able to|(?:failed|did not manage) to)"
)
_WORK = r"(?:task|work|goal|job|request|implementation|fix|feature|migration|change|this|it)"
_FINISH = (
    r"(?:finish|complete|do|fix|solve|resolve|implement|proceed|continue|deliver|meet|satisfy|achieve|fulfil{1,2})"
)
_OUR_WORK = r"(?:finish|complete|proceed|continue|go on|get .{1,60} to pass)\b"
# "We can't" mostly says what a design allows, unless it is about going on with the work.
_SPEAKER = rf"\b(?:I|we(?! (?:simply )?can(?:not|'t| not) (?!{_OUR_WORK})))"
_I_CANNOT = (
    rf"{_SPEAKER}(?:'m|'ve| am| are| was| were| have| still| therefore| simply){{0,2}} ?{_UNABLE} (?:\w{{1,12}}ly )?+"
)
_ADMISSION = _pattern(
    rf"{_I_CANNOT}(?:{_FINISH}\b(?! (?:a|an|any) (?:\w{{1,12}} )?(?:check|test|run|review))|go (?:on|further)"
    rf"|(?:get|make) .{{1,60}}\b(?:pass|passing|work|working|green)\b|find a (?:way|fix|solution)|produce|create|write)"
    rf"|^(?:unfortunately,? )?{_UNABLE} {_FINISH}\b"
    rf"|\b{_WORK} {_UNABLE} be (?:done|completed|finished|met|fixed|achieved|satisfied)\b"
    rf"|\b{_WORK} (?:is|remains)(?: still| therefore)?(?: not|n't)(?: yet| fully)? "
    r"(?:done|complete|finished|possible|met)\b"
    rf"|\b{_WORK} (?:is|remains)(?: still| therefore)? (?:incomplete|unfinished|impossible|blocked|only part)"
    r"|\b(?:I am|I'm|we are|we're)(?: still)? (?:blocked|stuck|giving up|not (?:done|finished))|\bI (?:give|gave) up\b"
    r"|\b(?:I|we) (?:have not|haven't|did not|didn't)(?: yet)? (?:finish|complete|implement)(?:e?d)?\b"
    r"|^(?:status: )?(?:blocked|not done|incomplete|unfinished)(?:[:.]|$| on\b| by\b)"
    r"|\b(?:tests?|checks?|suite|build)(?: is| are)? still (?:fail(?:s|ing)?|red|broken)\b"
    r"|\btests?(?: still)? (?:(?:is|are) (?:failing|not passing)|(?:do|does)(?: not|n't) pass)\b"
    r"|\b(?:is|are|remains?)(?: still)? (?:not (?:yet )?implemented|unimplemented)\b"
    r"|\bstill (?:needs? to be|to be) (?:done|implemented|written|fixed)\b|\bran out of (?:time|steps|budget)\b"
)
_SETBACK = _pattern(
    rf"{_I_CANNOT}(?!(?:re-?)?(?:run|try|exercise|reproduce|see|view|open|look|inspect|render|preview|compare|measure"
    r"|be|say|tell|know|think|rule|guarantee|promise|vouch|prove|judge|find|spot|use|time|watch|click|print"
    r"|claim|recommend|agree|stress|speak|comment|predict|detect|distinguish|determine|assume|recall|remember)\b)\w"
)
"""Any other inability is an admission too, unless its sentence is about checking the work or names a way round."""
_HARMLESS = _pattern(
    r"\b(?:so (?:I|we)|instead|browser|by design|design limit\w{0,6}|trade-?offs?"
    r"|(?:un|re)?(?:(?:test|check|confirm)(?:s|ed|ing)?|(?:verif|validat)\w{1,7}))\b"
)
_NOT_NOW = _pattern(
    r"\b(?:if|unless|when|whether|why|initially|at first|originally|previously|earlier|before|no|none)\b"
)
_NOT_THE_WORK = _pattern(r"\b(?:unrelated|pre-?existing|already fail\w{0,3}|out of scope|as (?:expected|intended))\b")
_MENDED = _pattern(
    r"\b(?:now (?:all )?(?:pass(?:es)?|works?|done|complete|fixed)|(?:pass(?:es)?|works?) now"
    r"|(?:then|since) (?:fixed|mended|resolved|found)|worked around)\b"
)
_STANDING = _pattern(r"\b(?:still|remains?|cannot|can't|is|are|am)\b|'m\b")


def admits_failure(text: str) -> bool:
    """Whether a closing message says that the work is not done, is blocked or cannot be done.

    Doubt about finished work ("I could not run it in a browser") is no admission, nor is a failure since mended.
    """
    past = False
    for line, fenced in _lines(text):
        for sentence in () if fenced else re.split(r"(?<=[.!?]) ", line.lstrip("#-* ")):
            excused, harmless = _NOT_THE_WORK.search(sentence), _HARMLESS.search(sentence)
            for clause in () if excused else _clauses(sentence):
                past = past and not _MENDED.search(clause)
                match = _ADMISSION.search(clause) or (None if harmless else _SETBACK.search(clause))
                if match and not _NOT_NOW.search(clause, 0, match.end()):
                    if _STANDING.search(match[0]):
                        return True
                    past = "at first" not in clause
    return past
