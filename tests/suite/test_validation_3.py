import pytest

from tests.suite.bundled import assert_part_validates


@pytest.mark.slow
def test_part_3_of_the_suite_validates():
    assert_part_validates(3)
