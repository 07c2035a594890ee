name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Install
        run: python -m pip install -c constraints.txt -e ".[dev]"
      # The runners have Chrome, but only Linux has it on the PATH.
      - name: Name the browser on macOS
        if: runner.os == 'macOS'
        run: echo "DRUNKARD_BROWSER=/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" >> "$GITHUB_ENV"
      - name: Name the browser on Windows
        if: runner.os == 'Windows'
        run: echo "DRUNKARD_BROWSER=C:/Program Files/Google/Chrome/Application/chrome.exe" >> "$GITHUB_ENV"
      - name: Lint
        if: runner.os == 'Linux'
        run: |
          ruff check .
          ruff format --check .
          mypy
          lint-imports
      - name: Test
        run: python -m pytest -q -n auto --dist worksteal
