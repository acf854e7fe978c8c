"""What 150 weight variations cost, as a ratio of CPU times to the same events with one weight."""

import gzip
import tempfile
from pathlib import Path

from timing import ROOT, tagcast_seconds

VARIATIONS = 150
COPIES = 8


def events(variations: int) -> str:
    """The example's events several times over, each copy a run of its own."""
    lines = gzip.decompress((ROOT / "examples/zprime_tt_2000.hepmc.gz").read_bytes()).decode().splitlines()
    names = "".join(f"\\|PDF{member}" for member in range(variations))
    weights = "".join(f" {1 + member / 1e3:.16e}" for member in range(variations))
    extended = {"W Weight": f"W Weight{names}", "W 1": f"W 1{weights}"}
    return "".join(extended.get(line, line) + "\n" for line in lines) * COPIES


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "one").write_text(events(0))
        (folder / "many").write_text(events(VARIATIONS))
        plain = folder / "plain.yaml"
        plain.write_text("format: 1\nimport: shared/boosted_dijet.yaml\nluminosity: 1 /fb\n")
        for card in ["boosted_ttbar", str(plain)]:
            common = ["-o", str(folder / "out"), "--threads", "1"]
            one = tagcast_seconds(["run", card, str(folder / "one"), *common])
            many = tagcast_seconds(["run", card, str(folder / "many"), "--variation", "pdf=replicas:PDF*", *common])
            print(
                f"{Path(card).stem}: {one:.2f} s with one weight, {many:.2f} s with {VARIATIONS} more: {many / one:.2f}"
            )


if __name__ == "__main__":
    main()
