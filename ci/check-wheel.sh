#!/usr/bin/env bash
# Usage: ci/check-wheel.sh [WHEEL]
# Installs a wheel into a fresh environment outside the checkout, and runs its tests there. Without
# WHEEL it builds one with the tests' profile and target folder, so that little is compiled again.
set -euo pipefail
wheel=${1:+$(realpath "$1")}
cd "$(dirname "$0")/.."
repository=$PWD
python=${ROCPROF_ORACLE_PYTHON:-python3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if [[ -z $wheel ]]; then
    (cd oracle/python && "$python" -m maturin build --profile dev --compatibility linux --out "$work")
    wheel=$(echo "$work"/*.whl)
fi

cd "$work"
"$python" -m venv environment
environment/bin/pip install --quiet --disable-pip-version-check \
    --constraint "$repository/ci/requirements.txt" "$wheel" pytest
environment/bin/rocprof-oracle check | tail -n 1
environment/bin/pytest --quiet -p no:cacheprovider "$repository/oracle/python/tests"
