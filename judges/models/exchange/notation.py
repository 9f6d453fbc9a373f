"""Messages and replies as plain text, in which nothing needs JSON escaping."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from judges.messages import AssistantMessage, Message, ToolCall, ToolResult
from judges.models.base import Request, ToolSpec

GUIDE = """\
Each request is one call to a language model, and you are that model. Write its next message and nothing beyond it. \
Run none of its tools yourself: put the calls in your reply, and their results come in the next request.
To reply, run the same command with this on standard input (in a shell, between <<'END_REPLY' and END_REPLY):

@@@ reply NUMBER
Text, if any.
@@@ call TOOL
@@@ arg NAME = a value on one line
@@@ arg NAME
a value on any number of lines, exactly as it is,
with no quotes or escapes

- Start each @@@ line at the margin. Repeat `call` for more calls, and `reply` for more requests. \
For text alone, leave out `call`.
- Newlines at the end of a value are dropped, but `content` ends in exactly one. \
For exact whitespace, write `@@@ json NAME = "a JSON string"`. Numbers, booleans, lists and objects are JSON.
- Where a request has a schema, the text is one JSON object; or give its fields as `arg` lines with no `call`.
- Text and values, yours and those shown, put a backslash before a line that starts with @@@.
- Conversations are separate: use nothing from one in another. --full shows this and the open requests again, whole."""

_MARK = re.compile(r"^(?=\\*[ \t]*@@@)", re.MULTILINE)
_ESCAPED = re.compile(r"^\\(?=\\*[ \t]*@@@)")
_REPLY = re.compile(r"@@@[ \t]*reply[ \t]+#?(\d{1,9})\s*", re.IGNORECASE)
_CALL = re.compile(r"@@@[ \t]*call[ \t]+(\S+)\s*", re.IGNORECASE)
_ARGUMENT = re.compile(r"@@@[ \t]*(arg|json)[ \t]+([^\s=:]+)[ \t]*(?:[=:] ?(.*))?", re.IGNORECASE)


class Refused(Exception):
    """Why a reply cannot be recorded."""


def section(title: str, text: str) -> str:
    """`text` under a heading that nothing in it can imitate."""
    escaped = _MARK.sub(r"\\", text.removesuffix("\n"))
    return f"@@@ {title}\n{escaped}" if escaped else f"@@@ {title}"


def compact(value: Any) -> str:
    """JSON on one line."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def describe(tool: ToolSpec) -> str:
    """A tool in full."""
    return f"{tool.name}: {tool.description}\n  arguments: {compact(tool.parameters)}"


def signature(tool: ToolSpec) -> str:
    """A tool's name and the names of its arguments."""
    return f"{tool.name}({', '.join(tool.parameters.get('properties', ()))})"


def sections(message: Message) -> Iterator[str]:
    """A message as an answerer reads it."""
    if isinstance(message, ToolResult):
        yield section(f"{'error from' if message.is_error else 'result of'} {_word(message.name)}", message.shown)
        return
    yield section("assistant" if isinstance(message, AssistantMessage) else "user", message.text)
    for call in message.calls if isinstance(message, AssistantMessage) else ():
        yield section(f"call {_word(call.name)}", call.malformed or "")
        for name, value in call.arguments.items():
            text = value if isinstance(value, str) else compact(value)
            yield section(f"arg {_word(name)}", text) if "\n" in text else f"@@@ arg {_word(name)} = {text}"


def _word(name: str) -> str:
    return "_".join(name.split())


def split_replies(text: str) -> list[tuple[int, list[str]]]:
    """Each reply's request number and lines."""
    lines = text.lstrip().split("\n")
    if lines[0].endswith("\r"):
        lines = [line.removesuffix("\r") for line in lines]
    replies: list[tuple[int, list[str]]] = []
    for line in lines:
        if start := _REPLY.fullmatch(line):
            replies.append((int(start[1]), []))
        elif replies:
            replies[-1][1].append(line)
        else:
            raise Refused("the first line must be `@@@ reply NUMBER`, with the number of the request")
    return replies


@dataclass
class _Value:
    is_json: bool
    lines: list[str]
    inline: bool = False


@dataclass
class _Part:
    """A call, or with no tool the reply's own text and fields."""

    tool: str = ""
    text: list[str] = field(default_factory=list)
    values: dict[str, _Value] = field(default_factory=dict)


