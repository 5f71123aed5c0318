"""What is too large gets one line, before anything is written."""

import resource
import subprocess

import pytest
from commands import STESS

from stess_ray import ConfigError, load_config


@pytest.mark.parametrize(
    ("overrides", "key"),
    [
        (["replay.capacity=100000000"], "replay.capacity"),
        ([f"learner.hidden={[8192] * 40}"], "learner.hidden"),
        (
            ["learner.hidden=[2048, 2048, 2048, 2048]", "learner.batch_size=65536"],
            "learner.batch_size",
        ),
    ],
)
def test_sizes_beyond_the_memory(tmp_path, overrides, key):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (8 * 10**9,) * 2)

    command = [*STESS, "train", "reach3d", "task.goal=[0.3, 0.3, 0.3]", *overrides]
    result = subprocess.run(command, cwd=tmp_path, preexec_fn=limit, capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 2 and f"{key}: this needs" in line
    assert not list(tmp_path.iterdir())


def test_a_long_chain_of_files_loads_up_to_its_limit(tmp_path):
    (tmp_path / "0.yaml").write_text("extends: pendulum\nseed: 5")
    for number in range(1, 1100):
        (tmp_path / f"{number}.yaml").write_text(f"extends: {number - 1}.yaml")
    assert load_config(tmp_path / "998.yaml").seed == 5
    with pytest.raises(ConfigError, match="at most 1,000 files"):
        load_config(tmp_path / "1099.yaml")
