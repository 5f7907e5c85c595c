import pytest

pytest.register_assert_rewrite("harness")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    """Each test writes its files where it runs, away from the checkout."""
    monkeypatch.chdir(tmp_path)
