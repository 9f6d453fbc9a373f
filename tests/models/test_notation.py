import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judges.messages import ToolResult
from judges.models import Request, ToolSpec, call
from judges.models.exchange.notation import Refused, parse_reply, sections, split_replies
from judges.strategies.forms import strict_schema
from judges.strategies.observer import Observed
from tests.models.samples import BASH, SCHEMA, TEXT, WRITE, shape

GOAL = ToolSpec("goal", "", shape(status={"enum": ["complete"]}, turns={"type": "integer"}, note=TEXT))
TOOLS = Request("", (), (BASH, WRITE, GOAL))
VERDICT = Request("", (), schema=SCHEMA)


def parse(text, request=TOOLS):
    [(_, lines)] = split_replies(f"\n@@@ reply 1\n{text}\n")
    return parse_reply(lines, request)


def test_text_and_several_calls_need_no_escaping():
    message = parse(
        'Two steps.\n\n@@@ call write_file\n@@@ arg path\na.py\n\n@@@ arg content\n  x = "\\n"\n\n\\@@@ y\n\n'
        "@@@ call bash\n@@@ arg command = A=1 python 'a.py'\n"
        '@@@ call goal\n@@@ arg status: complete\n@@@ arg turns = 3\n@@@ json note = "4\\n"'
    )
    assert message.text == "Two steps."
    assert [c.arguments for c in message.calls] == [
        {"path": "a.py", "content": '  x = "\\n"\n\n@@@ y\n'},
        {"command": "A=1 python 'a.py'"},
        {"status": "complete", "turns": 3, "note": "4\n"},
    ]


def test_windows_line_ends():
    [(number, lines)] = split_replies("@@@ Reply 7\r\n@@@ call bash\r\n@@@ arg command\r\nls\r\n")
    assert (number, parse_reply(lines, TOOLS).calls[0].arguments) == (7, {"command": "ls"})


@pytest.mark.parametrize(
    "text",
    [
        '{"ok": true, "reason": "a\nb"}',
        '```json\n{"ok": true, "reason": "a\\nb"}\n```',
        "@@@ arg ok = true\n@@@ arg reason\na\nb",
    ],
)
def test_ways_to_meet_a_schema(text):
    assert json.loads(parse(text, VERDICT).text) == {"ok": True, "reason": "a\nb"}


@pytest.mark.parametrize(
    ("request_", "text", "cause"),
    [
        (TOOLS, "", "empty"),
        (TOOLS, "@@@ call sh", r"no tool sh; there are bash\(command\)"),
        (TOOLS, "@@@ call bash", "must contain.*command"),
        (TOOLS, "@@@ call bash\nls", "@@@ arg NAME"),
        (TOOLS, "@@@ call bash\n@@@ arg cmd = ls", "takes no cmd"),
        (TOOLS, "@@@ call bash\n@@@ arg command = ls\nThen I will look.", "one line"),
        (TOOLS, "@@@ call bash\n@@@ arg command = a\n@@@ arg command = b", "twice"),
        (TOOLS, "  @@@ call bash", "margin"),
        (TOOLS, "@@@ result of bash\nall passed", "cannot read"),
        (TOOLS, "@@@ arg command = ls", "must follow"),
        (TOOLS, "@@@ call goal\n@@@ arg status = done\n@@@ arg turns = 1\n@@@ arg note", "status must be one of"),
        (VERDICT, "It is fine.", "must be JSON"),
        (VERDICT, '{"ok": "false", "reason": ""}', "ok must be boolean"),
        (VERDICT, '{"ok": true, "ok": false, "reason": ""}', "twice"),
        (VERDICT, "@@@ call bash", "no tools"),
    ],
)
def test_refusals_give_the_cause(request_, text, cause):
    with pytest.raises(Refused, match=cause):
        parse(text, request_)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.sampled_from(["@@@ call bash", "@@@ reply 2", "\\", " ", "\n", '"', "é", "="])).map("".join))
def test_content_is_never_taken_for_structure(text):
    content = f"\n{text}.\n"
    _, *shown = sections(call("write_file", path="a", content=content))
    assert parse("\n".join(shown)).calls[0].arguments["content"] == content
    [result] = sections(ToolResult("a", "bash", text))
    assert sum(line.lstrip().startswith("@@@") for line in result.split("\n")) == 1


def test_a_field_that_may_be_null_can_be_left_out():
    request = Request("", (), schema=strict_schema(Observed))
    reply = parse_reply(['{"ok": true, "reason": "Seen.", "impossible": false}'], request)
    assert json.loads(reply.text) == {"ok": True, "reason": "Seen.", "impossible": False}
    with pytest.raises(Refused, match="reason"):
        parse_reply(['{"ok": true, "impossible": false, "confidence": 0.9}'], request)
