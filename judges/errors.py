"""The errors for a user's mistake and for a fault of the machine."""

import errno
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class UserError(Exception):
    """Something the user can put right. The message names the file and the cause."""


class SandboxError(Exception):
    """The sandbox itself failed. A command's failure is an exit status, never this."""


def is_outage(error: BaseException) -> bool:
    """Whether the machine or the network failed, so that the same work may succeed later."""
    exhausted = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN, errno.EIO)
    return isinstance(error, SandboxError | ConnectionError) or (
        isinstance(error, OSError) and error.errno in exhausted
    )


def explain(error: "ValidationError", source: object) -> UserError:
    """Word a failed validation of `source` as one line for each field."""
    lines = []
    for problem in error.errors():
        field = ".".join(str(part) for part in problem["loc"])
        unknown = problem["type"] in ("extra_forbidden", "unexpected_keyword_argument")
        cause = "unknown key" if unknown else problem["msg"].removeprefix("Value error, ")
        lines.append(f"{source}: {field}: {cause}" if field else f"{source}: {cause}")
    return UserError("\n".join(lines))
