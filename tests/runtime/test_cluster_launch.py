"""Ray's launcher and job client, with the files in cluster/, on machines that share no files."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
import yaml
from cluster_nodes import HOME, ROOT, wait_for

from stess_ray.runs.folder import RunFolder

pytestmark = pytest.mark.cluster
TRAINING = ["ray.actors=2", "ray.cpus_per_actor=1", "train.episodes=12", "train.eval_every=12"]


def serve_ssh(machine, public_key):
    """Root logs in to the machine's own home folder, with the tests' variables."""
    files = {
        "passwd": Path("/etc/passwd").read_text().replace(":/root:", f":{HOME}:"),
        "authorized_keys": public_key,
        ".profile": ". ~/.bashrc\n",
        ".bashrc": "".join(f"export {k}={v}\n" for k, v in machine.env.items() if k != "PATH"),
    }
    for name, text in files.items():
        (machine.home / name).write_text(text)
    machine.run("mount", "--bind", "passwd", "/etc/passwd")
    machine.run("sh", "-c", "mount -t tmpfs run /run && mkdir /run/sshd")
    machine.run("ssh-keygen", "-q", "-N", "", "-t", "ed25519", "-f", "host_key")
    options = [f"HostKey={HOME}/host_key", "AuthorizedKeysFile=authorized_keys", "StrictModes=no"]
    machine.run("/usr/sbin/sshd", "-f", "/dev/null", *(f"-o{option}" for option in options))


def lab_file(head, worker):
    """cluster/lab.yaml with our addresses. The machines have no PyPI, so they borrow the tests'
    environment, and `ray stop` is left out."""
    lab = yaml.safe_load((ROOT / "cluster/lab.yaml").read_text())
    lab["provider"] |= {"head_ip": head.ip, "worker_ips": [worker.ip]}
    lab["auth"] = {"ssh_user": "root", "ssh_private_key": f"{HOME}/key"}
    lab["setup_commands"].insert(0, f"ln -sfn {sys.prefix} ~/stess-venv")
    lab["head_setup_commands"] = lab["worker_setup_commands"] = []
    for role, cpus in (("head", 1), ("worker", 4)):
        start = lab[f"{role}_start_ray_commands"][-1]
        small = f"--num-cpus={cpus} --object-store-memory=200000000"
        lab[f"{role}_start_ray_commands"] = [f"{start} {small}"]
    return yaml.safe_dump(lab)


def watch_actors(process, head, worker):
    """The head has too little CPU left for an actor."""
    wait_for(lambda: len(worker.processes("ray::ActorWorker")) == 2 or process.poll() is not None)
    assert len(worker.processes("ray::ActorWorker")) == 2, process.output()
    assert not head.processes("ray::ActorWorker")
    assert process.wait(400) == 0, process.output()


def assert_learned(path):
    run = RunFolder(path)
    assert (run.summary["episodes"], run.summary["contacts"]) == (12, 0)
    assert run.evaluations["steps_mean"][-1] < 100 and set(run.episodes["actor"]) == {0, 1}


def test_ray_up_submit_and_job_submit(network):
    if not all(map(shutil.which, ("ssh", "rsync", "/usr/sbin/sshd"))):
        pytest.skip("Ray's launcher needs ssh, sshd and rsync")
    laptop, head, worker = map(network.add, ("laptop", "head", "worker"))
    laptop.run("ssh-keygen", "-q", "-N", "", "-t", "ed25519", "-f", "key")
    for machine in (head, worker):
        serve_ssh(machine, (laptop.home / "key.pub").read_text())
    checkout, there = laptop.home / "checkout", f"{HOME}/checkout"
    shutil.copytree(ROOT / "cluster", checkout / "cluster")
    (checkout / "cluster/lab.yaml").write_text(lab_file(head, worker))
    (checkout / "mine.yaml").write_text("extends: cylinders\nscene: {file: far.yaml}\n")
    (checkout / "far.yaml").write_text("sphere: {far: {position: [3, 3, 3], radius: 0.1}}\n")

    def ray(*arguments):
        return laptop.start("ray", *arguments, log=f"{arguments[0]}.log", cwd=there)

    laptop.run("ray", "up", "-y", "cluster/lab.yaml", cwd=there)
    script = "cluster/lab.yaml", "cluster/train.py", "--"
    watch_actors(ray("submit", *script, "stess/mine.yaml", *TRAINING), head, worker)
    laptop.run("ray", "rsync-down", "cluster/lab.yaml", "~/runs/", "fetched/", cwd=there)
    assert_learned(checkout / "fetched/mine-1")
    assert RunFolder(checkout / "fetched/mine-1").config.scene.obstacles[-1].name == "far"

    ray("dashboard", "cluster/lab.yaml")
    ask = "import urllib.request as u; u.urlopen('http://127.0.0.1:8265/api/jobs/')"
    wait_for(lambda: "401" in laptop.run("sh", "-c", 'python -c "$0"; true', ask), 60)
    submit = "job", "submit", "--address", "http://127.0.0.1:8265", "--working-dir", ".", "--"
    command = "python", "cluster/train.py", "mine.yaml", *TRAINING, "--out", "runs/job"
    watch_actors(ray(*submit, *command), head, worker)
    assert_learned(head.home / "runs/job")


def test_the_slurm_script_keeps_to_its_allocation_and_saves_on_the_warning(network):
    """Slurm is mocked: its two commands, as scripts that start a step on the named machine."""
    head, second = map(network.add, ("head", "second"))
    os.mkfifo(head.home / "steps")
    tools = {
        "scontrol": f"echo {head.ip}; echo {second.ip}",
        "srun": f"""while [[ $1 == --* ]]
            do [[ $1 == --nodelist=* ]] && node=${{1#*=}}; shift; done
            [ "$node" = {head.ip} ] && exec "$@"
            echo $(env | grep ^RAY_AUTH) "$@" > ~/steps""",
    }
    for name, script in tools.items():
        (head.home / name).write_text(f"#!/bin/bash\n{script}\n")
        (head.home / name).chmod(0o755)
    head.env |= {"SLURM_JOB_ID": str(os.getpid()), "SLURM_CPUS_PER_TASK": "3"}
    head.env |= {"SLURM_JOB_NODELIST": "n[1-2]", "PATH": f"{HOME}:{head.env['PATH']}"}
    batch = head.start(ROOT / "cluster/slurm.sbatch", "pendulum", "train.episodes=999", log="out")
    second.start("env", *(head.home / "steps").read_text().split())

    run = RunFolder(head.home / f"runs/slurm-{os.getpid()}")
    wait_for(lambda: run.snapshot(2).exists() or batch.poll() is not None)
    assert len(head.processes("ray::ActorWorker") + second.processes("ray::ActorWorker")) == 3
    for machine in (head, second):
        (raylet,) = machine.processes("raylet --raylet_socket_name")
        assert "CPU,3," in " ".join(raylet.cmdline())
    head.processes(f"bash {ROOT}/cluster/slurm.sbatch")[0].send_signal(signal.SIGTERM)
    assert batch.wait(120), batch.output()
    summary = json.loads(run.summary_file.read_text())
    assert summary["state"] == "interrupted"
    assert run.states.load()["summary"]["env_steps"] == summary["env_steps"] > 0
    wait_for(lambda: not head.processes("raylet"), 60)
    shutil.rmtree(f"/tmp/ray-{os.getpid()}")
