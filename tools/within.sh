#!/usr/bin/env bash
# Run a command in a conda environment, with no conda: within.sh PREFIX COMMAND [ARGUMENT ...]
CONDA_PREFIX="$(cd "$1" && pwd)" || exit
export CONDA_PREFIX PATH="$CONDA_PREFIX/bin:$PATH"
shift
shopt -s nullglob
for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
    source "$script"
done
# QGIS's own script does this too, but not if the path has a space.
if [ -d "$CONDA_PREFIX/share/qgis/python" ]; then
    export QGIS_PREFIX_PATH="$CONDA_PREFIX"
    export PYTHONPATH="$CONDA_PREFIX/share/qgis/python${PYTHONPATH:+:$PYTHONPATH}"
fi
exec "$@"
