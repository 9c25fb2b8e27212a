"""The fixture `oracle`, which pytest finds once this package is installed."""

import pytest

import rocprof_oracle


class Oracle:
    """The functions of `rocprof_oracle`, as in `oracle.check(path).assert_passed()`."""

    check = staticmethod(rocprof_oracle.check)
    check_built_in = staticmethod(rocprof_oracle.check_built_in)
    diff = staticmethod(rocprof_oracle.diff)
    golden = staticmethod(rocprof_oracle.golden)
    query = staticmethod(rocprof_oracle.query)


@pytest.fixture(scope="session")
def oracle() -> Oracle:
    """rocprof-oracle: `oracle.check(path).assert_passed()` fails a test with the findings."""
    return Oracle()
