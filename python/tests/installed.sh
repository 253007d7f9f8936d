#!/usr/bin/env bash
# Builds the wheel from the checkout's git URL, as pip does for a user, and tries it in a fresh environment that has only
# NumPy. `python` must have PyTorch, which then runs the README's example with that same package.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH

python -m venv fresh
fresh/bin/pip wheel --quiet --no-deps "git+file://$root#subdirectory=python"
fresh/bin/pip install --quiet ndpress-*-cp311-abi3-*.whl
fresh/bin/python -c '
import os, numpy, ndpress.hdf5, ndpress.numpy
ndpress.numpy.save_file({"a": numpy.arange(5)}, "a.ndp")
assert os.listdir(ndpress.hdf5.PLUGIN_PATH) and dict(ndpress.hdf5.Ndpress())["compression"] == 52804'
fresh/bin/ndpress convert a.ndp -o a.npy
fresh/bin/python -c 'import numpy; assert numpy.load("a.npy").tolist() == [0, 1, 2, 3, 4]'

python -m pip install --quiet --root-user-action=ignore --no-deps --target beside ./*.whl
PYTHONPATH=$PWD/beside python -B -m pytest -q -p no:cacheprovider "$root"/python/tests/test_{manual,hosts}.py
