"""Follows a page of the manual, as a reader would.

An `sh` block is run, and each line of a `text` block must be in the output before it. A block that starts with
`# NAME.EXT` is saved under that name. Any other `yaml` block is a card or a part of one, and must be valid.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import yaml
from harness import BINARY, environment, tagcast, write


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), flags=re.M | re.S)


def merged(base, part):
    if isinstance(base, dict) and isinstance(part, dict):
        return base | {key: merged(base.get(key), value) for key, value in part.items()}
    return part


def shell(script, folder):
    """Gives the output, and the folder in which the script ended."""
    path = os.pathsep.join([str(BINARY.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["bash", "-euo", "pipefail", "-c", f"exec 2>&1\n{script}\necho; pwd"]
    done = subprocess.run(command, cwd=folder, env=environment({"PATH": path}), capture_output=True, text=True)
    assert done.returncode == 0, script + done.stdout
    return done.stdout, Path(done.stdout.splitlines()[-1])


def follow(page, folder, rest_of_card="{}"):
    """Gives the folder in which the reader ends."""
    output = ""
    for language, text in blocks(page):
        if name := re.match(r"# (\w+\.\w+)\n", text):
            write(folder / name[1], text)
        elif language == "sh":
            output, folder = shell(text, folder)
        elif language == "text":
            for line in text.splitlines():
                assert " ".join(line.split()) in " ".join(output.split()), output
        else:
            assert language == "yaml", f"nothing would test this block:\n{text}"
            card = merged({"format": 1} | yaml.safe_load(rest_of_card), yaml.safe_load(text))
            tagcast("validate", write(folder / "shown.yaml", yaml.safe_dump(card, sort_keys=False)), cwd=folder)
    return folder
