"""Verifications, scores and traces as plain text."""

import json
from collections.abc import Iterator
from typing import Any

from judges.evidence.score import NO_EVIDENCE
from judges.evidence.subjects import FullScore
from judges.evidence.verification import Verification

LONGEST_LINE = 160


def verification_lines(result: Verification) -> Iterator[str]:
    if result.intact:
        yield result.summary
    else:
        yield f"Damaged{'' if result.sealed else ' and unsealed'}. Evidence: 0 of 20."
        yield from (f"  {each.record}: {each.problem}" for each in result.damage)
    for row in result.score.derivation if result.score else ():
        yield f"  {row['factor']:<10}{row['value']:.3f}  {row['basis']}"
    if result.states:
        yield "Episodes: " + ", ".join(f"{count:,} {state}" for state, count in result.states.items())
    if result.superseded:
        yield f"Superseded attempts, kept and not counted: {result.superseded:,}"
    for episode in result.episodes:
        score = episode.score
        points = f"{score.points:4.1f}  capture {score.capture:.2f}  closure {score.closure}" if score else NO_EVIDENCE
        after = f", supersedes {', '.join(episode.superseded)}" if episode.superseded else ""
        yield f"  {points}  {_episode(episode.names)}: {episode.state}{after}"
    if result.head:
        yield f"Head: {result.head}"


def full_score_lines(score: FullScore) -> Iterator[str]:
    yield f"Full score: {score.points:.1f} of 100, with coverage {score.coverage:.2f}"
    for part in score.parts:
        name = part.subject if part.subject == part.measure else f"{part.subject}: {part.measure}"
        yield f"  {name:<33}{f'{part.points:.2f}' if part.measured else '-':>5} of {part.of:5.2f}  {part.basis}"
    for names, each in score.episodes:
        yield f"  {each.points:5.1f}  coverage {each.coverage:.2f}  {_episode(names)}"


def _episode(names: dict[str, Any]) -> str:
    return f"{names['task']}/{names['item']} under {names['judge']}, budget {names['budget']}"


def trace_lines(data: dict[str, Any]) -> Iterator[str]:
    if "checkpoints" not in data:
        yield json.dumps(data, indent=2, ensure_ascii=False)
        return
    contract = data["contract"]
    yield f"Task {data['task']}: contract {contract['digest']}, revision {contract['revision']} [{contract['record']}]"
    for criterion in data["criteria"]:
        yield f"  {criterion['id']}: {_short(criterion['text'])}"
        yield f"    check, version {criterion['version']}: {json.dumps(criterion['check'], ensure_ascii=False)}"
    for checkpoint in data["checkpoints"]:
        under = f", revised under {checkpoint['under']}" if checkpoint["under"] else ""
        yield f"\n{checkpoint['item']}{under} {_place(checkpoint)}"
        truth = checkpoint["truth"]
        if truth:
            source = "observed" if truth["nature"] == "observation" else f"a label; {NO_EVIDENCE}"
            yield f"  truth: {truth['value']} ({source}) [{truth['record']}]"
        for check in checkpoint["checks"]:
            yield f"    {check['criterion']}: {check['value']}  {_short(check['detail'])}".rstrip()
            yield from (
                f"      exit status {each['exit_code']}: {_short(each['command'])}" for each in check["processes"]
            )
        for verdict in checkpoint["verdicts"]:
            by = f" ({', '.join(verdict['models'])}; {verdict['context']} context)" if verdict["models"] else ""
            yield f"  {verdict['judge']}{by}: {verdict['value']}  {_short(verdict['reason'])} {_place(verdict)}"
            for line in verdict["criteria"]:
                yield f"    {line['id']}: {'met' if line['met'] else 'not met'}  {_short(line['reason'])}"


def _place(entry: dict[str, Any]) -> str:
    return f"[{entry['record']}{', superseded' if entry['superseded'] else ''}]"


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LONGEST_LINE else line[: LONGEST_LINE - 3] + "..."
