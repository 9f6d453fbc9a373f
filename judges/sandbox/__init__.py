"""Running commands, confined."""

from judges.errors import SandboxError
from judges.sandbox.choice import choose_sandbox
from judges.sandbox.concealing import CannotConceal, Concealment
from judges.sandbox.copies import WorkingCopy
from judges.sandbox.pinning import pinned
from judges.sandbox.sandbox import Sandbox
from judges.sandbox.settings import Environment, Limits
from judges.sandbox.shell import Process, Shell

__all__ = [
    "CannotConceal",
    "Concealment",
    "Environment",
    "Limits",
    "Process",
    "Sandbox",
    "SandboxError",
    "Shell",
    "WorkingCopy",
    "choose_sandbox",
    "pinned",
]
