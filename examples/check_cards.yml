# A GitHub workflow for a repository of cards in analyses/, with their samples and published files in data/.
# Set the repository variables TAGCAST_GIT and TAGCAST_REV to tagcast's address and the commit to check with.
name: Check cards
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    env:
      TAGCAST_GIT: ${{ vars.TAGCAST_GIT }}
      TAGCAST_REV: ${{ vars.TAGCAST_REV }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        id: cache
        with:
          path: ~/.cargo/bin/tagcast
          key: tagcast-${{ vars.TAGCAST_REV }}
      - name: Install tagcast
        if: steps.cache.outputs.cache-hit != 'true'
        run: rustup update stable && cargo install --locked --git "$TAGCAST_GIT" --rev "$TAGCAST_REV" tagcast
      - name: Validate
        run: tagcast validate analyses/*.yaml --data data
      - name: Check
        run: tagcast check analyses/*.yaml --data data --github --junit checks.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: checks
          path: checks.xml
