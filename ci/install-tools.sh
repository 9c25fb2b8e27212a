#!/usr/bin/env bash
# Usage: ci/install-tools.sh FOLDER
# Installs the linters and outside references that are missing: Debian's packages on the system,
# and the others under FOLDER.
set -euo pipefail
tools=${1:?give a folder outside the repository}
here=$(dirname "$0")

declare -A debian=(
    [cc]=gcc
    [chromium]=chromium
    [cmake]=cmake
    [ld.lld-22]=lld-22
    [llvm-objdump-22]=llvm-22
    [make]=make
    [objdump]=binutils
    [otf2-print]=otf2-tools
    [shellcheck]=shellcheck
    [sqlite3]=sqlite3
    [xz]=xz-utils
)
missing=()
for program in "${!debian[@]}"; do
    command -v "$program" >/dev/null || missing+=("${debian[$program]}")
done
python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
if ((${#missing[@]})); then
    as_root=(env DEBIAN_FRONTEND=noninteractive)
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -qq --no-install-recommends "${missing[@]}"
fi

[[ -x $tools/python/bin/pip ]] || python3 -m venv "$tools/python"
"$tools/python/bin/pip" install --quiet --disable-pip-version-check -r "$here/requirements.txt"

PATH=$PATH:$tools/conda/bin
if ! command -v actionlint >/dev/null || ! command -v just >/dev/null; then
    if ! command -v micromamba >/dev/null; then
        echo "Install actionlint and just, or micromamba to fetch them from conda-forge." >&2
        exit 1
    fi
    micromamba create --quiet --yes --prefix "$tools/conda" --channel conda-forge actionlint just
fi
