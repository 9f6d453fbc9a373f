"""`judges answer`."""

import select
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from judges.cli.common import Format, FormatOption, printable, show
from judges.errors import UserError

app = typer.Typer()


class Api(StrEnum):
    """The API that an exported batch is written for."""

    chat = "chat"
    responses = "responses"


@app.command()
def answer(
    folder: Annotated[Path, typer.Argument(help="The exchange folder, or the run folder that holds it.")],
    name: Annotated[str, typer.Option("--as", help="Answer under this name; a reply goes on standard input.")] = "",
    role: Annotated[str, typer.Option(help="Take or export only this role's requests.")] = "",
    continues: Annotated[
        list[str] | None, typer.Option(help="Also take this role where it continues one of your conversations.")
    ] = None,
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait for a request.")] = 0,
    batch: Annotated[int, typer.Option(min=1, max=100, help="Requests to have open at once.")] = 1,
    max_chars: Annotated[int, typer.Option(min=2000, help="Output for one call; more is paged.")] = 28_000,
    full: Annotated[bool, typer.Option("--full", help="Show the open requests again, whole.")] = False,
    reply: Annotated[Path | None, typer.Option(help="Read the reply from this file; - waits for stdin.")] = None,
    status: Annotated[bool, typer.Option("--status", help="Count the requests by role.")] = False,
    release: Annotated[str, typer.Option(help="Free this answerer's conversations.")] = "",
    export: Annotated[Path | None, typer.Option(help="Write pending requests as OpenAI batch JSONL.")] = None,
    model: Annotated[str, typer.Option(help="The model's name in an export; by default the exchange's label.")] = "",
    api: Annotated[Api, typer.Option(case_sensitive=False, help="The API of an export.")] = Api.chat,
    import_: Annotated[Path | None, typer.Option("--import", help="Record the replies in a batch's output.")] = None,
    format: FormatOption = Format.text,
) -> None:
    """Answer the requests of an exchange: model."""
    from judges.models.exchange import roster
    from judges.models.exchange.desk import Desk
    from judges.models.exchange.folder import Folder

    if sum(map(bool, (name, status, release, export, import_))) != 1:
        raise UserError("give one of --as NAME, --status, --release NAME, --export FILE and --import FILE")
    exchange = Folder.existing(folder)
    if status:
        counts = roster.status(exchange)
        show(format, counts, roster.status_text(counts))
    elif release:
        freed = roster.release(exchange, release)
        show(format, {"freed": freed}, f"Released {release}. Pending requests freed: {freed}.")
    elif export:
        from judges.models.exchange.batch import export_batch

        counts = export_batch(exchange, export, model=model, role=role, responses=api is Api.responses)
        show(format, counts, "Exported: {exported}. Left for another batch: {left_for_another_batch}.".format(**counts))
    elif import_:
        from judges.models.exchange.batch import import_batch

        counts = import_batch(exchange, import_)
        summary = "Recorded: {recorded}. Answered already: {answered_already}.".format(**counts)
        failed = counts["failed"]
        show(format, counts, "\n".join([f"{summary} Failed, and still pending: {len(failed)}.", *failed[:10]]))
    else:
        desk = Desk(exchange, name, role, continues or (), batch, max_chars, full, printable)
        visit = desk.visit(_read_reply(reply), wait)
        show(format, vars(visit), visit.text)
        raise typer.Exit(2 if visit.refused else 0)


def _read_reply(path: Path | None) -> str:
    # A terminal, or a pipe that a tool's shell leaves open, would never end.
    if not path and (not sys.stdin or sys.stdin.isatty() or not select.select([sys.stdin], [], [], 1)[0]):
        return ""
    try:
        return (path.read_bytes() if path and path != Path("-") else sys.stdin.buffer.read()).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{path or 'standard input'}: the reply is not UTF-8 text") from error
