"""A command's output and exit code, out of what agents' programs wrap them in."""

import json
import re

RETURN_CODE = re.compile(r"\s*<returncode>(-?\d+)</returncode>\s*")
AS_JSON = re.compile(r'\{\s*"(output|returncode)":')
EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
LONGEST_HEADING = 400


def unwrapped(text: str) -> tuple[str, int | None]:
    if ended := RETURN_CODE.match(text):
        return text[ended.end() :].removeprefix("<output>\n").removesuffix("</output>"), int(ended[1])
    if AS_JSON.match(text):
        try:
            wrapped = json.loads(text)
            exit_code = wrapped.pop("returncode") if "returncode" in wrapped else wrapped.pop("metadata")["exit_code"]
            return "\n".join(str(part) for part in wrapped.values()), int(exit_code)
        except (ValueError, KeyError, TypeError):
            return text, None
    heading, found, output = text.partition("\nOutput:")
    if found and len(heading) < LONGEST_HEADING and (ended := EXIT_CODE.search(heading)):
        return output.removeprefix("\n"), int(ended[1])
    return text, None
