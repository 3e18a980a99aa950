from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of reference values and third-party files, which cannot be redistributed."""
    if not (SHARED / "reference").is_dir():
        pytest.skip("the folder ../shared, with reference values and third-party files, is absent")
    return SHARED
