import secrets
from contextlib import AsyncExitStack

import asyncpg
import pytest

from sentinel.db.embedded import embedded_postgres
from sentinel.db.migrate import migrate
from sentinel.recall.search.encoder import Encoder
from sentinel.settings import Settings
from sentinel.telemetry.logs import configure_logs
from tests.support.command import Command
from tests.support.harness import running_sentinel
from tests.support.hindsight import running_hindsight
from tests.support.model import MODEL_SETTINGS, scripted_model

configure_logs("ERROR")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share a process and its servers, and so do all that need Hindsight."""
    files = {item.path for item in items if "hindsight" in item.fixturenames}
    for item in items:
        with_hindsight = item.path in files or item.path.name == "test_recall.py"
        group = "hindsight" if with_hindsight else f"{item.path.parent.name}-{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with embedded_postgres(Settings(data_dir=str(tmp_path_factory.mktemp("data")))) as server:
        yield server


@pytest.fixture(scope="session")
async def superuser(postgres):
    await migrate(postgres.url)
    connection = await asyncpg.connect(postgres.admin_url)
    yield connection
    await connection.close()


@pytest.fixture
async def new_database(postgres, superuser):
    """Makes databases owned by a plain role: migrated, or `empty`."""
    names = []

    async def create(empty=False):
        names.append(name := f"test_{secrets.token_hex(6)}")
        template = "template0" if empty else "sentinel"
        await superuser.execute(f"CREATE DATABASE {name} TEMPLATE {template} OWNER sentinel")
        return postgres.url_for(name)

    yield create
    for name in names:
        await superuser.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
async def database_url(new_database):
    return await new_database()


@pytest.fixture(scope="session")
def encoder():
    return Encoder(Settings().embedding_model)


@pytest.fixture(scope="session")
def hindsight():
    """One server for every test: `await start(**hindsight.settings)` runs on it."""
    with running_hindsight() as server:
        yield server


@pytest.fixture
async def start(database_url, encoder):
    """`await start(**settings)` is one more Sentinel on this test's database."""
    async with AsyncExitStack() as stack:

        async def start_one(**settings):
            shared = None if "embedding_model" in settings else encoder
            return await stack.enter_async_context(
                running_sentinel(database_url, shared, **settings)
            )

        yield start_one


@pytest.fixture
def model():
    """A test that takes this gets a `sentinel` that asks it; others get the precedent engine."""
    with scripted_model() as scripted:
        yield scripted


@pytest.fixture
async def sentinel(start, request):
    return await start(**(MODEL_SETTINGS if "model" in request.fixturenames else {}))


@pytest.fixture
async def admin(sentinel):
    return await sentinel.user("admin")


@pytest.fixture
async def asker(sentinel):
    return await sentinel.user("asker", name="web-app")


@pytest.fixture
async def reviewer(sentinel):
    return await sentinel.user("reviewer", name="risk-lead")


@pytest.fixture
def command(database_url):
    return Command(database_url=database_url)
