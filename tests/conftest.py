import pytest

pytest.register_assert_rewrite("harness")

from namespace import BRIDGE, CABLES, ROUTER, made_namespace  # noqa: E402


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    """Each test writes its files where it runs, away from the checkout."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def bridge():
    with made_namespace(CABLES + BRIDGE) as namespace:
        yield namespace


@pytest.fixture
def router():
    with made_namespace(CABLES + ROUTER) as namespace:
        yield namespace
