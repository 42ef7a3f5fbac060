"""Each table is written by one package, through that package's named operations."""

import ast
import re
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "sentinel"
OWNERS = {
    "access": "credentials",
    "audits": "audit_runs audit_findings",
    "db": "idempotency_keys pgqueuer pgqueuer_log pg_statistic",
    "decisions": "decisions decision_memories wording_terms model_attempts reviews feedback"
    " tallies rankings queue_entries decision_terms",
    "erasure": "erasures",
    "imports": "uploads imported_records",
    "ledger": "namespaces events",
    "memory": "memories memory_encodings reaffirmations",
    "recall": "hindsight_banks hindsight_documents",
    "reviews": "signed_in_reviewers",
    "webhooks": "webhooks webhook_deliveries",
}
OWNER_OF = {table: package for package, tables in OWNERS.items() for table in tables.split()}
# A restore loads whole tables as they were saved, and decides nothing about their rows.
EXEMPT = {"operations/restore.py"}
WRITE = re.compile(
    r"\b(?:INSERT\s+INTO|MERGE\s+INTO|DELETE\s+FROM|TRUNCATE|(?<!FOR )(?<!KEY )(?<!DO )UPDATE)"
    r"\s+([a-z_]+|\{)"
)


def strings_in(path):
    """Every string literal, with `{` in place of each value that an f-string takes."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.JoinedStr):
            yield "".join(
                one.value if isinstance(one, ast.Constant) else "{" for one in node.values
            )
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def test_only_a_tables_owner_writes_it():
    writes = {
        (path.relative_to(SOURCE).as_posix(), table)
        for path in SOURCE.rglob("*.py")
        for text in strings_in(path)
        for table in WRITE.findall(text)
    }

    assert ("ledger/journal.py", "events") in writes
    # A table that is named at run time can only be one of the writer's own.
    trespasses = [
        (file, table)
        for file, table in sorted(writes)
        if file not in EXEMPT
        and file.split("/")[0] not in (OWNERS if table == "{" else [OWNER_OF.get(table)])
    ]
    assert trespasses == []


async def test_every_table_has_an_owner(sentinel):
    rows = await sentinel.sql(
        "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND $1 <> ''"
    )
    ours = {name for (name,) in rows if not name.startswith(("pgqueuer", "_pogo"))}

    assert ours == {table for table in OWNER_OF if not table.startswith("pg")}