def parse_reply(lines: list[str], request: Request) -> AssistantMessage:
    """The message that an answerer wrote. Raises `Refused` if it does not fit the request."""
    head, *calls = _parts(lines)
    text = "\n".join(head.text).strip()
    if calls and not request.tools:
        raise Refused("this request has no tools")
    if request.schema:
        if text and head.values:
            raise Refused("give either one JSON object or `arg` lines, with no other text")
        return AssistantMessage(json.dumps(_object(head, request.schema, "the reply"), ensure_ascii=False))
    if head.values:
        raise Refused("`@@@ arg` must follow `@@@ call TOOL`")
    if not text and not calls:
        raise Refused("the reply is empty")
    tools = {tool.name: tool for tool in request.tools}
    made = []
    for number, part in enumerate(calls, 1):
        if part.tool not in tools:
            raise Refused(f"there is no tool {part.tool}; there are {', '.join(map(signature, request.tools))}")
        stray = "".join(part.text).strip()
        if stray and (part.values or not stray.startswith("{")):
            raise Refused(f"after `@@@ call`, start each argument of {signature(tools[part.tool])} with `@@@ arg NAME`")
        arguments = _object(part, tools[part.tool].parameters, part.tool)
        made.append(ToolCall(f"call_{len(request.messages)}_{number}", part.tool, arguments))
    return AssistantMessage(text, tuple(made))


def _parts(lines: list[str]) -> list[_Part]:
    parts = [_Part()]
    current = parts[0].text
    for line in lines:
        if call := _CALL.fullmatch(line):
            parts.append(_Part(call[1]))
            current = parts[-1].text
        elif argument := _ARGUMENT.fullmatch(line):
            kind, name, inline = argument.groups()
            if name in parts[-1].values:
                raise Refused(f"{name} is given twice; start another call with `@@@ call TOOL`")
            current = [inline] if inline and inline.strip() else []
            parts[-1].values[name] = _Value(kind.lower() == "json", current, inline=bool(current))
        elif line.lstrip().startswith("@@@"):
            raise Refused(
                f"cannot read {line[:60]!r}: at the margin write `@@@ reply NUMBER`, `@@@ call TOOL`, `@@@ arg NAME` "
                "or `@@@ arg NAME = value`, and put a backslash before any other line that starts with @@@"
            )
        else:
            current.append(_ESCAPED.sub("", line))
    return parts


def _object(part: _Part, schema: dict[str, Any], subject: str) -> dict[str, Any]:
    import fastjsonschema

    properties = schema.get("properties", {})
    if text := "\n".join(part.text).strip():
        fenced = re.fullmatch(r"```\w*\n(.*)\n```", text, re.DOTALL)
        value = _json(fenced[1] if fenced else text, subject)
    else:
        value = {name: _value(name, given, properties.get(name, {}), schema) for name, given in part.values.items()}
    if not isinstance(value, dict):
        raise Refused(f"{subject} must be a JSON object")
    if properties and not schema.get("additionalProperties") and (unknown := value.keys() - properties.keys()):
        raise Refused(f"{subject} takes no {', '.join(sorted(unknown))}; it takes {', '.join(properties)}")
    try:
        fastjsonschema.validate(_nulls_optional(schema, schema), value, use_default=False)
    except fastjsonschema.JsonSchemaValueException as error:
        raise Refused(subject + error.message.removeprefix("data")) from error
    return value


def _nulls_optional(node: Any, root: dict[str, Any]) -> Any:
    """The schema, with no need to write out a field whose value would be null."""
    if not isinstance(node, dict):
        return node
    node = {key: _nulls_optional(value, root) for key, value in node.items()}
    if isinstance(node.get("required"), list):
        fields = node.get("properties", {})
        node["required"] = [name for name in node["required"] if "null" not in _types(fields.get(name, {}), root)]
    return node


def _value(name: str, given: _Value, schema: dict[str, Any], root: dict[str, Any]) -> Any:
    text = "\n".join(given.lines).rstrip("\n")
    types = _types(schema, root)
    if given.is_json or "string" not in types or (text == "null" and "null" in types):
        return _json(text, name)
    if given.inline and "\n" in text.rstrip():
        # Else words meant for the reader would run as the command's second line.
        raise Refused(f"`@@@ arg {name} = value` takes one line; for more, start the value below `@@@ arg {name}`")
    return f"{text}\n" if name == "content" and text else text


def _types(schema: dict[str, Any], root: dict[str, Any]) -> set[str]:
    schema = root.get("$defs", {}).get(schema.get("$ref", "").rpartition("/")[2], schema)
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return {kind for option in options for kind in _types(option, root)}
    kind = schema.get("type", "string")
    return {kind} if isinstance(kind, str) else set(kind)


def _json(text: str, subject: str) -> Any:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is no JSON number")

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise ValueError("a key is given twice")
        return dict(pairs)

    try:
        return json.loads(text, strict=False, parse_constant=refuse, object_pairs_hook=unique)
    except (ValueError, RecursionError) as error:
        raise Refused(f"{subject} must be JSON: {error}") from error
