"""The real Claude Code, Codex and mini-swe-agent, which `.ci/programs` installs, against a stub that streams.

    machine = Machine(tmp_path)
    done = machine.claude("Fix it.", worker=[reply(calls=[bash("ls")]), "Done."])
    done.returncode, done.stdout, done.requests("worker"), machine.claude_logs()

A program runs only under bubblewrap, with no network but its own loopback, a new home and a made-up key. The stub runs
in the same namespace. A reply is text, a `reply(...)` or a `failure(...)`; past the last one the stub answers 400.
"""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from tests import programs_stub

INSTALLED = Path.home() / ".cache" / "agent-judges" / "programs"
EXECUTABLES = {
    "claude-code": "node_modules/@anthropic-ai/claude-code-linux-*/claude",
    "codex": "node_modules/@openai/codex-linux-*/vendor/*/bin/codex",
    "mini-swe-agent": "bin/mini",
}
ROOT = Path(__file__).resolve().parent.parent
URL = f"http://127.0.0.1:{programs_stub.PORT}"
KEY = "made-up-key"
SECONDS = 300
CODEX_CONFIG = f"""\
model_provider = "stub"
approval_policy = "never"
sandbox_mode = "workspace-write"

[model_providers.stub]
name = "stub"
base_url = "{URL}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
"""


def reply(text="", calls=()):
    return {"text": text, "calls": list(calls)}


def failure(message, status=400):
    return {"error": message, "status": status}


def tool(name, **arguments):
    """A function call. For Codex, the name may have a namespace, as `goals.update_goal` has."""
    return {"name": name, "input": arguments}


def bash(command, **options):
    """Claude Code's shell."""
    return tool("Bash", command=command, **options)


def script(javascript):
    """The one tool of Codex's default model."""
    return {"name": "exec", "input": javascript}


def exec_command(command):
    """Codex's shell."""
    return script(f"const r = await tools.exec_command({json.dumps({'cmd': command})});\ntext(r.output);")


def executable(program):
    """Skips the test where the program is not installed."""
    if not (INSTALLED / program / "installed").exists():
        pytest.skip(f"needs {program}: run .ci/programs")
    return min((INSTALLED / program).glob(EXECUTABLES[program]))


@dataclass
class Finished:
    returncode: int
    stdout: str
    stderr: str
    exchanges: list
    """Each request's `role`, `path` and `body`, and the `usage` that the stub answered with."""

    def requests(self, role):
        return [each["body"] for each in self.exchanges if each["role"] == role]


