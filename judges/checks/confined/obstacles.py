"""Telling an error of the check itself from one that the work caused."""

import os
import re

from .imports import Imports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

WRAPPERS = ("CollectError", "ConftestImportFailure")
NOT_SET_UP = re.compile(
    r"UsageError|AppRegistryNotReady|ImproperlyConfigured: .*(settings are not configured|DATABASES is improperly)"
    r"|PytestUnknownMarkWarning|Failed: .*not found in `markers`|Failed: async def functions are not natively supported"
    r"|\w+: Database access not allowed"
)


def obstacle(error: BaseException, imports: Imports) -> str:
    """What the check lacks, if that is what `error` shows and none of the work's code led to it. Otherwise nothing."""
    error, frames = _unwrapped(error)
    if not frames or any(imports.is_work(frame.f_code.co_filename) for frame in frames):
        return ""
    if type(error).__name__ == "FixtureLookupError":
        advice = "" if imports.overlay else "; the workspace's own conftest.py is used only with `overlay`"
        return f"there is no fixture named {getattr(error, 'argname', '')!r}{advice}"
    text = f"{type(error).__name__}: {error}".partition("\n")[0]
    if isinstance(error, KeyError) and frames[-1].f_globals.get("__name__") == "os":
        return f"the variable {error} is not set"
    return text if NOT_SET_UP.match(text) or _is_the_checks_own(error, frames[-1], imports) else ""


def is_pytests_own(error: BaseException, imports: Imports) -> bool:
    """Whether pytest or a plugin raised it, with no code of the tests or of the work on the way."""
    error, frames = _unwrapped(error)
    files = [frame.f_code.co_filename for frame in frames]
    is_about_a_module = isinstance(error, (ImportError, SyntaxError))
    return not is_about_a_module and not any(imports.is_work(file) or imports.is_check(file) for file in files)


def _unwrapped(error: BaseException) -> "tuple[BaseException, list[FrameType]]":
    while type(error).__name__ in WRAPPERS and (error.__cause__ or error.__context__):
        error = error.__cause__ or error.__context__ or error
    frames, trace = [], error.__traceback__
    while trace:
        frames.append(trace.tb_frame)
        trace = trace.tb_next
    return error, frames


def _is_the_checks_own(error: BaseException, frame: "FrameType", imports: Imports) -> bool:
    if isinstance(error, ModuleNotFoundError):
        package = (error.name or "").partition(".")[0]
        if not package.isidentifier() or package in imports.expected:
            return False
        return not any(os.path.exists(os.path.join(root, package)) for root in imports.roots)
    if isinstance(error, ImportError):
        is_installed = bool(error.path) and not imports.is_work(error.path or "")
        return is_installed and (error.name or "").partition(".")[0] not in imports.expected
    if isinstance(error, SyntaxError):
        return imports.is_check(error.filename or "")
    if type(error) is NameError and imports.is_check(frame.f_code.co_filename):
        with open(frame.f_code.co_filename, "rb") as file:
            return b"import *" not in file.read()  # Or the name may be one that the work should have defined.
    if isinstance(error, FileNotFoundError) and frame.f_globals.get("__name__") == "subprocess":
        program = frame.f_locals.get("orig_executable")
        return program == error.filename and os.sep not in str(program)
    return False
