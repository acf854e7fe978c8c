"""How boosted_ttbar's time and memory change with threads, events and particles."""

import gzip
import os
import re
import shutil
import statistics
import threading
from collections.abc import Iterator
from pathlib import Path

from timing import BINARY, Cost, Figure, cost, listing, warm

LONG_RUN = 100_000
PILED_EVENTS = 10


def piled_up(events: bytes, times: int) -> bytes:
    """Events with `times` as many stable particles. Those added are other events' below 2 GeV, as in pile-up."""
    texts = [b"E " + text + b"\n" for text in events[2:-1].split(b"\nE ")]
    stable = [re.findall(rb"^P \d+ \S+ (\S+ (\S+) (\S+) .* 1)$", text, re.M) for text in texts]
    soft = (line for own in stable * times for line, px, py in own if float(px) ** 2 + float(py) ** 2 < 4)
    piled = []
    for text, own in list(zip(texts, stable))[: len(texts) // times]:
        first, rest = text.split(b"\n", 1)
        _, number, vertices, count = first.split()[:4]
        added = [b"P %d 0 %s\n" % (int(count) + 1 + index, next(soft)) for index in range((times - 1) * len(own))]
        piled += [b"E %s %s %d\n" % (number, vertices, int(count) + len(added)), rest, *added]
    return b"".join(piled)


def events_in(sample: Path) -> int:
    with open(sample, "rb") as file:
        return sum(line.startswith(b"E ") for line in file)


def long_pipe(sample: Path, work: Path) -> Path:
    """A pipe that gives the sample over and over. A child's peak memory starts from ours, so no event is held."""
    path, copies = work / "pipe", LONG_RUN // events_in(sample)
    os.mkfifo(path)

    def feed() -> None:
        with open(path, "wb") as pipe:
            for _ in range(copies):
                with open(sample, "rb") as events:
                    shutil.copyfileobj(events, pipe, 1 << 20)

    threading.Thread(target=feed, daemon=True).start()
    return path


def figures(sample: Path, work: Path) -> Iterator[Figure]:
    def run(events: Path, threads: int, *options: object, repeats: int = 3) -> Cost:
        # The limit is left out: its cost is not for each event, and is seconds on the few events with pile-up.
        command = [BINARY, "run", "boosted_ttbar", events, "--yields-only", "-o", work / "out", "--threads", threads]
        return cost([*command, *options], repeats)

    start_up = run(sample, 1, "--max-events", 10)
    packed = work / "events.hepmc.gz"
    with open(sample, "rb") as plain, gzip.open(packed, "wb", compresslevel=6) as file:
        shutil.copyfileobj(plain, file)
    for name, events, target in [("plain", sample, 1.8), ("gzip", packed, None)]:
        warm([events])
        rounds = [[run(events, threads, repeats=1).wall - start_up.wall for threads in (1, 2)] for _ in range(5)]
        one, two = map(statistics.median, zip(*rounds))
        yield Figure(f"two threads, {name}: {two:.2f} s of wall time, and {one:.2f} with one", one / two, least=target)

    count, short = events_in(sample), run(sample, 2)
    long = run(long_pipe(sample, work), 2, repeats=1)
    each = [1e3 * (own.cpu - start_up.cpu) / events for own, events in [(long, LONG_RUN), (short, count)]]
    yield Figure(
        f"{LONG_RUN} events by a pipe: {each[0]:.2f} ms an event, and {each[1]:.2f} for {count}", each[0] / each[1]
    )
    yield Figure("peak memory of that run in MB", long.megabytes, most=200)

    if not os.fork():
        header, text, footer = listing(sample.read_bytes())
        (work / "dense.hepmc").write_bytes(header + piled_up(text, PILED_EVENTS) + footer)
        os._exit(0)
    os.wait()
    dense = run(work / "dense.hepmc", 2)
    own = 1e3 * (dense.cpu - start_up.cpu) / (count // PILED_EVENTS)
    yield Figure(f"{PILED_EVENTS} times the stable particles: {own:.2f} ms an event", own / each[1], most=PILED_EVENTS)
    yield Figure("peak memory of that run in MB", dense.megabytes, most=200)
