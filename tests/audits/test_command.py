import json

from tests.support.audits import finding, post_run


async def test_the_command_posts_a_file_and_shows_what_changed(admin, command, tmp_path):
    await post_run(admin, finding("mfa", "Two admins have no MFA."), finding("s3", "It is public."))
    await post_run(admin, target="archive", checks_run=[])
    file = tmp_path / "run.json"
    file.write_text(json.dumps([finding("mfa", "One admin\x1b[2J has no MFA.")]), "utf-8-sig")

    posted = command("audit", "payments", "-n", "acme", "--post", file)

    assert "Resolved: 1  Changed: 1  New: 0  Persistent: 0" in posted
    assert "was: Two admins have no MFA." in posted
    assert "\x1b" not in posted
    assert command("audit", "payments", "-n", "acme") == posted
    overview = command("audit", "-n", "acme")
    assert "Compliance: no data" in overview
    assert "Compliance: 50%  In policy: 1  Partial: 0  Non-adhering: 1" in overview
    assert "Open findings: 2 -> 1" in overview


def test_a_file_that_is_not_json_is_never_sent_to_the_model_unasked(command, tmp_path):
    (tmp_path / "scan.log").write_text("FAIL mfa")
    assert "--raw" in command.fails("audit", "t", "-n", "acme", "--post", tmp_path / "scan.log")
