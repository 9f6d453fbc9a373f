import base64
import gzip
import json

import pytest

from judges.report.episodes import details_of


@pytest.mark.slow
def test_a_verdict_shows_all_that_its_model_was_sent(paired, loop):
    compared = 0
    for run in (paired, loop):
        details = details_of({"only": run})
        for row in run.verdicts[run.verdicts["calls"] > 0].itertuples():
            number, position = map(int, details.locations["only", row.checkpoint].split("."))
            chunk = json.loads(gzip.decompress(base64.b64decode(details.chunks[number])))
            item = chunk[position]
            verdict = next(v for v in item["verdicts"] if (v["episode"], v["round"]) == (row.episode, row.round))
            system, *shown = (chunk[at] for at in verdict["saw"] if "unsent" not in chunk[at])
            if shown[0]["role"] == "note":
                shown[:1] = [chunk[at] for at in item["checkpoints"][row.checkpoint]["transcript"]]
            call = run.verdict(row.record).calls[-1]
            messages = [*call.sent.messages, call.reply]
            assert system["system"] == call.sent.system
            assert [step["text"] for step in shown if step.get("text")] == [m.text for m in messages if m.text]
            assert [step["call"][1] for step in shown if "call" in step] == [
                each.arguments for message in messages for each in getattr(message, "calls", ())
            ]
            compared += 1
    assert compared > 12
