import secrets

import pytest

from tests.support.servers import Postgres


@pytest.fixture(scope="package")
def own_postgres():
    """Over TCP, and these tests' own, so that they may stall it."""
    with Postgres() as server:
        yield server


@pytest.fixture
def empty_database(own_postgres):
    name = f"test_{secrets.token_hex(6)}"
    own_postgres.sql(f"CREATE DATABASE {name} OWNER sentinel")
    return name
