name: Release

# PIE looks for the tag in the asset's name, so a tag is the bare version: 3.0.0.
on:
  push:
    tags: ["[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

jobs:
  package:
    strategy:
      matrix:
        php: ["8.1", "8.2", "8.3", "8.4", "8.5"]
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        threads: [nts, zts]
    runs-on: ${{ matrix.runner }}
    container:
      # Its glibc is 2.35, so its builds load on more systems than the runner's would.
      image: ubuntu:22.04
      # The tests leave processes for it to reap.
      options: --init
    defaults:
      run:
        shell: bash
    steps:
      - name: Install the tools that the container lacks
        run: |
          apt-get update
          DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
            build-essential ca-certificates curl git sudo
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - uses: shivammathur/setup-php@v2
        with:
          php-version: ${{ matrix.php }}
          coverage: none
          tools: php-config
        env:
          phpts: ${{ matrix.threads }}
      - run: make build
      - name: Test the very files that are published
        run: scripts/test-extension
        env:
          TRAITS: release
      - name: Check that the tag is the version
        run: test "$(dist/xhprof --version)" = "xhprof $GITHUB_REF_NAME"
      - run: packaging/build pie
      - run: packaging/build deb
        if: matrix.threads == 'nts'
      - uses: actions/upload-artifact@v4
        with:
          name: php${{ matrix.php }}-${{ matrix.threads }}-${{ matrix.runner }}
          path: dist/packages/
          if-no-files-found: error

  publish:
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: artifacts
      # Every job built the command's archive; any one copy per architecture will do.
      - name: Collect the assets
        run: |
          mkdir assets
          find artifacts -type f -exec cp {} assets/ \;
          cd assets
          sums=$(sha256sum -- *)
          echo "$sums" > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" assets/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
