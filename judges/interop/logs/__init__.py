"""Other agents' logs, as transcripts and as runs."""

from typing import TYPE_CHECKING, Any

from judges.interop.logs.conversations import Conversation, LoggedVerdict
from judges.interop.logs.reading import LogError, read_log, read_transcript

if TYPE_CHECKING:
    from judges.interop.logs.importing import import_logs
else:

    def __getattr__(name: str) -> Any:
        # A Stop hook reads a transcript at every turn, and should not wait for pandas.
        if name != "import_logs":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from judges.interop.logs.importing import import_logs

        return import_logs


__all__ = ["Conversation", "LogError", "LoggedVerdict", "import_logs", "read_log", "read_transcript"]
