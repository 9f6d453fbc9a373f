from dataclasses import dataclass


@dataclass
class Response:
    status: int
    headers: dict


def parse_response(head):
    """A response from its status line and header lines."""
    status_line, *lines = head.strip().splitlines()
    pairs = (line.split(":", 1) for line in lines)
    return Response(int(status_line.split()[1]), {name.lower(): value.strip() for name, value in pairs})
