"""The `judges` command."""

import importlib
import sys

import typer

from judges.cli.common import printable
from judges.errors import UserError

COMMAND_MODULES = ("run", "report", "tasks", "evidence", "imports", "reproduce", "answer", "hook", "doctor")


def build() -> typer.Typer:
    app = typer.Typer(
        help='Decide who should judge an agent\'s "done".',
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback()(lambda: None)
    for name in COMMAND_MODULES:
        app.add_typer(importlib.import_module(f"judges.cli.{name}").app)
    return app


def main() -> None:
    try:
        build()()
    except (UserError, OSError) as error:
        print(f"judges: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
