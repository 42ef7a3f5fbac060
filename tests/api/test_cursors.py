import pytest

from sentinel.api.router import all_endpoints
from sentinel.db.paging import Pager, Paging

LISTS = [one for one in all_endpoints() if issubclass(one.types.get("query", object), Paging)]
POSITIONS = ["", "x", "x y", "-1", "9" * 30, "1 " + "9" * 30, "1 2 3 4", "9 2026-01-01 00:00 x"]


@pytest.mark.parametrize("position", POSITIONS)
async def test_a_cursor_with_a_right_checksum_and_a_bad_position_is_no_server_error(
    admin, monkeypatch, position
):
    await admin.write({"id": "POL-7", "text": "Refunds need two approvers."})
    monkeypatch.setattr(Pager, "_position", lambda _pager, _cursor: position)

    statuses = {}
    for endpoint in LISTS:
        path = endpoint.path.format_map(dict.fromkeys(endpoint.path_parameters, "POL-7"))
        statuses[path] = (await admin.get(path, params={"cursor": "forged"})).status_code

    assert 422 in statuses.values()
    assert {path: status for path, status in statuses.items() if status >= 500} == {}
