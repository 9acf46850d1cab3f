import gc

import pytest
from hypothesis import HealthCheck, Phase, settings

from tests.excel import check_workbook, is_ours

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
gc.set_threshold(200_000)  # as the command does, for the same reason


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    """Run each test in an empty folder, and then check every workbook that the product wrote there."""
    monkeypatch.chdir(tmp_path)
    yield
    for path in tmp_path.rglob("*.xlsx"):
        if path.is_file() and path.name != "released.xlsx" and is_ours(path):
            check_workbook(path)


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a CSV file of a few hundred rows arrive in many blocks."""
    monkeypatch.setattr("bayes_batch.files.delimited._CHUNK", 300)
    monkeypatch.setattr("bayes_batch.files.delimited._SEARCHED", 300)
    monkeypatch.setattr("bayes_batch.engine.reshaping.BLOCK_ROWS", 2)
