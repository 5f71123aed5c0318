# A lab's own machines, for `ray up cluster/lab.yaml` from the root of the checkout.
# Each needs ssh, rsync, a C++ compiler, and uv or any Python with venv. It must reach the others
# on all ports. The first `ray up` compiles PyBullet on each, which takes a few minutes.
cluster_name: stess-lab
auth_mode: token

provider:
  type: local
  head_ip: 192.0.2.10  # the learner's machine; the run folder is written there
  worker_ips: [192.0.2.11, 192.0.2.12]
auth:
  ssh_user: YOUR_USER
  ssh_private_key: ~/.ssh/id_ed25519

# Your configurations and scenes travel with the checkout.
file_mounts: {~/stess: .}
rsync_exclude: ["**/.git", "**/.git/**"]
rsync_filter: [.gitignore]

# `ray submit` calls plain `python`, so the environment is put on the path of login shells.
setup_commands:
  - grep -qs stess-venv ~/.bashrc || echo 'export PATH=~/stess-venv/bin:$PATH' >> ~/.bashrc
head_setup_commands: [bash ~/stess/scripts/install.sh ~/stess-venv learner]
worker_setup_commands: [bash ~/stess/scripts/install.sh ~/stess-venv actor]

# `ray stop` ends every Ray of this user on the machine. Ray's second autoscaler never starts a
# worker of the local provider.
head_start_ray_commands:
  - ray stop
  - >-
    RAY_enable_autoscaler_v2=0 ray start --head --port=6379 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
