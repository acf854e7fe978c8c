"""Is your model excluded by the LHC's searches? `run` finds out, and `Surrogate` stands in for a neural tagger."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._core import VERSION as __version__
from ._core import Error

if TYPE_CHECKING:
    from ._events import from_pythia
    from ._results import Histogram, Ranking, Result, Search, load
    from ._runs import run
    from ._surrogates import Draws, Probabilities, Surrogate, evaluate, train

__all__ = [
    "Draws",
    "Error",
    "Histogram",
    "Probabilities",
    "Ranking",
    "Result",
    "Search",
    "Surrogate",
    "__version__",
    "evaluate",
    "from_pythia",
    "load",
    "run",
    "train",
]


def __getattr__(name: str) -> object:
    # The `tagcast` command starts through this package, and should not wait for NumPy.
    if name in __all__:
        for module in ["._runs", "._results", "._events", "._surrogates"]:
            if found := getattr(import_module(module, __name__), name, None):
                return found
    raise AttributeError(f"module 'tagcast' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
