"""Which backends work here, and for each that does not, why and what to do."""

import sys
from dataclasses import dataclass
from pathlib import Path

from judges.errors import SandboxError
from judges.sandbox.browser import browser_available
from judges.sandbox.choice import CONFINING, probed
from judges.sandbox.settings import Limits

APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


@dataclass(frozen=True, slots=True)
class Diagnosis:
    name: str
    works: bool
    cause: str | None = None
    remedy: str | None = None


def examine_backends() -> list[Diagnosis]:
    diagnoses = []
    for name in CONFINING:
        try:
            probed(name, (), Limits())
            diagnoses.append(Diagnosis(name, True))
        except SandboxError as error:
            diagnoses.append(Diagnosis(name, False, str(error), _remedy(name, str(error))))
    return diagnoses


def examine_browser() -> Diagnosis:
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
