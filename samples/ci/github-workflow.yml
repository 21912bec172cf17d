# Golden tests on GitHub Actions, in four shards. Copy this to .github/workflows/shaders.yml.
# It assumes that shale is a submodule at third_party/shale and that the scenes are in tests/shaders.
name: shaders
on: [push, pull_request]

jobs:
  goldens:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - run: third_party/shale/scripts/quick-start
      - run: >
          third_party/shale/build/shale test tests/shaders --shard ${{ matrix.shard }}/4
          --report report --junit junit.xml
      # Unpack it, open report/index.html, and run `sh report/accept.sh` if the change is wanted.
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: report-${{ matrix.shard }}
          path: |
            report
            junit.xml
