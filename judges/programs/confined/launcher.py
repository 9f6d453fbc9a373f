"""Starts a program, or sends back its session files. It talks to the harness over the socket in its own folder.

The harness is handed a socket that listens on the sandbox's own loopback, so the gateway needs no process in there.
Files travel as Latin-1 text, which holds any bytes. This runs on Python 3.6.
"""

import array
import json
import os
import socket
import sys
from pathlib import Path


def start(harness: socket.socket, folder: Path) -> None:
    listener = socket.socket()
    listener.bind(("127.0.0.1", 0))
    listener.listen(128)
    harness.sendmsg([b"!"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [listener.fileno()]))])
    size = int.from_bytes(harness.recv(8, socket.MSG_WAITALL), "big")
    orders = json.loads(harness.recv(size, socket.MSG_WAITALL).decode())
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in orders["files"].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode("latin-1"))
    # Unlike a pipe, a socket cannot be opened again through /proc, so the program's commands cannot speak for it.
    os.dup2(harness.fileno(), 0)
    os.dup2(harness.fileno(), 1)
    os.execvpe(orders["arguments"][0], orders["arguments"], dict(os.environ, **orders["variables"]))


def save(harness: socket.socket, folder: Path) -> None:
    paths = [path for pattern in sys.argv[3:] for path in folder.glob(pattern)]
    paths = [path for path in paths if path.is_file() and not path.is_symlink()]
    files = {str(path.relative_to(folder)): path.read_bytes().decode("latin-1") for path in paths}
    harness.sendall(json.dumps(files).encode())


if __name__ == "__main__":
    workspace = os.getcwd()
    os.chdir(os.path.dirname(__file__))  # A socket's path may have only 107 bytes.
    connection = socket.socket(socket.AF_UNIX)
    connection.connect("socket")
    os.chdir(workspace)
    {"start": start, "save": save}[sys.argv[1]](connection, Path(sys.argv[2]))
