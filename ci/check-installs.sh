#!/usr/bin/env bash
# Installs the command outside the checkout, from git and from the packaged crates,
# and has each copy check its built-in corpus from an empty folder.
set -euo pipefail
cd "$(dirname "$0")/.."
repository=$PWD
target=${CARGO_TARGET_DIR:-$repository/target}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/empty" "$work/crates"

# The tests' profile and target folder, so that the dependencies are not built again.
install=(cargo install --debug --target-dir "$target" --config profile.dev.debug=false
    --config 'profile.dev.package."*".opt-level=1')

passes_built_in_corpus() {
    (cd "$work/empty" && "$1/bin/rocprof-oracle" check | tail -n 3)
}

# Cargo takes the checkout's build for that of the clone, however old it is, so it is renewed first.
# The install from packages is the one that compiles our crates again.
cargo build --locked --target-dir "$target" -p rocprof-oracle
(cd "$work" && "${install[@]}" --locked --git "file://$repository" --root "$work/from-git")
passes_built_in_corpus "$work/from-git"

rm -f "$target"/package/*.crate
cargo package --workspace --locked --no-verify --allow-dirty --target-dir "$target"
for crate in "$target"/package/*.crate; do
    name=$(basename "${crate%-*}")
    mkdir "$work/crates/$name"
    tar -xzf "$crate" -C "$work/crates/$name" --strip-components 1
    # The command's libraries come from their packages too, in place of a registry.
    install+=(--config "patch.crates-io.$name.path='$work/crates/$name'")
    # Outside a workspace they would count as dependencies, and be optimised.
    install+=(--config "profile.dev.package.$name.opt-level=0")
done
(cd "$work" && "${install[@]}" --locked --path crates/rocprof-oracle --root "$work/from-package")
passes_built_in_corpus "$work/from-package"
