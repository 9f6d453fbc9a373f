"""Other agents' logs, as transcripts and as runs."""

from judges.interop.logs.conversations import Conversation, LoggedVerdict
from judges.interop.logs.reading import LogError, read_log, read_transcript

__all__ = ["Conversation", "LogError", "LoggedVerdict", "read_log", "read_transcript"]
