import json

from tests.support.servers import free_port


def findings(command, **settings):
    done = command.run("doctor", "--json", **settings)
    return done.returncode, {one["part"]: one for one in json.loads(done.stdout)}


def test_a_working_installation_passes(command, hindsight):
    status, parts = findings(command, **hindsight.settings)

    assert status == 0
    assert {part["status"] for part in parts.values()} == {"ok"}
    assert parts["hindsight"]["detail"].startswith("Hindsight ")


def test_every_broken_part_is_named_with_the_setting_that_mends_it(command, tmp_path):
    closed = f"127.0.0.1:{free_port()}"

    status, parts = findings(
        command,
        database_url=f"postgresql://sentinel@{closed}/sentinel",
        embedding_model=tmp_path,
        model="m",
        model_url=f"http://{closed}/v1",
        hindsight_url=f"http://{closed}",
        redis_url=f"redis://{closed}",
        oidc_issuer=f"http://{closed}",
        oidc_client_id="sentinel",
    )

    assert status == 1
    for part, setting in [
        ("database", "SENTINEL_DATABASE_URL"),
        ("embedder", "SENTINEL_EMBEDDING_MODEL"),
        ("model", "SENTINEL_MODEL_URL"),
        ("hindsight", "SENTINEL_HINDSIGHT_URL"),
        ("redis", "SENTINEL_REDIS_URL"),
        ("sign-in", "SENTINEL_OIDC_ISSUER"),
    ]:
        assert parts[part]["status"] == "failed"
        assert setting in parts[part]["detail"]
