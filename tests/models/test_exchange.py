import asyncio
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from judges.errors import UserError
from judges.messages import ToolResult, UserMessage
from judges.models import ModelError, ModelSpec, Origin, Pending, Request, Usage
from judges.models.exchange import desk as desk_module
from judges.models.exchange.batch import export_batch, import_batch
from judges.models.exchange.desk import Desk
from judges.models.exchange.folder import Folder
from judges.models.exchange.roster import release, status
from tests.models.samples import BASH, SCHEMA, ask, opened

LS = "@@@ call bash\n@@@ arg command = ls"


class Exchange:
    def __init__(self, path):
        self.spec = ModelSpec(model="exchange:label", folder=path)
        self.folder = Folder(path)

    def post(self, conversation, *messages, role="agent", task=None, parent="", schema=None):
        messages = messages or (UserMessage(f"Goal of {conversation}."),)
        origin = Origin(f"{conversation}-{len(messages)}", conversation, parent, role, task or f"task-{conversation}")
        request = Request("THE SYSTEM PROMPT", messages, () if schema else (BASH,), schema, origin)
        with pytest.raises(Pending):
            ask(self.spec, request)
        return request

    def follow(self, request, text="one.py", conversation=None, **origin):
        """Collect the reply, and post what a run would post next."""
        message = ask(self.spec, request).message
        after = [ToolResult(c.id, c.name, text) for c in message.calls] or [UserMessage(text)]
        origin = {"task": request.origin.task, "role": request.origin.role} | origin
        return self.post(conversation or request.origin.conversation, *request.messages, message, *after, **origin)

    def visit(self, name, reply="", **options):
        return Desk(self.folder, name, **options).visit(reply)


@pytest.fixture
def exchange(tmp_path):
    return Exchange(tmp_path / "exchange")


def test_a_conversation_shows_each_thing_once(exchange):
    first = exchange.post("a")
    text = exchange.visit("ann").text
    assert all(part in text for part in ("@@@ reply NUMBER", "THE SYSTEM PROMPT", "Run a command.", "Goal of a."))
    assert "task-a" not in text
    assert exchange.visit("ann", f"@@@ reply 1\n{LS}").recorded == [1]
    reply = ask(exchange.spec, first)
    assert (reply.message.calls[0].arguments, reply.usage.estimated, reply.cost) == ({"command": "ls"}, True, None)
    exchange.follow(first)
    text = exchange.visit("ann").text
    assert "@@@ result of bash\none.py" in text
    assert not any(part in text for part in ("THE SYSTEM PROMPT", "Run a command.", "Goal of a.", "= ls"))
    text = exchange.visit("ann", full=True).text
    assert all(part in text for part in ("@@@ reply NUMBER", "THE SYSTEM PROMPT", "Goal of a.", "= ls", "one.py"))
    assert json.loads((exchange.folder.replies / "a-1.json").read_text())["answerer"] == "ann"


def test_a_reply_sent_twice_answers_nothing_else(exchange):
    requests = [exchange.post(name) for name in "ab"]
    exchange.visit("ann")
    assert exchange.visit("ann", "@@@ reply 1\nFirst.").open == [2]
    for reply, cause in (
        ("@@@ reply 1\nOther.", "already"),
        ("Other.", "first line"),
        ("@@@ reply 3\nx", "no request"),
    ):
        visit = exchange.visit("ann", reply)
        assert (visit.state, visit.open, cause in visit.text) == ("refused", [2], True)
    exchange.visit("ann", "@@@ reply 2\nSecond.")
    assert sorted(ask(exchange.spec, request).message.text for request in requests) == ["First.", "Second."]


