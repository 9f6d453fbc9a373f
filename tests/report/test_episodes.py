import base64
import gzip
import json

from judges.evidence.tracing import seen_by
from judges.report.episodes import details_of


def test_a_verdict_shows_all_that_its_model_was_sent(paired, loop):
    compared = 0
    for run in (paired, loop):
        details = details_of(run)
        with run.open() as ledger:
            for row in run.verdicts[run.verdicts["calls"] > 0].itertuples():
                number, position = map(int, details.locations[row.checkpoint].split("."))
                chunk = json.loads(gzip.decompress(base64.b64decode(details.chunks[number])))
                item = chunk[position]
                verdict = next(v for v in item["verdicts"] if (v["episode"], v["round"]) == (row.episode, row.round))
                system, *shown = (chunk[at] for at in verdict["saw"] if "ran" not in chunk[at])
                if shown[0]["role"] == "note":
                    shown[:1] = [chunk[at] for at in item["checkpoints"][row.checkpoint]["transcript"]]
                calls = [id for id in ledger.record(row.record).refs if ledger.record(id).kind == "model_call"]
                request = seen_by(ledger, calls[-1])
                assert system["system"] == request.system
                assert [message["text"] for message in shown[:-1]] == [message.text for message in request.messages]
                compared += 1
    assert compared > 12
