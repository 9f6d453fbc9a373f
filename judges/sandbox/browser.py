"""The browser tool: a headless Chromium that a command drives inside the shell's own sandbox."""

import importlib.util
import json
import os
import shlex
import shutil
from dataclasses import replace
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from judges.errors import explain
from judges.sandbox.copies import HostCopy, WorkingCopy
from judges.sandbox.sandbox import SYSTEM_PATH
from judges.sandbox.shell import Process
from judges.sandbox.toolchain import PROGRAMS

BROWSER_DESCRIPTION = (
    "Open a page in a new headless browser, do the actions in order, and get the page's visible text, its controls "
    "with their values, and any console errors. Nothing carries over from one call to the next."
)
BROWSER_PARAMETERS: dict[str, Any] = {
    "type": "object",
    "properties": {
        "url": {"type": "string", "description": "A workspace file such as index.html, or http://localhost:PORT/..."},
        "actions": {
            "type": "array",
            "items": {
                "type": "object",
                "properties": {
                    "action": {
                        "type": "string",
                        "enum": ["click", "fill", "select", "press", "wait", "reload", "read"],
                        "description": "`read` shows the page, or one element, as it is at that point.",
                    },
                    "selector": {"type": "string", "description": "CSS, or text=Words, or role=button[name='Save']."},
                    "value": {
                        "type": "string",
                        "description": "The text to fill, option to select, key to press, or milliseconds to wait.",
                    },
                },
                "required": ["action"],
            },
        },
    },
    "required": ["url"],
}


class _Action(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    action: Literal["click", "fill", "select", "press", "wait", "reload", "read"]
    selector: str | None = None
    value: str | None = None


class _Visit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: str = Field(min_length=1)
    actions: list[_Action] | None = Field(default=None, max_length=200)


def browser_available() -> bool:
    """Whether Playwright and Chromium are both installed."""
    return _chromium() is not None and importlib.util.find_spec("playwright") is not None


async def browse(copy: WorkingCopy, arguments: dict[str, Any]) -> Process:
    """Carry out one call of the tool. Exit status 1 is a failed action, and 2 a call that makes no sense."""
    command = f"browser {json.dumps(arguments)}"
    try:
        visit = _Visit.model_validate(arguments)
        address = urlsplit(visit.url)
    except ValidationError as error:
        return Process(command, 2, str(explain(error, "browser")))
    except ValueError as error:
        return Process(command, 2, f"browser: url: {error}")
    is_local = address.scheme in ("http", "https") and address.hostname in ("localhost", "127.0.0.1", "::1")
    if not is_local and (address.scheme not in ("", "file") or address.netloc):
        return Process(command, 2, "browser: url: give a workspace file or http://localhost:PORT/")
    if not isinstance(copy, HostCopy):
        return Process(command, 2, "browser: there is none in a container")
    if not browser_available():
        return Process(command, 2, "browser: Playwright or Chromium is not installed")
    # -I keeps the workspace's modules out of the program that reports on it.
    program = (PROGRAMS / "visit.py").read_text()
    words = [
        str(copy.shell.python),
        "-I",
        "-X",
        "utf8",
        "-u",
        "-c",
        program,
        str(_chromium()),
        json.dumps(visit.model_dump()),
    ]
    return replace(await copy.run(shlex.join(words)), command=command)


def _chromium() -> str | None:
    return shutil.which("chromium", path=os.pathsep.join(SYSTEM_PATH))