def test_a_batch_keeps_its_good_replies(exchange):
    for name in "abcd":
        exchange.post(name, schema=SCHEMA)
    visit = exchange.visit("ann", batch=3)
    assert (visit.open, visit.text.count("THE SYSTEM PROMPT")) == ([1, 2, 3], 1)
    good = '{"ok": true, "reason": ""}'
    visit = exchange.visit("ann", f"@@@ reply 3\n{good}\n@@@ reply 1\n{{}}\n@@@ reply 2\n{good}", batch=3)
    assert (visit.recorded, visit.open) == ([3, 2], [1])
    assert exchange.visit("ann", f"@@@ reply 1\n{good}", batch=3).open == [4]


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("separator", ["\n", " "])
def test_a_long_request_is_paged_and_never_cut(exchange, separator, full):
    exchange.post("a", UserMessage(separator.join(f"<{n}>" for n in range(3000))))
    visits = [exchange.visit("ann", max_chars=4000, full=full)]
    assert "not read all" in exchange.visit("ann", "@@@ reply 1\nDone.").text
    while visits[-1].state == "more" and len(visits) < 20:
        visits.append(exchange.visit("ann", max_chars=4000, full=full))
    assert max(len(visit.text) for visit in visits) <= 4000
    text = re.sub(r"\n@@@ \(this line.*\n.*\n.*\n", "", "\n".join(visit.text for visit in visits))
    assert re.findall(r"<(\d+)>", text) == [str(n) for n in range(3000)]
    assert exchange.visit("ann", "@@@ reply 1\nDone.").recorded == [1]


def test_full_reaches_every_open_request(exchange):
    for name in "ab":
        exchange.post(name, UserMessage(name * 2000))
    options = {"batch": 2, "max_chars": 4500}
    assert [exchange.visit("ann", **options).open for _ in range(2)] == [[1], [1, 2]]
    first, second = (exchange.visit("ann", full=True, **options) for _ in range(2))
    assert (first.state, second.state) == ("more", "requests")
    assert all(name * 2000 in first.text + second.text for name in "ab")


def test_one_role_and_one_conversation_of_a_task(exchange):
    exchange.post("a", task="t")
    exchange.post("b", task="t")
    exchange.post("c", role="observer")
    assert exchange.visit("ann", role="agent", batch=5).open == [1]
    with pytest.raises(UserError, match="one role"):
        exchange.visit("Ann", role="observer")
    counts = {"pending": 2, "answered": 0, "held": 1, "stranded": 1, "answerers_needed": 1}
    assert status(exchange.folder)["roles"]["agent"] == counts
    assert exchange.visit("ann", "@@@ reply 1\nDone.").state == "nothing_yet"
    [key] = [path.stem for path in exchange.folder.replies.iterdir()]
    exchange.folder.collect(key)
    assert exchange.visit("ann").state == "nothing_left"
    assert exchange.visit("bob", role="agent").open == [1]


def test_a_conversation_stays_with_its_answerer_until_released(exchange):
    first = exchange.post("a")
    exchange.visit("ann")
    exchange.visit("ann", f"@@@ reply 1\n{LS}")
    exchange.follow(first)
    assert exchange.visit("bob").state == "nothing_yet"
    exchange.visit("ann")
    assert release(exchange.folder, "ann") == 1
    assert "released" in exchange.visit("ann", "@@@ reply 2\nDone.").text
    assert "Goal of a." in exchange.visit("bob").text


def test_self_evaluation_goes_to_the_context_that_did_the_work(exchange):
    work = exchange.post("a")
    exchange.visit("ann", continues=["self"])
    exchange.visit("ann", "@@@ reply 1\nDone.")
    exchange.follow(work, "Audit it.", "audit", role="self", parent="a")
    exchange.follow(work, "Mend it.", "revision", role="agent/observer", parent="a")
    assert exchange.visit("bob", role="self").open == []
    visit = exchange.visit("ann", batch=5)
    assert (visit.open, "Audit it." in visit.text, "Goal of a." in visit.text) == ([2], True, False)
    text = exchange.visit("bob").text
    assert "Goal of a." in text
    assert "Mend it." in text


def test_nothing_is_left_only_once_the_run_is_over(exchange):
    request = exchange.post("a", schema=SCHEMA)
    exchange.visit("ann")
    assert "must be resumed" in exchange.visit("ann", '@@@ reply 1\n{"ok": true, "reason": ""}').text
    ask(exchange.spec, request)
    with exchange.folder.attach():
        assert exchange.visit("ann").state == "nothing_yet"
    assert exchange.visit("ann").state == "nothing_left"


