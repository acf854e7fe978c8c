"""Small event files, cards and flows whose right answers are known in closed form."""

import json
import math

import numpy as np
import onnx
import yaml
from harness import run, tagcast, write
from onnx import TensorProto, helper, numpy_helper

# Counts events by the pT of their leading jet, at 1 /pb, so that yields are in pb.
COUNTING_CARD = """format: 1
sqrt_s: 13 TeV
luminosity: 1 /pb
objects:
  jets:
    cluster: {algorithm: antikt, radius: 0.4}
    where: pt > 20 and abs(eta) < 2.5
regions:
  hard:
    cuts:
      - a jet: count(jets) >= 1
    bins: {of: "jets[0].pt", edges: [50, 100, .inf]}
"""


def dijet(pt):
    """The momenta of two back-to-back massless particles."""
    return [(pt, 0.0, 0.0, pt), (-pt, 0.0, 0.0, pt)]


def event(pt, weights=(1.0,), **extra):
    return {"momenta": dijet(pt), "weights": list(weights), **extra}


def numbers(values):
    return " ".join(repr(float(value)) for value in values)


def hepmc3(events, names=("Weight",), pb=2.0, beam=6500.0, unit="GEV"):
    lines = ["HepMC::Version 3.02.06", "HepMC::Asciiv3-START_EVENT_LISTING"]
    lines += ["W " + "\\|".join(names)] if names else []
    for index, one in enumerate(events):
        lines += [f"E {one.get('number', index)} 1 {2 + len(one['momenta'])}", f"U {unit} MM"]
        lines += ["W " + numbers(one["weights"])] if one["weights"] else []
        if (each := one.get("pb", pb)) is not None:
            first, *others = np.atleast_1d(each)
            lines.append(f"A 0 GenCrossSection {first} 0.1 -1 -1" + "".join(f" {other} 0.1" for other in others))
        lines += [f"P 1 0 2212 0 0 {beam} {beam} 0 4", f"P 2 0 2212 0 0 {-beam} {beam} 0 4", "V -1 0 [1,2]"]
        lines += [f"P {number} -1 211 {numbers(p)} 0 1" for number, p in enumerate(one["momenta"], 3)]
    return "\n".join([*lines, "HepMC::Asciiv3-END_EVENT_LISTING", ""])


def hepmc2(events, names=("Weight",), pb=2.0):
    lines = ["", "HepMC::Version 2.06.09", "HepMC::IO_GenEvent-START_EVENT_LISTING"]
    for index, one in enumerate(events):
        weights = f"{len(one['weights'])} {numbers(one['weights'])}"
        lines.append(f"E {one.get('number', index)} -1 91 0.1 0.01 1 -1 1 1 2 0 {weights}")
        lines += [
            f"N {len(names)} " + " ".join(f'"{name}"' for name in names),
            "U GEV MM",
            f"C {one.get('pb', pb)} 0.1",
        ]
        lines.append(f"V -1 0 0 0 0 0 2 {len(one['momenta'])} 0")
        lines += ["P 1 2212 0 0 6500 6500 0 4 0 0 -1 0", "P 2 2212 0 0 -6500 6500 0 4 0 0 -1 0"]
        lines += [f"P {number} 211 {numbers(p)} 0 1 0 0 0 0" for number, p in enumerate(one["momenta"], 3)]
    return "\n".join([*lines, "HepMC::IO_GenEvent-END_EVENT_LISTING", ""])


def lhe(events, names=(), processes=((2.0, 0.1),), strategy=-4, header=""):
    """The first of an event's weights is XWGTUP, and events with the same `number` form a group."""
    declared = "".join(f"<weight id='{name}'> </weight>\n" for name in names)
    declared = f"<initrwgt>\n<weightgroup name='all of them'>\n{declared}</weightgroup>\n</initrwgt>" if names else ""
    lines = ['<LesHouchesEvents version="3.0">', f"<header>\n{header}\n{declared}\n</header>", "<init>"]
    lines.append(f"2212 2212 6500 6500 0 0 0 0 {strategy} {len(processes)}")
    lines += [f"{pb} {error} 1 {number}" for number, (pb, error) in enumerate(processes, 1)] + ["</init>"]
    group = None
    for one in events:
        if one.get("number") != group:
            lines += ["</eventgroup>"] * (group is not None) + ["<eventgroup>"] * ("number" in one)
            group = one.get("number")
        lines.append(f"<event trials='{one['trials']}'>" if "trials" in one else "<event>")
        lines.append(f"{len(one['momenta'])} {one.get('process', 1)} {one['weights'][0]!r} 91 0.01 0.1")
        lines += [f"21 1 0 0 0 0 {numbers(p)} 0 0 9" for p in one["momenta"]]
        if names:
            lines += ["<rwgt>", *(f"<wgt id='{n}'> {w!r} </wgt>" for n, w in zip(names, one["weights"][1:])), "</rwgt>"]
        lines.append("</event>")
    return "\n".join([*lines, *["</eventgroup>"] * (group is not None), "</LesHouchesEvents>", ""])


