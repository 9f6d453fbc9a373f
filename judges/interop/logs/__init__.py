"""Other agents' logs, as runs."""

from judges.interop.logs.importing import import_logs
from judges.logs import Conversation, LogError, read_log

__all__ = ["Conversation", "LogError", "import_logs", "read_log"]
