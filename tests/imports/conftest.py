import pytest

from tests.support.folders import Doors


@pytest.fixture
def doors(sentinel, admin, tmp_path):
    return Doors(sentinel, admin, tmp_path / "imported")


@pytest.fixture(params=["folder", "zip", pytest.param("form", marks=pytest.mark.slow)])
def source(doors, request):
    """Import a whole source: a folder on disk, an uploaded zip, or an uploaded folder."""
    return getattr(doors, request.param)
