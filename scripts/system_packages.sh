#!/usr/bin/env bash
# Installs the Debian packages that the tests need: ip for private network namespaces, sshd and
# rsync for Ray's cluster launcher, Chromium for the 3D view, and ROS 1 for the rehearsal robot.
# Tests whose programs are missing skip and say so.
set -euo pipefail
cd "$(dirname "$0")/.."

install() {
    if ! dpkg -s "$@" > /dev/null 2>&1 && [ "$(id -u)" = 0 ] && [ -x /usr/bin/apt-get ]; then
        apt-get update -qq && apt-get install -y -qq --no-install-recommends "$@"
    fi
}

install iproute2 openssh-client openssh-server rsync
install chromium || true # Ubuntu has it only as a snap
# Not every release has them. On Debian 12 as root, the ROS tests fail rather than skip.
install python3-rospy python3-rosmaster python3-actionlib python3-trajectory-msgs || true
if /usr/bin/python3 -c 'import rospy' 2> /dev/null; then
    .venv/bin/python actors/franka_ros/link_ros.py
fi
