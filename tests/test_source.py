"""The shape of src/: which module may use which, and that a type's name has one meaning."""

import graphlib
import re
from collections import defaultdict
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"


def module_of(path):
    parts = path.relative_to(SOURCE).with_suffix("").parts
    return parts[:-1] if parts[-1] == "mod" else parts


def without_tests(path):
    text = re.split(r"#\[cfg\(test\)\]\n(?:\S+ )?mod \w+ \{", path.read_text())[0]
    return re.sub(r"(?m)^\s*//.*$|pub\(in [\w:]+\)", "", text)


FILES = {module_of(path): without_tests(path) for path in SOURCE.glob("*/**/*.rs") if path.stem != "tests"}


def paths_in(text):
    """Every path of two or more parts, with `a::{b, c}` spelled out."""
    while group := re.search(r"([\w:]+)::\{([^{}]*)\}", text):
        spelled = ", ".join(f"{group[1]}::{item.strip()}" for item in group[2].split(","))
        text = text[: group.start()] + spelled + text[group.end() :]
    return [tuple(path.split("::")) for path in re.findall(r"(?<![\w:])\w+(?:::\w+)+", text)]


def modules_used(module):
    for path in paths_in(FILES[module]):
        start = () if path[0] == "crate" else module[: len(module) - path.count("super")]
        whole = start + tuple(part for part in path if part not in ("crate", "super", "self"))
        known = [whole[:length] for length in range(len(whole), 0, -1) if whole[:length] in FILES]
        if known and known[0] != module:
            yield known[0]


def test_a_folder_uses_only_those_declared_before_it():
    order = re.findall(r"(?m)^mod (\w+);", (SOURCE / "lib.rs").read_text())
    uses = {(module[0], used[0]) for module in FILES for used in modules_used(module)}
    assert ("run", "surrogate") in uses
    assert [(user, used) for user, used in uses if order.index(used) > order.index(user)] == []


def test_no_files_import_each_other_in_a_circle():
    graph = {module: set(modules_used(module)) for module in FILES}
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index(("run", "rounds")) < order.index(("run", "session"))


def test_no_type_has_a_name_that_needs_its_folder():
    homes = defaultdict(list)
    for module, text in FILES.items():
        for name in re.findall(r"(?m)^(?:pub\S*)? ?(?:struct|enum) (\w+)", text):
            homes[name].append("::".join(module))
    assert {name: homes[name] for name in ("Kind", "Path", "Model", "Outcome")} == {
        "Kind": [],
        "Path": [],
        "Model": ["surrogate::model"],
        "Outcome": ["run::event::outcome"],
    }
