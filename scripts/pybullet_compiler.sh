#!/usr/bin/env bash
# Usage: pybullet_compiler.sh COMPILER ARGUMENT...
# Stands in for the compiler while PyBullet builds, to shorten that. The only thing left out is
# the plug-in for STABLE_PD_CONTROL, which would take a sixth of the time.
set -euo pipefail

command=()
for argument; do
    [[ $argument == *.cpp ]] && source=$argument || command+=("$argument")
done
[ -n "${source:-}" ] || exec "$@" -g0 -w

# Only what a physics step, a query or the camera runs through is optimised.
case $source in
    src/bt*All.cpp | src/BulletInverseDynamics/* | src/Bullet3Common/* | */TinyRenderer/* | \
        */PhysicsDirect.cpp | */PhysicsClientC_API.cpp | \
        */b3PluginManager.cpp | */collisionFilterPlugin/* | */tinyRendererPlugin/* | */Wavefront/*)
        level=-O2 ;;
    */PhysicsServerCommandProcessor.cpp) level=-O1 ;;
    */stablePDPlugin/*) source=/dev/null level=-O0 ;;
    *) level=-Og ;;
esac
[[ " $* " != *" -DBT_USE_EGL "* ]] || level=-O0 # the EGL plug-in's own copies
command+=("$level" -g0 -w -USTATIC_LINK_SPD_PLUGIN -x c++)

# These groups spend their time on the same headers, so the first file of each includes the others.
for group in Gwen/ GwenGUISupport/ BussIK/ btDeformable Extras/Serialize/ Extras/InverseDynamics/; do
    if [[ $source == *$group* ]]; then
        files=$(grep -o "[^\"]*${group}[^\"]*\.cpp" setup.py)
        [ "$source" = "$(head -n 1 <<< "$files")" ] || exec "${command[@]}" /dev/null
        exec "${command[@]}" - < <(sed 's|.*|#include "&"|' <<< "$files")
    fi
done
exec "${command[@]}" "$source"
