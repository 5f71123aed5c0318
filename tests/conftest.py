import shutil
import signal
from contextlib import closing
from pathlib import Path

import gymnasium
import pytest

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
# A shell's background job ignores Ctrl-C, and so would the programs that the tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("other people's test files are not beside this checkout")
    return SHARED_DATA


@pytest.fixture
def stored_run(tmp_path):
    return shutil.copytree(
        Path(__file__).with_name("stored_runs") / "format-2", tmp_path / "stored"
    )


@pytest.fixture
def shared_cases(shared_data):
    return shared_data.with_name("cases")


@pytest.fixture
def make_env():
    opened = []

    def make(config, *overrides, **options):
        env = gymnasium.make(
            "stess_ray:StessReach-v0", config=config, overrides=overrides, **options
        )
        opened.append(env)
        return env.unwrapped

    yield make
    for env in opened:
        env.close()


@pytest.fixture
def network(tmp_path):
    from cluster_nodes import Network

    with closing(Network(tmp_path)) as network:
        yield network
