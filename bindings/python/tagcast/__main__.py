"""The `tagcast` command."""

import os
import signal
import sys

from . import _core


def find_onnx_runtime(uses_gpu: bool) -> None:
    """Points the program to the ONNX Runtime of this environment, and loads the CUDA libraries that came with it."""
    from importlib.util import find_spec

    package = find_spec("onnxruntime")
    if not package or not package.origin or os.environ.get("ORT_DYLIB_PATH"):
        return
    os.environ["ORT_DYLIB_PATH"] = os.path.join(os.path.dirname(package.origin), "capi")
    if uses_gpu:
        import contextlib

        import onnxruntime

        # It prints what it misses, and standard output is for results. Before version 1.21 it is not there.
        if hasattr(onnxruntime, "preload_dlls"):
            with contextlib.redirect_stdout(sys.stderr):
                onnxruntime.preload_dlls()


def main() -> int:
    arguments = sys.argv[1:]
    # Python would only note the signal, and the program would go on.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ.setdefault("TAGCAST_PYTHON", sys.executable)
    names_gpu = any(argument.removeprefix("--device=").startswith("cuda") for argument in arguments)
    find_onnx_runtime(uses_gpu=names_gpu or arguments[:1] == ["doctor"])
    return _core.main(["tagcast", *arguments])


if __name__ == "__main__":
    sys.exit(main())