class Machine:
    """A home and a project in `folder`. They last from one command to the next, and have the same paths inside."""

    def __init__(self, folder, *, read_only=()):
        if not _can_confine():
            pytest.skip("needs bubblewrap, with user and network namespaces")
        self.folder, self.home, self.project = folder, folder / "home", folder / "project"
        self.read_only = read_only
        (self.home / ".codex").mkdir(parents=True)
        (self.home / ".codex" / "config.toml").write_text(CODEX_CONFIG)
        (folder / "passwd").write_text(f"tester:x:1000:1000::{self.home}:/bin/bash\n")
        subprocess.run(["git", "init", "-q", self.project], check=True)
        self.variables = {
            "HOME": str(self.home),
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TMPDIR": "/var/tmp",  # Codex leaves out its helper programs when its home is in the temporary folder.
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": KEY,
            "OPENAI_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "MSWEA_CONFIGURED": "true",
            "MSWEA_COST_TRACKING": "ignore_errors",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
        }

    def claude(self, prompt, *options, **replies):
        output = ["--output-format", "stream-json", "--verbose"]
        command = [executable("claude-code"), "-p", prompt, "--allowedTools", "Bash,Write", *output, *options]
        return self.run(command, **replies)

    def codex(self, *arguments, **replies):
        """`codex exec`, as in `codex("Fix it.")` or `codex("resume", "--last", "Again.")`."""
        trust = ["--trust", "--dangerously-bypass-hook-trust"]
        return self.run([executable("codex"), "exec", "--json", *trust, *arguments], **replies)

    def codex_goal(self, objective, **replies):
        """Goals are not open to `codex exec`, so this one is set through the app server. It runs until it has ended."""
        with self.start([executable("codex"), "app-server"], **replies) as server:

            def send(method, **more):
                print(json.dumps({"method": method, **more}), file=server.stdin, flush=True)

            def wait_for(wanted):
                return next(filter(wanted, map(json.loads, server.stdout)))

            def ask(method, **params):
                send(method, id=method, params=params)
                return wait_for(lambda message: message.get("id") == method)["result"]

            ask("initialize", clientInfo={"name": "test", "version": "1"}, capabilities={"experimentalApi": True})
            send("initialized")
            thread = ask("thread/start", cwd=str(self.project))["thread"]["id"]
            ask("thread/goal/set", threadId=thread, objective=objective, origin="user")
            while ask("thread/goal/get", threadId=thread)["goal"]["status"] == "active":
                wait_for(lambda message: message.get("method") == "turn/completed")
            return self._finished(server)

    def mini(self, task, **replies):
        model = ["--model", "anthropic/claude-haiku-4-5", "--yolo", "--exit-immediately"]
        return self.run([executable("mini-swe-agent"), "--task", task, *model, "--output", self.mini_log()], **replies)

    def claude_logs(self):
        return sorted(self.home.glob(".claude/projects/*/*.jsonl"), key=os.path.getmtime)

    def codex_logs(self):
        return sorted(self.home.glob(".codex/sessions/**/*.jsonl"), key=os.path.getmtime)

    def mini_log(self):
        return self.home / "mini.traj.json"

    def add_hooks(self, settings):
        """Give both programs these settings, as the project's own."""
        for name in (".claude/settings.json", ".codex/hooks.json"):
            (self.project / name).parent.mkdir(exist_ok=True)
            (self.project / name).write_text(json.dumps(settings))

    def run(self, command, **replies):
        with self.start(command, **replies) as process:
            return self._finished(process)

    @contextmanager
    def start(self, command, *, worker=(), judge=()):
        """Any command, beside the stub, with pipes for its input and output."""
        roles = {"worker": worker, "judge": judge}
        replies = {role: [reply(each) if isinstance(each, str) else each for each in roles[role]] for role in roles}
        (self.folder / "replies.json").write_text(json.dumps(replies))
        stub = [sys.executable, "-I", programs_stub.__file__, self.folder / "replies.json", self.folder / "seen.json"]
        confined = ["timeout", str(SECONDS), *self._bubblewrap(), *stub, *command]
        with (self.folder / "stderr").open("w") as errors:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
            with subprocess.Popen(confined, text=True, env=self.variables, **pipes) as process:
                try:
                    yield process
                finally:
                    process.terminate()

    def _finished(self, process):
        output, _ = process.communicate()
        errors, seen = (self.folder / "stderr").read_text(), self.folder / "seen.json"
        assert seen.exists(), f"the command did not start, or did not end in {SECONDS} s:\n{errors}"
        exchanges = json.loads(seen.read_text())
        seen.unlink()
        return Finished(process.returncode, output, errors, exchanges)

    def _bubblewrap(self):
        """Of the host, only the system's programs and ours are there: none of its settings, homes or sockets."""
        system = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"]
        interpreter = Path(sys.executable).resolve().parents[1]
        command = [*_BUBBLEWRAP, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/var/tmp"]
        for path in (*system, sys.base_prefix, interpreter, sys.prefix, ROOT, INSTALLED, *self.read_only):
            command += ["--ro-bind-try", path, path]
        command += ["--bind", self.folder, self.folder, "--ro-bind", self.folder / "passwd", "/etc/passwd"]
        return [*command, "--chdir", self.project]


_BUBBLEWRAP = ["bwrap", "--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--die-with-parent"]


@cache
def _can_confine():
    try:
        return subprocess.run([*_BUBBLEWRAP, "--ro-bind", "/", "/", "true"], capture_output=True).returncode == 0
    except FileNotFoundError:
        return False