def test_concurrent_answerers_finish_a_waiting_run_within_the_rules(exchange, monkeypatch):
    monkeypatch.setattr(desk_module, "LINGER", 0.2)

    async def converse(model, task, case):
        messages, names = (UserMessage("Go."),), set()
        for step in range(2):
            origin = Origin(f"k{task}-{case}-{step}", f"c{task}-{case}", "", "agent", f"t{task}")
            message = (await model.complete(Request("S", messages, (BASH,), origin=origin))).message
            messages += (message, ToolResult(message.calls[0].id, "bash", "fine"))
            names.add(message.text)
        [name] = names
        return task, name

    def answer(name):
        reply = ""
        while (visit := Desk(exchange.folder, name, batch=3).visit(reply, wait=0.3)).state != "nothing_left":
            assert not visit.refused
            reply = "\n".join(f"@@@ reply {number}\n{name}\n{LS}" for number in visit.open)

    async def run():
        async with opened(exchange.spec.model_copy(update={"wait": True})) as model, asyncio.timeout(60):
            return await asyncio.gather(*(converse(model, task, case) for task in range(6) for case in range(3)))

    exchange.folder.attach().close()
    with ThreadPoolExecutor(4) as pool:
        answerers = [pool.submit(answer, name) for name in "abcd"]
        assert len(set(asyncio.run(run()))) == 18
        assert [answerer.result() for answerer in answerers] == [None] * 4


def write_output(path, **responses):
    lines = [{"custom_id": f"{key}-1", "response": {"status_code": s, "body": b}} for key, (s, b) in responses.items()]
    path.write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, lines)), encoding="utf-8")
    return path


def test_a_batch_goes_out_and_comes_back(exchange, tmp_path):
    exchange.post("held")
    exchange.visit("ann")
    good, busy, long = (exchange.post(name) for name in ("good", "busy", "long"))
    assert export_batch(exchange.folder, tmp_path / "in.jsonl", model="real")["exported"] == 3
    line = json.loads((tmp_path / "in.jsonl").read_text().splitlines()[0])
    assert (line["custom_id"], line["url"], line["body"]["model"]) == ("busy-1", "/v1/chat/completions", "real")
    output = write_output(
        tmp_path / "out.jsonl",
        good=(
            200,
            {"choices": [{"message": {"content": "Hi"}}], "usage": {"prompt_tokens": 7, "completion_tokens": 1}},
        ),
        busy=(429, {"error": {"message": "Slow down"}}),
        long=(400, {"error": {"code": "context_length_exceeded"}}),
    )
    failed = ["line 3: HTTP 429: Slow down"]
    assert import_batch(exchange.folder, output) == {"recorded": 2, "answered_already": 0, "failed": failed}
    assert import_batch(exchange.folder, output)["answered_already"] == 2
    assert ask(exchange.spec, good).usage == Usage(7, 1)
    with pytest.raises(Pending):
        ask(exchange.spec, busy)
    with pytest.raises(ModelError, match="context_length"):
        ask(exchange.spec, long)
    with pytest.raises(UserError, match="line 1 is no batch output"):
        import_batch(exchange.folder, tmp_path / "in.jsonl")
    with pytest.raises(UserError, match="no request other-1"):
        import_batch(exchange.folder, write_output(output, other=(200, {})))


@pytest.mark.slow
def test_the_command(exchange, cli):
    request = exchange.post("a", UserMessage("Clear \x1b[2J"))
    run = exchange.folder.path.parent
    never_closed = os.pipe()
    assert "Clear \\x1b[2J" in cli("answer", run, "--as", "ann", stdin=never_closed[0], timeout=60).stdout
    for end in never_closed:
        os.close(end)
    refused = cli("answer", run, "--as", "ann", input="@@@ reply 1\n@@@ call sh")
    assert (refused.returncode, "no tool sh" in refused.stdout) == (2, True)
    command = [sys.executable, "-X", "importtime", "-m", "judges.cli", "answer", run, "--as", "ann"]
    done = subprocess.run(command, input=f"@@@ reply 1\n{LS}", capture_output=True, text=True, check=True)
    assert not re.search(r"\| +(judges.models.spec|openai|anthropic|pandas)$", done.stderr, re.MULTILINE)
    assert ask(exchange.spec, request).message.calls[0].name == "bash"
    counts = json.loads(cli("answer", run, "--status", "--format", "json").stdout)
    assert counts["roles"]["agent"]["answered"] == 1
