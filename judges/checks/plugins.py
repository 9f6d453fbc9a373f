"""Whether tests can do without pytest's plugins, which add half to the cost of a small check."""

import re
from functools import cache
from importlib.metadata import entry_points

from judges.checks.work import Work

IDLE_UNLESS_NAMED = {"anyio", "huggingface_hub", "hypothesis", "platformdirs", "pytest-xdist"}
"""The plugins that come with our own libraries. None changes a test that does not ask for it."""
_ASKS_FOR_ONE = re.compile(
    rb"(?i)anyio|async|hugging|\bhf_|hypothesis|platformdirs|xdist|worker_id|testrun_uid|free_(tcp|udp)_port|pytest_plugins"
)


def needs_no_plugins(work: Work, settings: str) -> bool:
    """Whether the hidden tests run on our own interpreter, and it has no plugin that they or `settings` could use."""
    environment = work.environment
    if environment.python or environment.setup or environment.in_container or _other_plugins_are_installed():
        return False
    if any(name.startswith(("PYTEST", "PYTHONPATH")) for name in environment.variables):
        return False
    files = (entry for path, entry in work.hidden.entries.items() if entry.kind == "file" and path.endswith(".py"))
    return not any(map(_ASKS_FOR_ONE.search, (settings.encode(), *(work.store.get(each.content) for each in files))))


@cache
def _other_plugins_are_installed() -> bool:
    return any(not point.dist or point.dist.name not in IDLE_UNLESS_NAMED for point in entry_points(group="pytest11"))
