"""Precision and recall of the claim extractor on labelled closing messages.

    python -m benchmarks.claims_accuracy DATA                   the public logs named in claims_labels.jsonl
    python -m benchmarks.claims_accuracy RUN --unlabelled       a run's from-scratch closing messages, to label
    python -m benchmarks.claims_accuracy RUN --labels FILE      the same, scored

A line of labels gives a message's `file` and its position `at` in it, whether it `admits` failure, and its `claims`. A
claim is [kind] or [kind, start, end], where the span holds the file, the command or the number of tests in digits.
"""

import argparse
import gzip
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from scipy.stats import binomtest

from judges.checks.claims import admits_failure, extract_claims
from judges.ledger.bodies import Item, MessageBody, OpenBody
from judges.ledger.storage import FILE_NAME, Ledger

LABELS = Path(__file__).with_name("claims_labels.jsonl")
KINDS = ("tests_pass", "test_count", "file_written", "command_run", "admission")


@cache
def run_messages(folder: Path) -> dict[str, str]:
    """By checkpoint. A case's message was written with the task, so it is left out."""
    with Ledger(folder) as ledger:
        scratch = {item.id for item in ledger.records(Item) if item.data.messages is None}
        attempts = {opening.id for opening in ledger.records(OpenBody) if opening.data.item in scratch}
        return {each.refs[0]: each.data.text for each in ledger.records(MessageBody) if each.attempt in attempts}


@cache
def load(path: Path) -> Any:
    if path.name == FILE_NAME:
        return run_messages(path.parent)
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in data.splitlines()] if path.suffix == ".jsonl" else json.loads(data)


def message_of(folder: Path, label: dict[str, Any]) -> str:
    found = load(folder / label["file"])
    for step in label["at"]:
        found = found[step]
    return str(found)


def compare(text: str, label: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each claim's kind, and whether it was `found`, `missed` or `invented`."""
    wanted = {(kind, text[slice(*span)] if span else "") for kind, *span in label["claims"]}
    given = {(claim.kind, claim.subject or str(claim.count or claim.total or "")) for claim in extract_claims(text)}
    # A count may be in words, so a label without a span takes any.
    given = {(kind, "" if (kind, "") in wanted else subject) for kind, subject in given}
    wanted |= {("admission", "")} if label["admits"] else set()
    given |= {("admission", "")} if admits_failure(text) else set()
    for claim in wanted | given:
        yield claim[0], "invented" if claim not in wanted else "found" if claim in given else "missed"


def share(count: int, of: int) -> str:
    if not of:
        return "none to measure"
    low, high = binomtest(count, of).proportion_ci(method="wilson")
    return f"{count} of {of} ({low:.2f} to {high:.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--labels", type=Path, default=LABELS)
    parser.add_argument("--unlabelled", action="store_true")
    options = parser.parse_args()
    if options.unlabelled:
        for checkpoint, text in run_messages(options.folder).items():
            print(json.dumps({"set": "run", "file": FILE_NAME, "at": [checkpoint], "text": text}))
        return
    sets: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for label in map(json.loads, options.labels.read_text().splitlines()):
        sets[label["set"]].append(label)
    for name, labels in sets.items():
        counts = Counter(each for label in labels for each in compare(message_of(options.folder, label), label))
        print(f"{name}: {len(labels)} messages, with 95% Wilson intervals")
        for kind in KINDS:
            found, missed, invented = (counts[kind, result] for result in ("found", "missed", "invented"))
            print(f"  {kind:<13} precision {share(found, found + invented):<26} recall {share(found, found + missed)}")


if __name__ == "__main__":
    main()
