import pytest

from judges.logs import read_log
from tests.logs.samples import write_lines


@pytest.fixture
def read(tmp_path):
    return lambda lines: list(read_log(write_lines(tmp_path / "log.jsonl", lines)))
