#!/usr/bin/env bash
# Builds the drop-in library, and installs it in the folder $1 under AMD's file names.
set -euo pipefail
folder=$(realpath -m "${1:?usage: install-library.sh FOLDER}")
library=librocprof-trace-decoder.so
cd "$(dirname "$0")/.."

for existing in "$folder/$library"{,.*}; do
    if [[ -e $existing ]] && ! grep -q rocprof_oracle_identity "$existing"; then
        echo "$existing is another decoder. Move it away, or choose another folder." >&2
        exit 1
    fi
done

cargo build --release --locked -p rocprof-oracle-capi
install -D "${CARGO_TARGET_DIR:-target}/release/librocprof_oracle_capi.so" "$folder/$library"
# Programs that were linked to a source build of AMD's library ask for these.
for version in 0.1.7 0.2; do
    ln -sf "$library" "$folder/$library.$version"
done
echo "Installed $folder/$library"
