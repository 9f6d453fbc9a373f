"""Reading other agents' logs as transcripts."""

from judges.logs.conversations import Conversation
from judges.logs.reading import LogError, name_of, read_log, read_session

__all__ = ["Conversation", "LogError", "name_of", "read_log", "read_session"]
