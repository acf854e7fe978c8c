"""The C interface, and the Rivet routine on top of it, give the yields of a card."""

import gzip
import os
import subprocess
from pathlib import Path

import pyhepmc
import pytest
from harness import BINARY, ROOT, run, write
from pytest import approx

VERTICES = ROOT / "examples/zprime_tt_2000_vertices.hepmc.gz"
RIVET = os.environ.get("RIVET_PREFIX")
LINK = [f"-I{ROOT}/bindings/c/include", f"-L{BINARY.parent}", f"-Wl,-rpath,{BINARY.parent}", "-ltagcast_c"]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("c") / "tag_jet"
    subprocess.run(["cc", "-std=c99", "-Wall", "-Werror", ROOT / "tests/tag_jet.c", "-o", path, *LINK], check=True)
    return path


def leading_jet(event):
    """The positions of its constituents, by FastJet."""
    import fastjet

    inputs = []
    for particle in event.particles:
        if particle.status == 1 and abs(particle.pid) not in (12, 14, 16) and abs(particle.momentum.eta()) < 5:
            inputs.append(fastjet.PseudoJet(*particle.momentum))
            inputs[-1].set_user_index(particle.id - 1)
    sequence = fastjet.ClusterSequence(inputs, fastjet.JetDefinition(fastjet.antikt_algorithm, 0.8))
    return [part.user_index() for part in fastjet.sorted_by_pt(sequence.inclusive_jets())[0].constituents()]


def ask(program, bundle, event, jet, output="top_score"):
    lines = [len(event.particles), len(jet), *jet]
    for particle in event.particles:
        start = particle.production_vertex.position if particle.parents else pyhepmc.FourVector()
        mother = particle.parents[0].id - 1 if particle.parents else -1
        lines += [particle.pid, particle.status, mother, *particle.momentum, start.x, start.y, start.z]
    return subprocess.run([program, bundle, output], input=" ".join(map(str, lines)), capture_output=True, text=True)


@pytest.mark.parametrize("bundle", ["particlenet-top", "particlenet-top-particles"])
def test_a_jet_s_probabilities_are_those_of_a_card(bundle, program, tmp_path):
    card = f"""format: 1
luminosity: 1 /pb
objects: {{jets: {{cluster: {{algorithm: antikt, radius: 0.8, max_eta: 5}}}}}}
surrogates: {{tagger: {{bundle: {bundle}, objects: jets}}}}
regions: {{tagged: {{cuts: ["jets[0].top_score > 0.99"]}}}}"""
    options = ["--max-events=6", "--cross-section=6pb"]
    region = run(write(tmp_path / "card.yaml", card), VERTICES, *options, out=tmp_path)["regions"]["tagged"]
    with pyhepmc.open(VERTICES) as file:
        answers = [ask(program, bundle, event, leading_jet(event)).stdout.split() for event, _ in zip(file, range(6))]
    in_domain, *members = zip(*(map(float, answer) for answer in answers))
    [expected] = region["members"].values()
    assert list(map(sum, members)) == approx([total for [total] in expected], rel=1e-5)
    assert sum(in_domain) == approx(6 * (1 - region["out_of_domain_event_share"]))


def test_faults_come_back_as_messages(program):
    with pyhepmc.open(VERTICES) as file:
        event = file.read()
    jet = leading_jet(event)
    for arguments, message in [
        (("no-such-bundle", event, jet), "no-such-bundle"),
        (("particlenet-top", event, jet, "score"), "top_score"),
        (("particlenet-top", event, [10**6]), "no stable particle"),
        (("particlenet-top", event, [*jet, jet[0]]), "twice"),
        (("particlenet-top", event, []), "no constituents"),
    ]:
        done = ask(program, *arguments)
        assert done.returncode == 1 and message in done.stderr


@pytest.mark.skipif(not RIVET, reason="second tier: set RIVET_PREFIX to conda-forge's rivet")
def test_the_rivet_routine_gives_the_two_tag_yield(tmp_path):
    def in_rivet(*command, **variables):
        whole = ["micromamba", "run", "-p", RIVET, *map(str, command)]
        return subprocess.check_output(whole, cwd=tmp_path, env=os.environ | variables, text=True)

    in_rivet("rivet-build", "RivetBOOSTED.so", ROOT / "examples/rivet/BOOSTED_TTBAR.cc", *LINK)
    events = tmp_path / "events.hepmc"
    subprocess.run([ROOT / "validation/pythia/generate", "zprime_tt_2000", "300", "7", events], check=True)
    slimmed = write(tmp_path / "slimmed.hepmc", gzip.decompress(VERTICES.read_bytes()))
    read = "import yoda; [print(bin.val(), bin.err('epistemic')[1]) for bin in yoda.read('out.yoda')[{!r}].bins()]"
    for card, bundle, file in [
        ("boosted_ttbar", "particlenet-top", events),
        ("boosted_ttbar", "particlenet-top", slimmed),
        ("boosted_ttbar_particles", "particlenet-top-particles", events),
    ]:
        in_rivet("rivet", "--pwd", "-a", "BOOSTED_TTBAR", file, "-o", "out.yoda", TAGCAST_BUNDLE=bundle)
        printed = in_rivet(Path(RIVET, "bin/python"), "-c", read.format("/BOOSTED_TTBAR/two_tags"))
        yields, bands = zip(*(map(float, line.split()) for line in printed.splitlines()))
        region = run(card, file, out=tmp_path / "out")["regions"]["two_tags"]
        assert yields == approx(region["yield"], rel=1e-3) and bands == approx(region["epistemic"], rel=1e-3)
