"""Runs a command of the program in a process of its own.

So its numbers and messages are those of the command line, Python's other threads go on, and Ctrl-C can end it at once.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import warnings
import weakref
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from ._core import Error

FilePath: TypeAlias = str | os.PathLike[str]
Value: TypeAlias = FilePath | int | float
Option: TypeAlias = Value | bool | None | Sequence[Value] | Mapping[str, Value]


class Folder:
    """A folder for a command's files. Without a `path` it is temporary, and lasts for as long as this object does."""

    def __init__(self, path: FilePath | None = None) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="tagcast-") if path is None else path).absolute()
        if path is None:
            weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


def flags(options: Mapping[str, Option]) -> list[str]:
    """`yields_only=True` gives --yields-only. A list repeats its flag, and a dictionary does so with NAME=VALUE."""
    arguments = []
    for name, option in options.items():
        flag = "--" + name.replace("_", "-")
        if option is None or option is False:
            continue
        if option is True:
            arguments.append(flag)
        elif isinstance(option, Mapping):
            # A card spells its conditions in lower case.
            spelled = {key: str(value).lower() if isinstance(value, bool) else value for key, value in option.items()}
            arguments += [f"{flag}={key}={value}" for key, value in spelled.items()]
        elif isinstance(option, Sequence) and not isinstance(option, str):
            arguments += [f"{flag}={value}" for value in option]
        else:
            arguments.append(f"{flag}={option}")
    return arguments


def execute(
    command: Sequence[str], options: Mapping[str, Option], inputs: Sequence[FilePath], feed: Iterable[bytes] = ()
) -> None:
    """`feed` goes to its standard input. Its warnings become Python's, and its error is raised."""
    paths = [os.fspath(path) for path in inputs]
    arguments = [sys.executable, "-P", "-m", "tagcast", *command, *flags(options), "--", *paths]
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        process = subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=log)
        assert process.stdin
        try:
            for text in feed:
                try:
                    process.stdin.write(text)
                except BrokenPipeError:
                    # It has read enough, or has failed and says why.
                    break
            with contextlib.suppress(BrokenPipeError):
                process.stdin.close()
            process.wait()
        finally:
            # It must end before its input does, or it would take the events so far for all of them.
            process.kill()
            process.wait()
            with contextlib.suppress(BrokenPipeError):
                process.stdin.close()
        log.seek(0)
        messages, _, failure = ("\n" + log.read()).partition("\nerror: ")
    for line in messages.splitlines():
        if line.startswith("warning: "):
            warnings.warn(line.removeprefix("warning: "), stacklevel=3)
    if process.returncode:
        raise Error((failure or messages).strip() or f"tagcast has ended with the status {process.returncode}")
