# Checks a corpus of captures on four machines, and joins their reports into one verdict.
# Copy it to .github/workflows/, and set the repository variable ROCPROF_ORACLE_RELEASE to the URL
# of the folder that holds what `just release` made: the tarball and SHA256SUMS.
name: Profiler gate

on: [pull_request, workflow_dispatch]

permissions:
  contents: read

env:
  CAPTURES: captures

jobs:
  install:
    runs-on: ubuntu-latest
    steps:
      - run: |
          curl --fail --location --remote-name "$URL/SHA256SUMS"
          grep "$(uname -m)-linux.tar.gz" SHA256SUMS > tarball.sha256
          read -r _ tarball < tarball.sha256
          curl --fail --location --remote-name "$URL/$tarball"
          sha256sum --check tarball.sha256
          tar -xzf "$tarball" --strip-components 1
        env:
          URL: ${{ vars.ROCPROF_ORACLE_RELEASE }}
      - uses: actions/upload-artifact@v4
        with:
          name: oracle
          path: bin/rocprof-oracle

  shard:
    needs: install
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: oracle
      # Add `--decoder LIB --require native` to gate a decoder build.
      - run: |
          chmod +x rocprof-oracle
          ./rocprof-oracle check "$CAPTURES" --shard "$SHARD/$SHARDS" --report-json "shard-$SHARD.json"
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json

  # Make this job the required status: it also fails when a shard never reported.
  verdict:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          chmod +x rocprof-oracle
          ./rocprof-oracle merge shard-*.json --report-json report.json --report-junit report.xml \
            --report-html report.html --report-markdown report.md
      - run: cat report.md >> "$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report.*
