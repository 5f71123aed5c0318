#!/usr/bin/env bash
# Installs the Debian packages that the tests need: ip for private network namespaces, and sshd
# and rsync for Ray's cluster launcher. Tests whose programs are missing skip and say so.
set -euo pipefail

packages=(iproute2 openssh-client openssh-server rsync)
if ! dpkg -s "${packages[@]}" > /dev/null 2>&1 && [ "$(id -u)" = 0 ]; then
    apt-get update -qq && apt-get install -y -qq --no-install-recommends "${packages[@]}"
fi
