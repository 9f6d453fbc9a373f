"""A real llama-server with a tiny model, which `.ci/llama` builds. Import the fixture where it is wanted."""

import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest

CACHE = Path.home() / ".cache" / "agent-judges"
WINDOW = 8192


@pytest.fixture(scope="session")
def llama_url(tmp_path_factory):
    """The base URL, for all three protocols. The model's template has no tools: give it `check_tools = false`."""
    with serving(tmp_path_factory.mktemp("llama")) as url:
        yield url


@contextmanager
def serving(scratch, *options):
    model = CACHE / "smol.gguf"
    if not (model.exists() and (CACHE / "llama" / "built").exists()):
        pytest.skip("needs llama-server and its model: run .ci/llama")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log = scratch / "server.log"
    command = [CACHE / "llama" / "bin" / "llama-server", "-m", model, "--host", "127.0.0.1", "--port", port, "--jinja"]
    # Threads spin while they wait for each other, so on a busy machine one is faster than several.
    command += ["-c", WINDOW, "--parallel", 1, "--threads", 1, "--seed", 0, *options]
    with log.open("w") as output, subprocess.Popen(map(str, command), stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + 120
            while not _is_ready(f"http://127.0.0.1:{port}/health"):
                if server.poll() is not None or time.monotonic() > deadline:
                    pytest.fail(f"llama-server did not start:\n{log.read_text()[-2000:]}")
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def _is_ready(url):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5):
            return True
    except OSError:
        return False
