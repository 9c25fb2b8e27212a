#!/usr/bin/env bash
# Runs libFuzzer for $1 seconds on each parser, or on the targets named after it.
# What it learns and finds stays in target/fuzz-parsers, so a later run goes on from there.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-600}
work=${CARGO_TARGET_DIR:-$PWD/target}/fuzz-parsers
triple=$(rustc --print host-tuple)

# These flags work on stable Rust. Naming the target keeps them away from build scripts.
coverage=-Cllvm-args=-sanitizer-coverage
RUSTFLAGS="-Cpasses=sancov-module $coverage-level=3 $coverage-inline-8bit-counters \
$coverage-pc-table $coverage-trace-compares -Cdebug-assertions" \
    cargo build --release --locked --target "$triple" --target-dir "$work/build" \
    -p rocprof-oracle-harness --features libfuzzer --example libfuzzer
fuzzer=$work/build/$triple/release/examples/libfuzzer

targets=("${@:2}")
((${#targets[@]})) || mapfile -t targets < <(FUZZ_TARGET='' "$fuzzer")
status=0
for target in "${targets[@]}"; do
    mkdir -p "$work/$target/inputs"
    log=$work/$target/log
    if FUZZ_TARGET=$target FUZZ_INPUTS=$work/$target/inputs "$fuzzer" "$work/$target/inputs" \
        -max_total_time="$seconds" -max_len=65536 -timeout=30 -malloc_limit_mb=1024 \
        -artifact_prefix="$work/$target/" >"$log" 2>&1; then
        echo "$target: $(grep -a DONE "$log")"
    else
        echo "$target: FAILED; see $log"
        status=1
    fi
done
exit "$status"
