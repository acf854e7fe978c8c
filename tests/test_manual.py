"""The manual's commands and cards run, its links lead somewhere, and the help is complete."""

import gzip
import json
import re
import shlex
import shutil
import subprocess
from functools import cache

import awkward as ak
import numpy as np
import onnx
import pyarrow.parquet as pq
import pytest
import uproot
import yaml
from described import EXPORTED, table
from harness import EXAMPLE, ROOT, SAMPLES, read_json, refused, tagcast, write
from likelihoods import workspace
from manual import blocks, follow, shell
from onnx import helper
from synthetic import event, field, hepmc3

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(DOCS.rglob("*.md"))]
JETS = SAMPLES / "zprime_tt_2000.parquet"
REST_OF_CARD = {
    "checks": """
        luminosity: 139 /fb
        parameters: {min_met: 200}
        objects: {all: {particles: visible}}
        regions:
          SRA: {cuts: [MET: missing(all).pt > min_met, dphi: "true"], bins: {of: count(all), edges: [0, 1, 2, 3]}}
          SRB: {cuts: ["true"]}""",
    "statistics": """
        luminosity: 139 /fb
        objects: {all: {particles: visible}}
        regions:
          counted: {bins: {of: count(all), edges: [0, 1, 2]}}
          low: {bins: {of: count(all), edges: [2, 3, 4]}}
          sra: {bins: {of: count(all), edges: [0, 1, 2, 3]}}""",
}


def files_for_bundles(folder):
    flow = field([helper.make_node("MatMul", ["c", "w"], ["v"])], {"w": [[0.1], [0.2], [0.3]]}, inputs=3)
    write(folder / "member_0.onnx", flow.SerializeToString())
    pq.write_table(pq.read_table(JETS, columns=["pt", "sd_mass", "label"]), folder / "train.parquet")


def files_for_networks(folder):
    shutil.copytree(EXPORTED, folder, dirs_exist_ok=True)
    network = field([helper.make_node("MatMul", ["c", "w"], ["v"])], {"w": [[0.1], [0.2]]}, inputs=2)
    del network.graph.input[:2]
    for name in ["even", "odd"]:
        onnx.save(network, folder / f"{name}.onnx")


def files_for_discrete(folder):
    shutil.copy(EXPORTED / "xgboost_3.onnx", folder)
    pt, eta, response, chance = np.random.default_rng(0).uniform([10, -2, 0.9, 0], [200, 2, 1.1, 1], (2000, 4)).T
    table(folder / "electrons.csv", {"pt": pt, "eta": eta, "response": response, "reconstructed": chance < 0.9})


def files_for_calibration(folder):
    shutil.copy(JETS, folder / "train.parquet")
    write(folder / "samples/ttbar.parquet", (SAMPLES / "ttbar.parquet").read_bytes())
    tagcast("surrogate", "train", "train.yaml", "train.parquet", "-o", "my-tagger", cwd=folder)
    for seed, name in enumerate(["generated", "true"]):
        rows = np.random.default_rng(seed).lognormal(size=(5000, 2))
        np.savetxt(folder / f"{name}.csv", rows, delimiter=",", header="pt,mass", comments="")


def files_for_events(folder):
    names = ["Weight", "MUR0.5", "MUR2", "NNPDF_0", "NNPDF_1", "NNPDF_2", "NNPDF_3"]
    write(folder / "weighted.hepmc", hepmc3([event(602, np.linspace(1, 1.06, len(names)))], names))


def files_for_couplings(folder):
    names, weights = ["Weight", "rw_minus", "rw_zero", "rw_plus", "rw_two"], [1, 0.5, 1, 2, 3.5]
    jets = [(800.0, 0.0, 0.0, 800.0), (0.0, 600.0, 0.0, 600.0)]
    events = [{"momenta": [*jets, (0.0, 0.0, n, n)], "weights": weights} for n in range(1, 101)]
    write(folder / "reweighted.hepmc", hepmc3(events, names, pb=0.005))


def files_for_scans(folder):
    header, *events = gzip.decompress(EXAMPLE.read_bytes()).split(b"HepMC::Asciiv3-END")[0].split(b"\nE ")
    for part, name in enumerate(["zprime_1500", "run_1", "run_2"]):
        text = b"\nE ".join([header, *events[part:-1:3]]) + b"\nHepMC::Asciiv3-END_EVENT_LISTING\n"
        write(folder / f"{name}.hepmc.gz", gzip.compress(text, 1))


def files_for_statistics(folder):
    write(folder / "covariance.csv", "9,1,0\n1,4,0\n0,0,4\n")
    counts = {"SR_meff": [12, 3, 2], "VRtt_meff": [5]}
    channels = {name: [{"name": "b", "data": data, "modifiers": []}] for name, data in counts.items()}
    write(folder / "RegionA_BkgOnly.json.gz", gzip.compress(json.dumps(workspace(channels, counts)).encode()))
    shutil.copy(SAMPLES / "ttbar.parquet", folder)


@pytest.mark.parametrize("page", [page for page in DOCS.glob("*.md") if blocks(page)], ids=lambda page: page.stem)
def test_a_reference_page_works_beside_the_example_and_the_files_that_it_names(page, tmp_path):
    tagcast("example", tmp_path)
    for name in ["examples", "workflow"]:
        (tmp_path / name).symlink_to(ROOT / name)
    if make_files := globals().get(f"files_for_{page.stem}"):
        make_files(tmp_path)
    follow(page, tmp_path, REST_OF_CARD.get(page.stem, "{}"))


