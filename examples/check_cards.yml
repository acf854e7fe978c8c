# A GitHub workflow for a repository of cards in analyses/, with their samples and published files in data/.
# Fill in TAGCAST_GIT and TAGCAST_REV below: tagcast's address, and the commit to check with. They stand in this
# file because a pull request from a fork gets none of the repository's variables.
name: Check cards
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    env:
      TAGCAST_GIT: ''
      TAGCAST_REV: ''
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        id: cache
        with:
          path: ~/.cargo/bin/tagcast
          key: tagcast-${{ env.TAGCAST_REV }}
      - name: Install tagcast
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          : "${TAGCAST_GIT:?fill it in at the top of this workflow}" "${TAGCAST_REV:?fill it in at the top of this workflow}"
          rustup update stable
          cargo install --locked --git "$TAGCAST_GIT" --rev "$TAGCAST_REV" tagcast
      - name: Validate
        run: tagcast validate analyses/*.yaml --data data
      - name: Check
        run: tagcast check analyses/*.yaml --data data --github --junit checks.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: checks
          path: checks.xml
