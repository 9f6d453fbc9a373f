"""Settling what an environment means on this machine, before any agent starts."""

from judges.sandbox.containers.engine import image_identity
from judges.sandbox.installed import installed_copies
from judges.sandbox.settings import Environment
from judges.snapshots import BlobStore, Snapshot


def pinned(environment: Environment, store: BlobStore, start: Snapshot | None = None) -> Environment:
    """The environment with its image's `identity`, or with the `installed` copies of the project in `start`."""
    if environment.in_container:
        return environment.model_copy(update={"identity": image_identity(environment, store)})
    installed = installed_copies(environment.python, start) if start else {}
    return environment.model_copy(update={"installed": installed})