def test_the_recasting_tutorial(tmp_path):
    folder = follow(DOCS / "tutorials/recast.md", tmp_path)
    assert len(list(folder.glob("searches/*/report.html"))) == 18


def test_the_ci_tutorial_and_its_workflow(tmp_path):
    folder = follow(DOCS / "tutorials/ci.md", tmp_path)
    (folder / "analyses/top_pairs.yaml.old").replace(folder / "analyses/top_pairs.yaml")
    steps = yaml.safe_load((folder / ".github/workflows/check_cards.yml").read_text())["jobs"]["check"]["steps"]
    commands = [step["run"] for step in steps if step.get("run", "").startswith("tagcast")]
    assert "1 passed, 0 failed" in shell("\n".join(commands), folder)[0]


def test_the_ntuple_tutorial(tmp_path):
    jets = pq.read_table(JETS)
    in_event = np.unique(jets["event"], return_counts=True)[1]
    mev = {name: 1000 if name in ["pt", "sd_mass"] else 1 for name in jets.column_names}
    (tmp_path / "demo").mkdir()
    with uproot.recreate(tmp_path / "demo/ntuple.root") as file:
        branches = {f"jet_{name}": ak.unflatten(jets[name].to_numpy() * by, in_event) for name, by in mev.items()}
        file.mktree("events", {name: values.type.content for name, values in branches.items()}).extend(branches)
    assert_close_to_the_real_tagger(follow(DOCS / "tutorials/publish.md", tmp_path), "my-tagger.tar.gz")


def test_the_pytorch_tutorial(tmp_path):
    pytest.importorskip("torch", reason="second tier: PyTorch is not installed")
    assert_close_to_the_real_tagger(follow(DOCS / "tutorials/pytorch.md", tmp_path), "my-flows.tar.gz")


def assert_close_to_the_real_tagger(folder, bundle):
    tagcast("surrogate", "eval", bundle, JETS, "--above=top_score=0.9", "-o", "tags.csv", cwd=folder)
    predicted = np.loadtxt(folder / "tags.csv", delimiter=",", skiprows=1)[:, :-1].mean()
    assert predicted == pytest.approx(np.mean(pq.read_table(JETS)["top_score"].to_numpy() > 0.9), rel=0.03)


def test_the_readme_s_run(tmp_path):
    [arguments] = re.findall(r"cargo run --release -- (.*) -o out", (ROOT / "README.md").read_text())
    tagcast(*shlex.split(arguments), "-o", tmp_path, cwd=ROOT)
    assert read_json(tmp_path / "result.json")["limits"]["excluded"]


@cache
def helps(*command):
    """The help of a command and of all below it."""
    text = tagcast(*command, "--help").stdout
    listed = re.search(r"^Commands:\n(.*?)\n\n", text, flags=re.M | re.S)
    names = set(re.findall(r"^  (\w+)", listed[1], flags=re.M)) - {"help"} if listed else []
    return {command: text} | {key: own for name in names for key, own in helps(*command, name).items()}


def assert_known(line):
    words = re.findall(r"[\w.-]+", line)[1:]
    command = max((command for command in helps() if tuple(words[: len(command)]) == command), key=len)
    assert command or not words or words[0].startswith("-"), line
    for option in re.findall(r"(?<![\w-])--[a-z-]+", line):
        assert re.search(rf"{option}\b", helps()[command]), line


def test_every_help_has_an_example_with_its_own_options():
    assert ("surrogate", "train") in helps() and ("export",) in helps()
    for command, text in helps().items():
        example = re.search(r"Examples?:\s+(.*)", text)
        assert example and " ".join(["tagcast", *command]) in example[1], command
        assert_known(example[1][example[1].index("tagcast") :])


def test_commands_and_options_named_in_the_manual_exist():
    every_help = "".join(helps().values())
    for page in PAGES:
        for line in re.findall(r"(?:`|^    )(tagcast [^`\n]*)", page.read_text(), flags=re.M):
            assert_known(line)
        for option in set(re.findall(r"`(--[a-z-]+)", page.read_text())) - {"--config", "--cores", "--unlock"}:
            assert re.search(rf"{option}\b", every_help), (page, option)


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page, target)
            if anchor:
                titles = re.findall(r"^#+ (.*)", path.read_text(), flags=re.M)
                assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], anchor
    assert all(str(page.relative_to(ROOT)) in PAGES[0].read_text() for page in PAGES[2:])


def test_the_example_replaces_no_file(tmp_path):
    write(tmp_path / "train.yaml", "mine")
    refused("example", tmp_path, says="train.yaml exists")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_bash_completes_commands_and_options(tmp_path):
    script = write(tmp_path / "tagcast.bash", tagcast("completions", "bash").stdout)
    for words, completed in [("tagcast expo", "export"), ("tagcast run --extra", "--extrapolate")]:
        *_, before, last = words.split()
        ask = f"COMP_WORDS=({words}); COMP_CWORD={words.count(' ')}; _tagcast tagcast {last} {before}"
        answer = subprocess.check_output(["bash", "-c", f'source "$0"; {ask}; echo $COMPREPLY', script], text=True)
        assert answer.strip() == completed
