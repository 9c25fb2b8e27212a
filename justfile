set positional-arguments

[private]
default:
    @just --list --unsorted

# Run the tests that need only Rust and a C compiler
test *ARGUMENTS:
    cargo test --workspace "$@"

# Run all that a change must pass: linters, tests, outside references and installs
ci:
    .ci/run

# Renew the snapshots and the page of rules, after a change that is meant
bless:
    cargo run -- golden update fixtures --dir golden/snapshots
    cargo run -- explain --format markdown > docs/rules.md
    cargo run -- explain differences --format markdown > docs/differences.md
    INSTA_UPDATE=always cargo test --workspace --test cli -- reports:: check::

# Print speed and memory as ratios to the peers
bench *ARGUMENTS:
    cargo bench -p rocprof-oracle --bench ratios -- "$@"

# Build the wheel, and a tarball of the command and the drop-in library, into target/dist
release:
    ci/release.sh

# Install the drop-in library in FOLDER, under AMD's file name
install-library FOLDER:
    ci/install-library.sh "$1"

# Run a coverage-guided fuzzer on each of our parsers, or on those named
fuzz-parsers SECONDS="600" *TARGETS:
    ci/fuzz-parsers.sh "$@"
