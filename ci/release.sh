#!/usr/bin/env bash
# Builds a release for glibc 2.28 (RHEL 8) into target/dist: the wheel, a tarball of the command and
# the drop-in library, and their checksums.
# Zig is the C compiler and linker, since it can link against an older glibc than the machine's.
set -euo pipefail
cd "$(dirname "$0")/.."
glibc=2.28
triple=$(uname -m)-unknown-linux-gnu
target=${CARGO_TARGET_DIR:-$PWD/target}
zig=${ROCPROF_ORACLE_TOOLS:-$HOME/.cache/rocprof-oracle/tools}/zig

[[ -x $zig/bin/pip ]] || python3 -m venv "$zig"
"$zig/bin/pip" install --quiet --disable-pip-version-check -r ci/requirements-release.txt
export PATH=$zig/bin:$PATH
rm -rf "$target/dist"
(cd oracle/python && maturin build --release --zig --target "$triple" \
    --compatibility "manylinux_${glibc/./_}" --out "$target/dist")
cargo zigbuild --release --locked --target "$triple.$glibc" -p rocprof-oracle-capi

built=$target/$triple/release
install -D "$built/rocprof-oracle" "$target/dist/bin/rocprof-oracle"
install -D "$built/librocprof_oracle_capi.so" "$target/dist/lib/librocprof-trace-decoder.so"
install -m 644 LICENSE "$target/dist/LICENSE"

for file in "$target"/dist/{bin,lib}/*; do
    needed=$(objdump -T "$file" | grep -o 'GLIBC_[0-9.]*' | cut -d_ -f2 | sort -V | tail -n 1)
    echo "$file needs glibc $needed"
    if ! printf '%s\n' "$needed" "$glibc" | sort -V -C; then
        echo "That is newer than $glibc." >&2
        exit 1
    fi
done
ci/check-wheel.sh "$target"/dist/*.whl

cd "$target/dist"
name=$(bin/rocprof-oracle --version | tr ' ' -)-$(uname -m)-linux
tar -czf "$name.tar.gz" --owner 0 --group 0 --transform "s,^,$name/," bin lib LICENSE
sha256sum -- *.whl *.tar.gz | tee SHA256SUMS
