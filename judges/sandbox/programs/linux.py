"""What Landlock lacks. It filters TCP by port alone, so it cannot allow a shell's own server and refuse other hosts."""

import ctypes
import errno
import fcntl
import importlib
import ipaddress
import os
import socket
import struct
from contextlib import suppress

# The audit architecture, then the numbers of seccomp, socket, connect, sendto, sendmsg and sendmmsg.
MACHINES = {
    "x86_64": (0xC000003E, 317, 41, 42, 44, 46, 307),
    "aarch64": (0xC00000B7, 277, 198, 203, 206, 211, 269),
}
IO_URING_SETUP, LANDLOCK_CREATE_RULESET, LANDLOCK_RESTRICT_SELF, X32_CALLS = 425, 444, 446, 0x40000000
PR_SET_NO_NEW_PRIVS, CAPABILITY_VERSION_3, SCOPE_SOCKETS_AND_SIGNALS, MSG_FASTOPEN = 38, 0x20080522, 3, 0x20000000
SET_MODE_FILTER, NEW_LISTENER, RECEIVE, SEND, CONTINUE = 1, 8, 0xC0502100, 0xC0182101, 1
LOAD, AND, IF_EQUAL, IF_AT_LEAST, IF_SET, RETURN = 0x20, 0x54, 0x15, 0x35, 0x45, 0x06
ALLOW, ASK, REFUSE = 0x7FFF0000, 0x7FC00000, 0x00050000 | errno.EACCES
LANDLOCK_ADD_RULE, ASK_VERSION, PATH_BENEATH, READ_FILE, MOVE_BETWEEN_FOLDERS = 445, 1, 1, 1 << 2, 1 << 13
LISTENING = "0A"


def isolate(can_scope: bool) -> None:
    """Drop root's capabilities for good and, where the kernel can, the right to signal processes outside."""
    _call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call("capset", struct.pack("Ii", CAPABILITY_VERSION_3, 0), bytes(24))
    if can_scope:
        ruleset = _call("syscall", LANDLOCK_CREATE_RULESET, struct.pack("3Q", 0, 0, SCOPE_SOCKETS_AND_SIGNALS), 24, 0)
        _call("syscall", LANDLOCK_RESTRICT_SELF, ruleset, 0)


def read_only_from(paths: list[str]) -> None:
    """Let files be read only at or below these paths. Folders can be listed as before."""
    # Any ruleset forbids moving files between folders unless it allows that, which the first version cannot.
    moving = MOVE_BETWEEN_FOLDERS if _call("syscall", LANDLOCK_CREATE_RULESET, 0, 0, ASK_VERSION) > 1 else 0
    ruleset = _call("syscall", LANDLOCK_CREATE_RULESET, struct.pack("Q", READ_FILE | moving), 8, 0)
    for path in paths:
        descriptor = os.open(path, os.O_PATH)
        access = READ_FILE | moving if os.path.isdir(path) else READ_FILE
        _call("syscall", LANDLOCK_ADD_RULE, ruleset, PATH_BENEATH, struct.pack("=Qi", access, descriptor), 0)
        os.close(descriptor)
    _call("syscall", LANDLOCK_RESTRICT_SELF, ruleset, 0)


class NetworkGuard:
    """Lets this process's future children open only stream sockets, and connect only to each other."""

    def __init__(self, folders: list[str]) -> None:
        self._folders = tuple(f"{folder}/" for folder in folders)
        if (machine := os.uname().machine) not in MACHINES:
            raise OSError(f"the network cannot be closed on {machine} processors")
        architecture, seccomp, *calls = MACHINES[machine]
        code = ctypes.create_string_buffer(program := _filter(architecture, *calls))
        description = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
        _call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        self._listener = _call("syscall", seccomp, SET_MODE_FILTER, NEW_LISTENER, description)

    def serve(self) -> None:
        while True:
            with suppress(FileNotFoundError, InterruptedError):  # The caller was killed, or got a signal.
                request = fcntl.ioctl(self._listener, RECEIVE, bytes(80))
                identity, pid, pointer, length = struct.unpack("QI28xQI28x", request)
                try:
                    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
                        refusal = self._refusal(pid, os.pread(memory.fileno(), min(length, 128), pointer))
                except (OSError, ValueError, OverflowError, struct.error):
                    refusal = errno.EACCES
                fcntl.ioctl(
                    self._listener, SEND, struct.pack("QqiI", identity, 0, -refusal, 0 if refusal else CONTINUE)
                )

    def _refusal(self, pid: int, address: bytes) -> int:
        """The error that a `connect` gets, or 0."""
        (family,) = struct.unpack_from("H", address)
        if family == socket.AF_UNIX:
            name = os.fsdecode(address[2:].partition(b"\0")[0])
            path = os.path.realpath(os.path.join(f"/proc/{pid}/cwd", name))
            return 0 if name and path.startswith(self._folders) else errno.EACCES
        host = ipaddress.ip_address(address[4:8] if family == socket.AF_INET else address[8:24])
        host = getattr(host, "ipv4_mapped", None) or host
        if not (host.is_loopback or host.is_unspecified):
            return errno.ENETUNREACH
        listeners = _listeners(int.from_bytes(address[2:4], "big"))
        return 0 if listeners and listeners <= _own_files() else errno.ECONNREFUSED


