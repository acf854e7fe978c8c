import pytest
from harness import CARD, EXAMPLE, run, write
from synthetic import COUNTING_CARD


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """The folder and the result of the README's run."""
    out = tmp_path_factory.mktemp("example")
    return out, run(CARD, EXAMPLE, out=out)


@pytest.fixture
def counting(tmp_path):
    return write(tmp_path / "counting.yaml", COUNTING_CARD)


@pytest.fixture
def count(tmp_path, counting):
    """Runs the counting card on files with these contents, and gives the result."""

    def run_on(*contents, options=()):
        files = [write(tmp_path / f"events_{index}", content) for index, content in enumerate(contents)]
        return run(counting, *files, *options, out=tmp_path / "out")

    return run_on
