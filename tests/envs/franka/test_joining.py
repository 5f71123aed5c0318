from contextlib import closing

import pytest
from cluster_nodes import Network
from rehearsed_robot import GUEST, join_a_job


@pytest.mark.cluster
def test_the_arm_joins_a_ray_job(tmp_path):
    patient = ["franka.timeout=0.6", "franka.lead=0.08", "franka.ramp_seconds=1"]
    (tmp_path / "network").mkdir()
    with closing(Network(tmp_path / "network")) as network:
        overrides = [*patient, "task.max_steps=3", "train.eval_every=500"]
        run, printed, report = join_a_job(network, tmp_path, overrides, 1)
    assert "The job has ended" in printed and run.summary["guests"] == ["franka"]
    assert set(run.episodes["actor"]) == {0, GUEST}
    assert report["contacts"] == 0 and report["top_tip_speed"] > 0 and report["mode"] == "idle"
