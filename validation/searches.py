"""Compares the shipped cards with the experiments' numbers, and records what is found for CI.

Usage: searches.py [CARD...], with the names of cards in analyses/; by default, all that need generated events.

Each sample is made by the `made_by` command of its reference, and is kept in $XDG_CACHE_HOME/tagcast-events until
that command or its Pythia settings change. All samples together take 11 GB. It exits as `tagcast check` does.
"""

import hashlib
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml
from common import BINARY, REFERENCE_DATA, ROOT

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "tagcast-events"
SETTINGS = ROOT / "validation/pythia"


def commands(card: Path) -> list[str]:
    references = yaml.safe_load(card.read_text()).get("references", {})
    return [reference["made_by"] for reference in references.values() if "made_by" in reference]


def cached_file(command: str) -> Path:
    """The folder is named after everything that decides the events."""
    _, point, *_, name = shlex.split(command)
    digest = hashlib.sha256(command.encode())
    for file in sorted([*SETTINGS.glob("generate*"), SETTINGS / "decoupled.slha", *SETTINGS.glob(f"{point}.*")]):
        digest.update(file.read_bytes())
    return CACHE / digest.hexdigest()[:16] / name


def generate(command: str) -> None:
    target = cached_file(command)
    if target.exists():
        return
    print(f"running {command}", file=sys.stderr, flush=True)
    target.parent.mkdir(parents=True, exist_ok=True)
    # An interrupted run must not leave a file that passes for the whole sample.
    partial = target.with_name(f"partial_{target.name}")
    subprocess.run([*shlex.split(command)[:-1], partial], cwd=ROOT, check=True)
    partial.rename(target)


def main(*names: str) -> int:
    cards = [ROOT / f"analyses/{name}.yaml" for name in names]
    cards = cards or [card for card in sorted(ROOT.glob("analyses/*.yaml")) if commands(card)]
    needed = sorted({command for card in cards for command in commands(card)})
    missing = [command for command in needed if not cached_file(command).exists()]
    if missing:
        # The first call installs Pythia, which two must not do at once.
        subprocess.run([*shlex.split(missing[0])[:2], "1", "1", os.devnull], cwd=ROOT, check=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(generate, missing))
    for card in cards:
        folders = [REFERENCE_DATA / "searches", *(cached_file(command).parent for command in commands(card))]
        data = [f"--data={folder}" for folder in folders]
        if status := subprocess.run([BINARY, "check", card, "--record", *data]).returncode:
            return status
    return subprocess.run([BINARY, "check", *cards, "--recorded", "--only", "references"]).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
