import pytest

from clearwood.cli.cluster import connect


@pytest.fixture(scope="session")
def client():
    """Two worker processes on loopback, which all these tests share."""
    with connect("local", jobs=2) as client:
        yield client