def _listeners(port: int) -> set[str]:
    found = set()
    for table in filter(os.path.exists, ("/proc/net/tcp", "/proc/net/tcp6")):
        with open(table, encoding="ascii") as lines:
            rows = map(str.split, lines)
            found |= {f"socket:[{row[9]}]" for row in rows if row[3] == LISTENING and row[1].endswith(f":{port:04X}")}
    return found


def _own_files() -> set[str]:
    found = set()
    for process in importlib.import_module("processes").descendants(os.getpid()):
        with suppress(OSError):
            for entry in os.scandir(f"/proc/{process.pid}/fd"):
                with suppress(OSError):
                    found.add(os.readlink(entry))
    return found


def _filter(architecture: int, new_socket: int, connect: int, sendto: int, sendmsg: int, sendmmsg: int) -> bytes:
    """A seccomp program. A step is an operation, its value, and the labels to go to if true and if false."""
    number, machine, argument = 0, 4, range(16, 64, 8)
    steps: list[str | tuple[int, int] | tuple[int, int, str, str]] = [
        (LOAD, machine),
        (IF_EQUAL, architecture, "", "refuse"),
        (LOAD, number),
        (IF_AT_LEAST, X32_CALLS, "refuse", ""),
        (IF_EQUAL, IO_URING_SETUP, "refuse", ""),
        (IF_EQUAL, connect, "ask", ""),
        (IF_EQUAL, new_socket, "socket", ""),
        (IF_EQUAL, sendmsg, "flags third", ""),
        (IF_EQUAL, sendto, "flags fourth", ""),
        (IF_EQUAL, sendmmsg, "flags fourth", "allow"),
        "flags third",  # With this flag, sending connects.
        (LOAD, argument[2]),
        (IF_SET, MSG_FASTOPEN, "refuse", "allow"),
        "flags fourth",
        (LOAD, argument[3]),
        (IF_SET, MSG_FASTOPEN, "refuse", "allow"),
        "socket",
        (LOAD, argument[1]),
        (AND, 0xF),
        (IF_EQUAL, socket.SOCK_STREAM, "", "refuse"),
        (LOAD, argument[2]),
        (IF_EQUAL, 0, "family", ""),
        (IF_EQUAL, socket.IPPROTO_TCP, "", "refuse"),
        "family",
        (LOAD, argument[0]),
        (IF_EQUAL, socket.AF_UNIX, "allow", ""),
        (IF_EQUAL, socket.AF_INET, "allow", ""),
        (IF_EQUAL, socket.AF_INET6, "allow", "refuse"),
        *("allow", (RETURN, ALLOW), "ask", (RETURN, ASK), "refuse", (RETURN, REFUSE)),
    ]
    positions: dict[str, int] = {}
    operations: list[tuple[int, int] | tuple[int, int, str, str]] = []
    for step in steps:
        if isinstance(step, str):
            positions[step] = len(operations)
        else:
            operations.append(step)
    program = b""
    for after, (operation, value, *labels) in enumerate(operations, 1):
        jumps = [positions[str(label)] - after if label else 0 for label in labels or ("", "")]
        program += struct.pack("HBBI", operation, *jumps, value)
    return program


def _call(function: str, *arguments: int | bytes) -> int:
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(ctypes.CDLL(None, use_errno=True), function)(*words)
    if result < 0:
        raise OSError(f"the kernel refused {function}({arguments[0]!r}): {os.strerror(ctypes.get_errno())}")
    return result
