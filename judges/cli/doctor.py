"""`judges doctor`."""

import typer

from judges.cli.common import Format, FormatOption, show

app = typer.Typer()


@app.command()
def doctor(format: FormatOption = Format.text) -> None:
    """Try each sandbox and the container engine, and say how to mend them. Exit status 1 if no sandbox works."""
    from dataclasses import asdict

    from judges.sandbox.diagnosis import examine_backends, examine_browser, examine_containers

    backends, containers, browser = examine_backends(), examine_containers(), examine_browser()
    chosen = next((finding.name for finding in backends if finding.works), None)
    lines = [
        f"{f.name}: ok" if f.works else f"{f.name}: {f.cause}\n  {f.remedy}" for f in (*backends, containers, browser)
    ]
    refusal = 'No sandbox works, so runs are refused. In a throwaway machine, `sandbox = "none"` runs unconfined.'
    lines.append(f"Commands will run in {chosen}." if chosen else refusal)
    data = {
        "sandbox": chosen,
        "backends": [asdict(finding) for finding in backends],
        "containers": asdict(containers),
        "browser": asdict(browser),
    }
    show(format, data, "\n".join(lines))
    raise typer.Exit(0 if chosen else 1)
