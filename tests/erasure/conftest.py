import pytest

from tests.support.ledger import MARKER, dump, tables_holding


@pytest.fixture
def holders(postgres, database_url):
    """The tables in which a dump of the database has a word."""

    async def find(word=MARKER):
        return tables_holding(word, await dump(postgres, database_url))

    return find
