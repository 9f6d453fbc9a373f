"""`judges doctor`."""

import typer

from judges.cli.common import Format, FormatOption, show

app = typer.Typer()


@app.command()
def doctor(format: FormatOption = Format.text) -> None:
    """Try each sandbox, and say why one fails and what to do. Exit status 1 if none works."""
    from dataclasses import asdict

    from judges.sandbox.diagnosis import examine_backends, examine_browser

    backends, browser = examine_backends(), examine_browser()
    chosen = next((finding.name for finding in backends if finding.works), None)
    lines = [f"{f.name}: ok" if f.works else f"{f.name}: {f.cause}\n  {f.remedy}" for f in (*backends, browser)]
    refusal = 'No sandbox works, so runs are refused. In a throwaway machine, `sandbox = "none"` runs unconfined.'
    lines.append(f"Commands will run in {chosen}." if chosen else refusal)
    data = {"sandbox": chosen, "backends": [asdict(finding) for finding in backends], "browser": asdict(browser)}
    show(format, data, "\n".join(lines))
    raise typer.Exit(0 if chosen else 1)
