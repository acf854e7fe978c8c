"""Runs the example notebook, and then checks it against the command line on the same events."""

import sys

import nbclient
import nbformat

CHECK = """
import json, subprocess
with open("events.hepmc", "wb") as file:
    file.writelines(tagcast.from_pythia(pythia, events))
subprocess.run(["tagcast", "run", "all", "events.hepmc", "-o", "cli"], check=True, capture_output=True)
expected = tagcast.load("cli")
assert ranking.searches == expected.searches and ranking.excluded and ranking.most_sensitive == "atlas_1903_06248"
assert result.to_dict()["regions"] == expected[ranking.most_sensitive].to_dict()["regions"]
"""

notebook = nbformat.read(sys.argv[1], as_version=4)
code = [cell for cell in notebook.cells if cell.cell_type == "code"]
# The first cell starts Pythia anew, with the same seed.
notebook.cells += [nbformat.v4.new_code_cell(code[0].source), nbformat.v4.new_code_cell(CHECK)]
nbclient.NotebookClient(notebook, timeout=600, kernel_name="python3").execute()
assert any("image/png" in output.get("data", {}) for output in code[-1].outputs), "the last cell has drawn no plot"
print("the notebook gives the ranking of the command line")