def jet_table(events, total=None):
    """`events` are lists of (pt, phi)."""
    lines = [f"# events: {total or len(events)}", "# cross_section_pb: 2", "# min_pt: 0", "# max_abs_eta: 5"]
    lines += ["# jet_algorithm: antikt", "# jet_radius: 0.4", "event,pt,eta,phi,mass"]
    lines += [f"{number},{pt},0.25,{phi},10.5" for number, jets in enumerate(events) for pt, phi in jets]
    return "\n".join([*lines, ""])


def field(nodes, constants, inputs=1, outputs=1, opset=20):
    """An ONNX vector field v(t, x, c)."""

    def port(name, width):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", width])

    def tensor(name, value):
        value = np.asarray(value)
        return numpy_helper.from_array(value if value.dtype.kind == "i" else value.astype("f4"), name)

    ports = [port("t", 1), port("x", outputs), port("c", inputs)]
    graph = helper.make_graph(
        nodes, "field", ports, [port("v", outputs)], [tensor(*item) for item in constants.items()]
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9)
    onnx.checker.check_model(model)
    return model


def shift_field(slope):
    """v = slope · c, so that the output is normal with mean slope · c and width one."""
    return field([helper.make_node("Mul", ["c", "slope"], ["v"])], {"slope": [slope]})


def describe(folder, models, name="shift", outputs="[{name: score}]", extra=""):
    for number, model in enumerate(models):
        write(folder / f"{name}_{number}.onnx", model.SerializeToString())
    text = f"""format: 1
name: {name}
version: "1"
licence: CC0-1.0
jets: {{algorithm: antikt, radius: 0.4}}
members: [{name}_*.onnx]
time: normal_to_data
inputs: [{{name: pt, scale: 100}}]
outputs: {outputs}
{extra}"""
    return write(folder / f"{name}.yaml", text)


def shift_bundle(folder, slopes, name="shift", max_pt=1000):
    domain = f"domain: {{ranges: {{pt: [0, {max_pt}]}}}}"
    tagcast("surrogate", "pack", describe(folder, map(shift_field, slopes), name, extra=domain), "-o", folder / name)
    return folder / name


def chance_above(threshold, slope, pt):
    return 0.5 * math.erfc((threshold - slope * pt / 100) / math.sqrt(2))


def particle(pid, pt, eta=0.0, phi=0.0, mass=0.0, mother=None, status=1):
    """`mother` is a position in the event's list."""
    px, py, pz = pt * math.cos(phi), pt * math.sin(phi), pt * math.sinh(eta)
    return pid, (px, py, pz, math.hypot(px, py, pz, mass), mass), mother, status


def record(*events, first_number=0):
    """HepMC3 from lists of `particle`, with a cross-section of 1 pb."""
    lines = ["HepMC::Version 3.02.06", "HepMC::Asciiv3-START_EVENT_LISTING"]
    for number, particles in enumerate(events, first_number):
        mothers = {mother for _, _, mother, _ in particles} - {None}
        lines += [f"E {number} {1 + len(mothers)} {2 + len(particles)}", "U GEV MM", "A 0 GenCrossSection 1 0.1 -1 -1"]
        lines += ["P 1 0 2212 0 0 6500 6500 0 4", "P 2 0 2212 0 0 -6500 6500 0 4", "V -1 0 [1,2]"]
        for index, (pid, momentum, mother, status) in enumerate(particles, 3):
            lines.append(f"P {index} {-1 if mother is None else mother + 3} {pid} {numbers(momentum)} {status}")
    return "\n".join([*lines, "HepMC::Asciiv3-END_EVENT_LISTING", ""])


def probing(definitions, expressions):
    """A card with a cut flow for each expression, whose last row is that number plus 1000, or 0 if it is missing."""
    flows = {str(index): [f"weight(1000 + ({text}) * 1)"] for index, text in enumerate(expressions)}
    return f"format: 1\nluminosity: 1 /pb\n{definitions}\ncutflows: {json.dumps(flows)}\n"


def values(folder, definitions, expressions, events, *options):
    """The mean of each expression over the events and their outcomes."""
    card, path = write(folder / "card.yaml", probing(definitions, expressions)), write(folder / "events", events)
    flows = run(card, path, *options, out=folder / "out")["cutflows"].values()
    return [flow[1]["efficiency"] - 1000 if flow[1]["efficiency"] else None for flow in flows]


HOSTILE = '=1+1</text><script>x("&é")</script>'


def hostile_run(folder):
    """The folder of a run whose every text would be markup, a formula or a path, if it were taken for one."""
    card = yaml.safe_load(COUNTING_CARD) | {"name": "../" + HOSTILE, "title": HOSTILE, "citation": HOSTILE}
    bins = {"of": "jets[0].pt", "label": HOSTILE, "edges": [50, 100, 200]}
    counts = {"background": {HOSTILE: {"yield": [5, 3], "error": [1, 1]}}, "observed": [6, 2]}
    card["regions"] = {"../" + HOSTILE: {"cuts": [{HOSTILE: "count(jets) > 0"}], "bins": bins, **counts}}
    events = write(folder / "<img src=x>.hepmc", hepmc3([event(60), event(150)]))
    run(write(folder / "card.yaml", yaml.safe_dump(card)), events, out=folder / "out")
    return folder / "out"
