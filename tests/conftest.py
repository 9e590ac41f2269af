import matplotlib
import pytest
from hypothesis import HealthCheck, settings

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


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("engines"):
        metafunc.parametrize("engine", marker.args, indirect=True)


@pytest.fixture(autouse=True)
def engine(request, monkeypatch):
    """Left to choose, corank would pick by what ran before."""
    name = getattr(request, "param", "compiled")
    monkeypatch.setenv("CORANK_ENGINE", name)
    return name
