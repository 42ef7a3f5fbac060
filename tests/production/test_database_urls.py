"""URLs as hosted PostgreSQL services give them."""

import pytest

from sentinel.db import route
from sentinel.db.migrate import migrate
from sentinel.errors import SetupError
from tests.support.certificates import self_signed
from tests.support.harness import eventually, running_sentinel


@pytest.mark.parametrize(
    "options",
    [
        "connect_timeout=10&channel_binding=prefer",
        "keepalives=1&keepalives_idle=30&gssencmode=disable&pgbouncer=true&application_name=a%20b",
    ],
)
async def test_options_for_other_clients_are_taken(own_postgres, empty_database, encoder, options):
    url = f"{own_postgres.url_for(empty_database)}&{options}"

    async with running_sentinel(url, encoder) as sentinel:
        assert (await (await sentinel.user("admin")).write({"text": "It works."}))["created"] == 1


async def test_required_channel_binding_becomes_a_check_of_the_certificate(
    own_postgres, empty_database, monkeypatch
):
    certificate, _ = self_signed(own_postgres.folder / "data")
    own_postgres.sql("ALTER SYSTEM SET ssl = on")
    own_postgres.sql("SELECT pg_reload_conf()")

    async def has_tls():
        return own_postgres.sql("SHOW ssl").strip() == "on"

    await eventually(has_tls)
    url = own_postgres.url_for(empty_database).replace("disable", "require&channel_binding=require")

    with pytest.raises(SetupError, match="sslrootcert="):
        await migrate(url)
    await migrate(f"{url}&sslrootcert={certificate}")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    await migrate(url)


@pytest.mark.parametrize("mode", ["", "&sslmode=prefer", "&sslmode=disable"])
async def test_required_channel_binding_never_connects_unchecked(own_postgres, mode):
    with pytest.raises(SetupError, match=r"SSL|TLS|certificate"):
        await migrate(own_postgres.url.replace("sslmode=disable", f"channel_binding=require{mode}"))


async def test_a_bad_option_or_an_old_server_is_named(own_postgres, monkeypatch):
    with pytest.raises(SetupError, match="connect_timeout must be"):
        await migrate(f"{own_postgres.url}&connect_timeout=soon")
    monkeypatch.setattr(route, "OLDEST_POSTGRESQL", 19)
    with pytest.raises(SetupError, match=r"PostgreSQL 18\. Sentinel needs 19"):
        await migrate(own_postgres.url)
