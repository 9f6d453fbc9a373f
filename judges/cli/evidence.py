"""`judges verify` and `judges trace`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from judges.cli.common import Format, FormatOption, show

app = typer.Typer()
RunArgument = Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder.")]


@app.command()
def verify(
    folder: RunArgument,
    expect: Annotated[str | None, typer.Option(metavar="DIGEST", help="The head digest that was published.")] = None,
    episodes: Annotated[bool, typer.Option("--episodes", help="Also score each episode.")] = False,
    full: Annotated[bool, typer.Option("--full", help="Also give the 100-point score and its coverage.")] = False,
    code_quality: Annotated[
        bool, typer.Option("--code-quality", help="As --full, and run ruff, radon and the work's tests in the sandbox.")
    ] = False,
    trust: Annotated[
        bool, typer.Option("--trust", help="With --code-quality, grant the folders and network that the tasks ask for.")
    ] = False,
    format: FormatOption = Format.text,
) -> None:
    """Check that a run's record is whole, and score its evidence. Exits with 1 if it is damaged."""
    from judges import evidence
    from judges.evidence.wording import full_score_lines, verification_lines

    result = evidence.verify(folder, expect, episodes=episodes)
    data, lines = result.to_dict(), list(verification_lines(result))
    if result.intact and (full or code_quality):
        score = evidence.full_score(folder, code_quality=code_quality, episodes=episodes, trust=trust)
        data["full_score"] = score.to_dict()
        lines += full_score_lines(score)
    show(format, data, "\n".join(lines))
    raise typer.Exit(0 if result.intact else 1)


@app.command()
def trace(
    folder: RunArgument,
    name: Annotated[str, typer.Argument(metavar="TASK", help="A task, or a record's id, or a blob's digest.")],
    criterion: Annotated[str | None, typer.Argument(help="One criterion of the task.")] = None,
    format: FormatOption = Format.text,
) -> None:
    """Follow a criterion to its contract, observations and verdicts, or a record to its bytes."""
    import base64

    from judges import evidence
    from judges.evidence.wording import trace_lines

    found = evidence.trace(folder, name, criterion)
    if not isinstance(found, bytes):
        show(format, found, "\n".join(trace_lines(found)))
    elif format is Format.text and not sys.stdout.isatty():
        sys.stdout.buffer.write(found)
    else:
        show(format, {"digest": name, "base64": base64.b64encode(found).decode()}, found.decode(errors="replace"))
