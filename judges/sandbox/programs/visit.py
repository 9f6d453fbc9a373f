"""Opens a page, acts on it and prints what a person would see. Arguments: Chromium's path, and the visit as JSON."""

import functools
import json
import os
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import Dialog, Error, Page, sync_playwright

ACTION_MILLISECONDS = 5000
CONTROLS = """elements => elements.filter(e => e.checkVisibility()).slice(0, 100).map(e => [
    e.localName + (e.id ? '#' + e.id : e.name ? `[name="${e.name}"]` : ''),
    e.localName == 'input' && e.type,
    JSON.stringify((e.labels?.[0]?.innerText || e.ariaLabel || e.innerText || e.placeholder || '').trim()),
    e.value && 'value=' + JSON.stringify(e.value), e.checked && 'checked', e.disabled && 'disabled',
    e == document.activeElement && 'focused',
].filter(Boolean).join(' '))"""


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def serve_workspace() -> str:
    """Modules and `fetch` do not work on a page opened from a file, so files are served."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietFiles, directory=os.getcwd()))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def act(page: Page, action: str, selector: str | None, value: str | None) -> None:
    if action in ("click", "fill", "select") and not selector:
        raise ValueError("it needs a selector")
    target = page.locator(selector or "body")
    if action == "click":
        target.click()
    elif action == "fill":
        target.fill(value or "")
    elif action == "select":
        target.select_option(value or "")
    elif action == "press":
        (target if selector else page.keyboard).press(value or "")
    elif action == "reload":
        page.reload()
    elif action == "read":
        print(f"Text of {selector or 'the page'} at this point:", *target.all_inner_texts(), "", sep="\n")
    elif selector:
        target.first.wait_for()
    else:
        page.wait_for_timeout(float(value or 500))


def visit(page: Page, url: str, actions: list[dict[str, Any]]) -> int:
    address, origin = urlsplit(url), ""
    if address.scheme in ("", "file"):
        origin = serve_workspace()
        path = address.path.removeprefix(os.getcwd() + "/").lstrip("/")
        url = address._replace(scheme="http", netloc=urlsplit(origin).netloc, path=path).geturl()
    errors: list[str] = []

    def accept(dialog: Dialog) -> None:
        print(f"Accepted a dialog ({dialog.type}): {dialog.message}")
        dialog.accept()

    page.on("console", lambda m: errors.append(f"{m.text} ({m.location['url']})") if m.type == "error" else None)
    page.on("pageerror", lambda error: errors.append(f"Uncaught {error.name}: {error.message}"))
    page.on("dialog", accept)
    step, status = "Opening the page", 0
    try:
        response = page.goto(url)
        if response and not response.ok:
            raise ValueError(f"HTTP status {response.status}")
        page.set_default_timeout(ACTION_MILLISECONDS)
        for number, action in enumerate(actions, 1):
            step = f"Action {number} ({action['action']})"
            act(page, **action)
    except (Error, ValueError) as error:
        print(f"{step} failed: {str(error)[:1000]}\n")
        status = 1
    page.wait_for_timeout(200)  # Lets the last action's requests and timers land.
    print(f"Title: {page.title()}", "", "Visible text:", *page.locator("body").all_inner_texts(), sep="\n")
    controls = page.locator("a[href], button, input, select, textarea").evaluate_all(CONTROLS)
    print("\nControls:", *controls or ["none"], sep="\n")
    shown = [error.replace(origin, "") for error in errors if not error.endswith("/favicon.ico)")]
    print("\nConsole errors:", *shown or ["none"], sep="\n")
    return status


if __name__ == "__main__":
    request = json.loads(sys.argv[2])
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=sys.argv[1])
        outcome = visit(browser.new_page(), request["url"], request["actions"] or [])
        browser.close()
    sys.exit(outcome)
