import pytest

from sentinel.audits.secrets import without_secrets
from tests.support.audits import changes, counts, finding, post_run
from tests.support.harness import ok
from tests.support.ledger import MARKER, dump, tables_holding

SHARED = finding("hr", f"{MARKER} shares a login.", severity="HIGH", evidence=f"user {MARKER}")
NOTHING_NEW = {"checks_run": ["hr"], "previous": [], "new_findings": []}


async def test_a_run_follows_a_scope_added_to_its_findings_memory(model, sentinel, admin):
    scanner = await sentinel.user("writer")
    first = await post_run(scanner, SHARED, finding("tls", "It has lapsed."))
    memory = await admin.memory(first["findings"][0]["memory_id"])
    await admin.write({name: memory[name] for name in ("id", "text")} | {"scopes": ["hr"]})

    model.says(NOTHING_NEW)
    carried = await post_run(scanner, output="hr: no result")
    reworded = await post_run(scanner, finding("hr", f"{MARKER} shares a root login."))

    for run in (first, carried, reworded):
        seen = [ok(await scanner.get(f"/audits/{run['id']}")), await changes(scanner, run)]
        assert MARKER not in str(seen)
        assert counts(seen[1]) == counts(await changes(admin, run))
        assert MARKER in (await admin.get(f"/audits/{run['id']}")).text
    assert MARKER not in str([carried, await admin.items("/attempts")])
    assert MARKER not in str(await scanner.items("/memories"))
    assert "It has lapsed." in (await scanner.get(f"/audits/{first['id']}")).text


async def test_a_password_is_stored_from_no_form_of_run(model, admin, postgres, database_url):
    claim = f"Possible hardcoded password: '{MARKER}9'"
    await post_run(admin, finding("B105", claim, evidence=f"login(me, {MARKER}9)"))
    model.says(NOTHING_NEW)
    await post_run(admin, output=f'>> Issue: {claim}\n1\tpw = "{MARKER}9"')

    assert tables_holding(MARKER, await dump(postgres, database_url)) == set()


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ('"api_key": "abc" in "a.py"', '"api_key": "[hidden]" in "a.py"'),
        ("DB_PASSWORD=s3cr3t! is set", "DB_PASSWORD=[hidden] is set"),
        ("postgres://app:hush@db/x", "postgres://app:[hidden]@db/x"),
        ("password: 'admin' for admin", "password: '[hidden]' for admin"),
        ("password: Summer2026!", "password: [hidden]"),
        ("Password: Summer2026! was found", "Password: [hidden] was found"),
        ("user: app\npassword: correcthorse\nport: 1", "user: app\npassword: [hidden]\nport: 1"),
        ("It has password=correcthorse in it.", "It has password=[hidden] in it."),
        ("connect(password = a,b;c).", "connect(password = [hidden])."),
        ("/login?pwd=hush&user=app", "/login?pwd=[hidden]&user=app"),
        ("mysql --password z0rk1234 db", "mysql --password [hidden] db"),
        (
            "run --db-password 'a b' --api-key k3y",
            "run --db-password '[hidden]' --api-key [hidden]",
        ),
        ("Authorization: Bearer abc123zork456", "Authorization: Bearer [hidden]"),
        ('-H "Authorization: Basic dXNlcjpwYXNz" x', '-H "Authorization: Basic [hidden]" x'),
        ('{"authorization": "Token a1b2"}', '{"authorization": "Token [hidden]"}'),
        ("secret_key=correcthorse pwd=it's1", "secret_key=[hidden] pwd=[hidden]"),
        ('cut short at password="hush', 'cut short at password="[hidden]'),
        ("Password: doesn't expire. Secrets: 3", None),
        ("authorization: a1b2c3 was sent", "authorization: [hidden] was sent"),
        ("X-Api-Key: abcdefghijklmnopqrstuvwx", "X-Api-Key: [hidden]"),
        ("Found secret: db_password='hush'", "Found secret: db_password='[hidden]'"),
        ("Found token: Bearer a1b2", "Found token: Bearer [hidden]"),
        ("password: 'it's a b' here", "password: '[hidden]' here"),
        ("Password policy is weak", None),
        ("password: must be 12 characters", None),
        ("Password: 12 characters, and tokens: short-lived.", None),
        ("Authorization: not enforced, and Bearer tokens never expire.", None),
        ("Use --password-file x, or --password --verbose", None),
        ("The reset-password page has a --token flag", None),
        ("token=required, and the password: too short", None),
        ('Password assigned to: "pw"', None),
    ],
)
def test_only_a_secrets_value_is_hidden(text, stored):
    assert without_secrets(text) == without_secrets(stored or text) == (stored or text)
