#!/usr/bin/env bash
# Lints everything that is not Rust: Python, shell, the workflow template and the justfile.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${ROCPROF_ORACLE_PYTHON:-python3}

git ls-files -z '*.py' | xargs -0 -r "$python" -m ruff check --no-cache
git ls-files -z '*.py' | xargs -0 -r "$python" -m ruff format --no-cache --check
# One at a time, since they are separate programs and two may have the same name.
mypy=("$python" -m mypy --strict --ignore-missing-imports --cache-dir target/mypy)
git ls-files -z '*.py' ':!oracle/python' | xargs -0 -r -n 1 "${mypy[@]}"
"${mypy[@]}" oracle/python/{src/rocprof_oracle,tests}
git ls-files -z '*.sh' '*.sbatch' .ci/run | xargs -0 shellcheck
actionlint ci/templates/github-actions.yml
just --summary
