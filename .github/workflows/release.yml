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
        runner: [ubuntu-22.04, ubuntu-22.04-arm]
        threads: [nts, zts]
    # The oldest runner links the oldest glibc, so its builds load on the most systems.
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: shivammathur/setup-php@v2
        with:
          php-version: ${{ matrix.php }}
          coverage: none
          tools: php-config
        env:
          phpts: ${{ matrix.threads }}
      - run: make build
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
