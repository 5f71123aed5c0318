#!/usr/bin/env bash
# Makes a virtual environment with this checkout in it, at the tested versions.
#   install.sh FOLDER user      follows changes to the checkout
#   install.sh FOLDER dev       the same, with the tools for tests
#   install.sh FOLDER learner   a copy of the checkout, for a cluster's head
#   install.sh FOLDER actor     the same without torch, which only the learner needs
# uv finds or downloads the Python that .python-version names. PYTHON may name one instead.
set -euo pipefail

fail() {
    echo "$1" >&2
    exit 1
}

case ${2:-} in
    user) project=(-e .) ;;
    dev) project=(-e '.[dev]') ;;
    learner) project=(. --reinstall-package stess-ray) ;;
    actor) project=(. --reinstall-package stess-ray --excludes scripts/actor_excludes.txt) ;;
    *) fail "usage: $0 FOLDER user|dev|learner|actor" ;;
esac
# Python compiles a module when it first imports it, but only where it may write the result.
[[ $2 == user && -z ${PYTHONDONTWRITEBYTECODE:-} ]] || project+=(--compile-bytecode)
[[ $1 == /* ]] && venv=$1 || venv=$PWD/$1
cd "$(dirname "$0")/.."

if ! uv=$(command -v uv); then
    release=$(grep '^uv==' constraints.txt)
    folder=${XDG_CACHE_HOME:-$HOME/.cache}/stess_ray/${release/==/-}
    uv=$folder/bin/uv
    [ -x "$uv" ] || { python3 -m venv "$folder" && "$folder/bin/pip" install -q "$release"; } ||
        fail "Could not get uv. Install it (docs.astral.sh/uv), or Debian's python3-venv."
fi

version=$(< .python-version)
if [[ $("$venv/bin/python" -V 2> /dev/null) != "Python $version."* ]]; then
    echo "Making $1 with Python $version."
    "$uv" venv -q --clear --seed --python "${PYTHON:-$version}" "$venv"
fi
install=("$uv" pip install -q --python "$venv" -c constraints.txt -b constraints.txt)

# With no compiler, this works only if uv has kept the wheel of an earlier build.
if ! CC=false CXX=false "${install[@]}" pybullet 2> /dev/null; then
    compiler=${CXX:-c++}
    command -v "${compiler%% *}" > /dev/null ||
        fail "PyBullet needs a C++ compiler, and there is no $compiler. Install build-essential (Debian, Ubuntu) or Xcode's tools."
    echo "Compiling PyBullet, which has no wheel for Python $version. That takes about 3 minutes on 2 cores, once for each machine."
    wrapper="bash '$PWD/scripts/pybullet_compiler.sh'"
    export CC="$wrapper ${CC:-cc}" CXX="$wrapper $compiler"
fi
[ "$2" = actor ] || echo "Installing into $1. With torch, the first download is about 3 GB."
"${install[@]}" "${project[@]}" 2>&1 | tail -n 30 # a failed build of PyBullet prints thousands
