from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3] / "shared" / "data"


def shared_data(relative):
    path = ROOT / relative
    if not path.exists():
        pytest.skip(f"the evaluation data is not beside this checkout: ../shared/data/{relative}")
    return path
