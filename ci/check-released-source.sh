#!/usr/bin/env bash
# Compiles the command of each released commit against today's libraries, as a user's program that
# was written against that release would be.
set -euo pipefail
cd "$(dirname "$0")/.."
target=${CARGO_TARGET_DIR:-$PWD/target}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for folder in golden/released/*/; do
    release=$(basename "$folder")
    # Only a shallow clone lacks it.
    git cat-file -e "$release^{commit}" || git fetch --quiet --unshallow
    mkdir "$work/$release"
    git archive "$release" oracle/cli fixtures golden | tar -x -C "$work/$release"
    # Under another name, its builds are not taken for those of today's command.
    mv "$work/$release/oracle/cli" "$work/$release/oracle/released"
    sed "s|path = \"oracle/|path = \"$PWD/oracle/|" Cargo.toml > "$work/$release/Cargo.toml"
    cp Cargo.lock "$work/$release"
    cargo check --manifest-path "$work/$release/Cargo.toml" --bins --target-dir "$target"
    echo "The command of $release compiles against today's libraries."
done
