import shutil
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format-1"


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """A copy of the format-1 files, as the working folder."""
    shutil.copytree(FIXTURES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
