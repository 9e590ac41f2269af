import gc

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

# By default, the garbage collector would walk the many objects of the libraries and tests again and again.
gc.set_threshold(100_000)
pytest.register_assert_rewrite("command", "support")
matplotlib.use("Agg")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pytest_configure(config):
    config.addinivalue_line("markers", "engines(*names): run with each of these as the default engine")
    config.addinivalue_line("markers", "pool: uses joblib's pool of processes, which is slow to start")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The first worker starts with the report, which needs no kernel, and so loads those that the second compiles.

    Tests that use the pool of processes follow each other, and so share it.
    """
    items.sort(key=lambda item: (item.path.parent.name != "report", item.get_closest_marker("pool") is None))
    gc.freeze()


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("engines"):
        metafunc.parametrize("engine", marker.args, indirect=True)


@pytest.fixture(autouse=True)
def engine(request, monkeypatch):
    """Left to choose, corank would pick by what ran before."""
    name = getattr(request, "param", "compiled")
    monkeypatch.setenv("CORANK_ENGINE", name)
    return name
