#!/usr/bin/env bash
# Installs this checkout into the active Python environment, at the tested versions.
#   install.sh actor      leaves out torch, which only the learner needs
#   install.sh learner
set -euo pipefail
cd "$(dirname "$0")/.."

requirements() {
    python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")'
}

case "${1:-}" in
    actor) python -m pip install -q -c constraints.txt -r <(requirements | grep -v '^torch') ;;
    learner) python -m pip install -q -c constraints.txt -r <(requirements) ;;
    *) echo "usage: $0 actor|learner" >&2; exit 2 ;;
esac
python -m pip install -q --no-deps .
