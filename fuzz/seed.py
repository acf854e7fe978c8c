"""Writes a starting corpus for each fuzz target, from the files that the tests make."""

import sys
from pathlib import Path

FUZZ = Path(__file__).resolve().parent
sys.path.insert(0, str(FUZZ.parent / "tests"))


def seeds() -> dict[str, list[bytes]]:
    import synthetic
    from test_engines import LAYERS

    events = [synthetic.event(60 + n, [1.0, 2.0, 3.0], number=n // 2, trials=2) for n in range(3)]
    names = ["Weight", "MUR1_MUF1", "Weight_MERGING=30"]
    files = [synthetic.hepmc3(events, names), synthetic.hepmc2(events, names), synthetic.lhe(events, names[1:])]
    files.append(files[0].replace("P 3 -1 211", "P 3 -1 6").replace("P 4 -1 211", "P 4 3 24"))
    files.append(synthetic.lhe(events, processes=[(1, 1), (2, 0)], strategy=2))
    table = synthetic.jet_table([[(100, 0), (50, 1)], [(70, 2)]]).replace("0.4", "0.8")
    files.append(table.replace(",mass", ",mass,sd_mass,tau2,n_b,label,n_charged").replace("10.5", "10.5,1,1,1,1,1"))
    expressions = [
        "count(jets[:2], pt > 0.05 TeV and not abs(eta) >= 2) == 2",
        "default(mass(jets[0] + jets[1]) / max(jets, tau1), -1) ^ 2",
        "filter(sort(jets, -pt), j => any(jets, 1 < delta_r(it, j) < clamp(pi, 0, 3)))",
        "if(all(jets, label != 6) or false, sum(jets), sum(jets[1:]) - jets[0])",
    ]
    return {
        "readers": [text.encode() for text in files],
        "expression": [text.encode() for text in expressions],
        "onnx": [model.SerializeToString() for model in LAYERS.values()],
    }


if __name__ == "__main__":
    for target, contents in seeds().items():
        (FUZZ / "corpus" / target).mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(contents):
            (FUZZ / "corpus" / target / f"seed_{number}").write_bytes(content)
