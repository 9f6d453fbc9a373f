"""Which backends work here, and for each that does not, why and what to do."""

import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from judges.errors import SandboxError, UserError
from judges.sandbox.browser import browser_available
from judges.sandbox.choice import CONFINING, probed
from judges.sandbox.containers.engine import Engine, Owner
from judges.sandbox.settings import Limits

PODMAN_REMEDY = (
    "Get `podman run` to work. If it speaks of cgroups or rlimits, install runc and see the settings in "
    "docs/containers.md; on macOS, run `podman machine start`."
)
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """Whether one thing works and, if not, why and what to do."""

    name: str
    works: bool
    cause: str | None = None
    remedy: str | None = None


def examine_backends() -> list[Diagnosis]:
    """Try each confining backend."""
    diagnoses = []
    for name in CONFINING:
        try:
            probed(name, (), Limits())
            diagnoses.append(Diagnosis(name, True))
        except SandboxError as error:
            diagnoses.append(Diagnosis(name, False, str(error), _remedy(name, str(error))))
    return diagnoses


def examine_containers() -> Diagnosis:
    """Try the container engine on an empty image of our own."""
    try:
        engine = Engine.installed()
    except UserError:
        remedy = "For tasks with an image or a Dockerfile, run `apt-get install podman`, or install Docker."
        return Diagnosis("containers", False, "neither Podman nor Docker was found", remedy)
    try:
        _start_empty_container(engine)
    except SandboxError as error:
        remedy = "Start Docker, and check that you may use it." if engine.name == "docker" else PODMAN_REMEDY
        return Diagnosis(engine.name, False, str(error), remedy)
    return Diagnosis(engine.name, True)


def _start_empty_container(engine: Engine) -> None:
    """Status 127, for a program that is not found, shows that the engine got as far as looking inside."""
    owner = Owner(engine)
    try:
        with tempfile.TemporaryFile() as archive:
            with tarfile.open(fileobj=archive, mode="w") as empty:
                empty.addfile(tarfile.TarInfo("empty"))
            archive.seek(0)
            image = engine.call("import", "--change", f"LABEL {owner.label}", "-", stdin=archive.fileno()).split()[-1]
        options = ("--rm", "--network", "none", "--memory", "64m", "--pids-limit", "64")
        engine.call("run", *options, image.decode(), "/absent", expected=127)
    finally:
        owner.close()


def examine_browser() -> Diagnosis:
    """Look for what the browser tool needs."""
    if browser_available():
        return Diagnosis("browser", True)
    remedy = "For web tasks, run `pip install 'agent-judges[browser]'` and `apt-get install chromium`."
    return Diagnosis("browser", False, "Playwright or Chromium is not installed", remedy)


def _remedy(name: str, cause: str) -> str:
    if "bash is not installed" in cause:
        return "Install bash."
    if "Python did not run" in cause:
        return (
            "Set TMPDIR to a folder that is not mounted noexec, and check that this Python runs with no variables set."
        )
    if name == "nono":
        if "nono_py" in cause:
            return "Run `pip install nono-py`."
        return "Use macOS, or Linux 5.13 or later with `landlock` among the security modules in its `lsm=` boot option."
    if sys.platform != "linux":
        return "Bubblewrap needs Linux; nono is used instead."
    if "not installed" in cause:
        return "Run `apt-get install bubblewrap` or `dnf install bubblewrap`."
    if APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1":
        return "AppArmor restricts user namespaces. Load the bwrap-userns-restrict profile from apparmor-profiles."
    return (
        "Bubblewrap needs user namespaces. On a host, set the sysctl user.max_user_namespaces above 0. "
        "Most containers forbid them; nono needs none."
    )
