import pytest

from judges.checks.pytest_settings import options_to_keep


@pytest.mark.parametrize(
    ("options", "borrowed", "kept"),
    [
        ("-n 2 -ra --dist loadfile", False, "-ra"),
        ("--cov shop --cov-report term -v tests ./tests/a.py::b", False, "-v"),
        (
            "-m shop -p shop --ignore tests --doctest-report ndiff",
            False,
            "-m shop -p shop --ignore tests --doctest-report ndiff",
        ),
        ("--strict-markers -m fast -W error --ds=shop.settings", True, "-W error --ds=shop.settings"),
    ],
)
def test_a_check_keeps_the_options_that_bear_on_results(options, borrowed, kept):
    assert options_to_keep(options.split(), {"shop", "tests", "tests/a.py"}, borrowed=borrowed) == kept.split()
