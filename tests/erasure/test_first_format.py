"""What the first release stored can be erased, record by record, and still verifies."""

from pathlib import Path

import pytest

from sentinel.operations.restore import restore
from tests.support.harness import ok
from tests.support.ledger import problems

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.slow
@pytest.mark.parametrize("backup", sorted(FIXTURES.glob("*-0007.zip")), ids=lambda path: path.stem)
@pytest.mark.parametrize("kind", ["decisions", "memories"])
async def test_each_record_can_be_erased(sentinel, database_url, backup, kind):
    for namespace in (await restore(database_url, backup)).namespaces:
        admin = await sentinel.user("admin", name="eraser", namespace=namespace)
        ok(await admin.patch("/settings", json={"legal_hold": False}))
        for record in await admin.items(f"/{kind}", limit=200):
            ok(await admin.delete(f"/{kind}/{record['id']}"))
            assert await problems(sentinel, namespace) == [], record["id"]
        left = await admin.items(f"/{kind}", limit=200)
        assert not any(one.get("text") or one.get("question") for one in left)
