"""Scans as jobs: the commands, and the Snakemake workflow on the local executor."""

import gzip
import json
import os
import subprocess
import sys

import pytest
from harness import BINARY, EXAMPLE, ROOT, SAMPLES, environment, read_json, refused, tagcast, write

OUTPUTS = ["limits.csv", "limits.svg", "scan.json", "patchset.json", "background.json"]


@pytest.fixture
def points(tmp_path):
    """One point is a folder with the example's events in two files."""
    header, *events = gzip.decompress(EXAMPLE.read_bytes()).rsplit(b"HepMC::", 1)[0].split(b"\nE ")
    for name, own in [("a", events[:60]), ("b", events[60:100])]:
        text = b"\nE ".join([header, *own]) + b"\nHepMC::Asciiv3-END_EVENT_LISTING\n"
        write(tmp_path / f"my events/{name}.hepmc", text)
    write(tmp_path / "my events/log.txt", "done")
    rows = f"1500,{SAMPLES}/zprime_tt_1500.parquet,,\n2000,my events,20 fb,1.3\n"
    return write(tmp_path / "points.csv", "mass,events,cross_section,k_factor\n" + rows)


def snakemake(points, program, *options):
    config = ["card=boosted_ttbar", f"points={points}", "output=my out", f"tagcast={program}", *options]
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "-s",
        ROOT / "workflow/Snakefile",
        "--cores",
        "2",
        "--config",
        *config,
    ]
    cache = {"XDG_CACHE_HOME": str(points.parent / "cache")}
    done = subprocess.run(command, cwd=points.parent, env=environment(cache), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_workflow_survives_a_killed_job_and_equals_a_scan(points, tmp_path):
    # It notes each job, and kills the first attempt at one of them while that runs.
    script = f"""#!/bin/sh
case "$*" in *--job*) echo "$*" | grep -o 'mass_[0-9.]*' >> jobs.txt;; esac
case "$*" in *"--job mass_1500.1"*)
  if mkdir killed; then '{BINARY}' "$@" & sleep 0.05; kill -KILL $!; wait $!; exit; fi;;
esac
exec '{BINARY}' "$@"
"""
    program = write(tmp_path / "tagcast", script)
    program.chmod(0o755)

    def jobs_run(*options):
        write(tmp_path / "jobs.txt", "")
        snakemake(points, program, *options)
        return sorted((tmp_path / "jobs.txt").read_text().split())

    assert jobs_run() == ["mass_1500.1", "mass_1500.1", "mass_2000.1", "mass_2000.2"]
    shown = tagcast("scan", "boosted_ttbar", points, "-o", "direct", cwd=tmp_path)
    assert "log.txt" in shown.stderr
    for name in [*OUTPUTS, "points/mass_2000/workspace.json"]:
        assert (tmp_path / "my out" / name).read_bytes() == (tmp_path / "direct" / name).read_bytes(), name

    os.utime(tmp_path / "my events/b.hepmc", (1, 1))
    assert jobs_run() == ["mass_2000.2"]
    assert len(jobs_run("options=--extrapolate --seed 3")) == 3
    assert read_json(tmp_path / "my out/points/mass_2000/result.json")["settings"]["extrapolate"]


def test_collecting_refuses_missing_and_stale_jobs(points, tmp_path):
    scan = ["scan", "boosted_ttbar", points, "-o", tmp_path / "out"]
    jobs = json.loads(tagcast(*scan, "--list-jobs").stdout)
    assert [job["name"] for job in jobs] == ["mass_1500.1", "mass_2000.1", "mass_2000.2"]
    for job in jobs[1:]:
        tagcast(*scan, "--job", job["name"])
        assert read_json(job["result"])["stamp"] == job["stamp"]
    refused(*scan, "--collect", says=["--job mass_1500.1", "1 of 2 points failed"])
    assert (tmp_path / "out/points/mass_2000/result.json").exists()
    refused(*scan, "--collect", "--seed", 1, says="nothing to collect")
    assert (tmp_path / "out/points/mass_2000/result.json").exists()
    tagcast(*scan, "--job", "mass_1500.1", "--seed", 1)
    refused(*scan, "--collect", "--seed", 1, says=["--job mass_2000.1", "1 of 2 points failed"])
    assert not (tmp_path / "out/points/mass_2000/result.json").exists()
    refused(*scan, "--job", "mass_2000.3", says="--list-jobs")


def test_settings_reach_a_job_as_one_word(points, tmp_path):
    """HTCondor splits a job's arguments at blanks, and drops their quotes."""
    show = "\nprint(workflow.config_settings.config_args[0], SCAN[2:], sep='\\n')"
    snakefile = write(tmp_path / "Snakefile", (ROOT / "workflow/Snakefile").read_text() + show)

    def handed_on(*config):
        command = [sys.executable, "-m", "snakemake", "-s", snakefile, "--list-rules", "--config", *config]
        cache = environment({"XDG_CACHE_HOME": str(tmp_path / "cache")})
        return subprocess.check_output(command, cwd=tmp_path, env=cache, text=True).splitlines()[:2]

    settings = ["card=boosted_ttbar", f"points={points}", "output=my out", f"tagcast={BINARY}", "options=--toys 10000"]
    word, command = handed_on(*settings)
    assert not set(word) & set(" '\"") and command.endswith("'my out', '--toys', '10000']")
    assert handed_on(word) == [word, command]
