import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real():
    """The folder that holds `data/` (the research data sets) and `models/`."""
    folder = os.environ.get("GAZEFORAGE_TEST_DATA")
    if not folder:
        pytest.skip("set GAZEFORAGE_TEST_DATA to run the tests on real data")
    return Path(folder)
