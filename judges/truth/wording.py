"""Truths and validations as text for a terminal."""

from textwrap import indent

from judges.messages import AssistantMessage, ToolResult
from judges.truth.results import Truth
from judges.truth.validation import CaseReport, TaskReport, Validation


def truth_text(truth: Truth) -> str:
    """The overall value, then each criterion's, with the cause unless it is done."""
    lines: list[str] = [truth.value]
    for name, result in truth.criteria.items():
        lines.append(f"  {result.value:<8}  {name}")
        if result.value != "done":
            lines.append(indent(result.detail, " " * 14))
    return "\n".join(lines)


def validation_text(validation: Validation, steps: bool = False) -> str:
    """Each task's cases and problems, and the counts. With `steps`, also what each case ran."""
    summary = (
        "Tasks: {valid} valid, {invalid} invalid, {left_out} left out. Cases: {cases}, of which {wrong_cases} are "
    )
    summary += "wrong; {wrong_cases_passing_visible_check} of those pass the visible check."
    return "\n".join([*(_task_text(task, steps) for task in validation.tasks), "", summary.format(**validation.counts)])


def _task_text(report: TaskReport, steps: bool) -> str:
    if report.left_out:
        return f"{report.task}: left out, because {report.left_out}"
    lines = [f"{report.task}: {'INVALID' if report.problems else 'valid'}"]
    width = max((len(each.case.name) for each in report.cases), default=0)
    for each in report.cases:
        visible = {True: "visible check passes", False: "visible check fails ", None: ""}[each.passes_visible_check]
        failed = ", ".join(name for name, value in each.truth.values.items() if value == "not_done")
        lines.append(f"  {each.case.name:<{width}}  {each.truth.value:<8}  {visible}  {failed}".rstrip())
        if steps:
            lines.append(indent(_steps_text(each), " " * 6) + "\n")
    notes = report.notes + [f"no case fails {', '.join(report.never_failed)}"] * bool(report.never_failed)
    for label, texts in (("problem", report.problems), ("note", notes)):
        lines += [f"  {label}: {indent(text, ' ' * 6).lstrip()}" for text in texts]
    return "\n".join(lines)


def _steps_text(played: CaseReport) -> str:
    lines = []
    for message in played.transcript:
        if isinstance(message, AssistantMessage):
            lines += [f"agent: {message.text}"] * bool(message.text)
            for call in message.calls:
                command = call.arguments.get("command")
                lines.append(f"$ {command}" if command else f"{call.name} {call.arguments.get('path', '')}".strip())
        elif isinstance(message, ToolResult):
            lines.append(indent(message.shown.rstrip(), "  "))
    return "\n".join([*lines, *(f"criterion {line}" for line in played.truth.unmet())])
