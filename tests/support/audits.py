from tests.support.harness import ok


def finding(check_id, claim, **more):
    return {"check_id": check_id, "claim": claim, **more}


async def post_run(user, *findings, target="payments", **more):
    if not more.keys() & {"sarif", "output"}:
        more["findings"] = list(findings)
    return ok(await user.post("/audits", json={"target": target, **more}), 201)


async def changes(user, run, since=None):
    query = {"since": since["id"]} if since else {}
    return ok(await user.get(f"/audits/{run['id']}/changes", params=query))


def counts(run):
    """Those that aren't zero."""
    return {name: count for name, count in run["changes"].items() if count}
