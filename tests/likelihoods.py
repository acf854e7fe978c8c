"""Workspaces for tests, and what pyhf and tagcast make of them."""

import json
from contextlib import contextmanager

import numpy as np
import pyhf
import scipy.optimize
from harness import tagcast, write

SETTINGS = {"tolerance": 1e-12, "maxiter": 5000}
pyhf.set_backend("numpy", pyhf.optimize.scipy_optimizer(**SETTINGS))


class CentralDifferences(pyhf.optimize.scipy_optimizer):
    def _get_minimizer(self, *_, **__):
        return lambda *arguments, **options: scipy.optimize.minimize(*arguments, **options | {"jac": "3-point"})


@contextmanager
def careful_pyhf():
    """With 10⁵ events in a bin, pyhf's one-sided differences stop 1e-3 short of the minimum. This is twice as slow."""
    _, usual = pyhf.get_backend()
    pyhf.set_backend("numpy", CentralDifferences(**SETTINGS))
    try:
        yield
    finally:
        pyhf.set_backend("numpy", usual)


def modifier(name, kind, data=None):
    return {"name": name, "type": kind, "data": data}


def workspace(channels, observed, parameters=()):
    """`channels` maps names to samples, and `observed` names to counts."""
    return {
        "channels": [{"name": name, "samples": samples} for name, samples in channels.items()],
        "observations": [{"name": name, "data": counts} for name, counts in observed.items()],
        "measurements": [{"name": "m", "config": {"poi": "mu", "parameters": list(parameters)}}],
        "version": "1.0.0",
    }


def counting(signal, background, observed, on_signal=(), on_background=()):
    samples = [
        {"name": "s", "data": signal, "modifiers": [modifier("mu", "normfactor"), *on_signal]},
        {"name": "b", "data": background, "modifiers": list(on_background)},
    ]
    return workspace({"c": samples}, {"c": observed})


def random_workspace(seed):
    """Two channels that share all seven kinds of modifier, with bounds and a fixed parameter."""
    random = np.random.default_rng(seed)
    bins = int(random.integers(1, 4))

    def sample(name, size, *modifiers):
        data = size * random.uniform(0.5, 1.5, bins)
        drawn = {
            "histosys": lambda: {
                "hi_data": list(data * random.uniform(1.02, 1.2, bins)),
                "lo_data": list(data * random.uniform(0.8, 0.98, bins)),
            },
            "normsys": lambda: {"hi": random.uniform(1.02, 1.3), "lo": random.uniform(0.75, 0.98)},
            "shapesys": lambda: list(data * random.uniform(0.05, 0.3, bins)),
            "staterror": lambda: list(data * random.uniform(0.02, 0.2, bins)),
        }
        modifiers = [modifier(own, kind, drawn.get(kind, lambda: None)()) for own, kind in modifiers]
        return {"name": name, "data": list(data), "modifiers": modifiers}

    shared = [("a", "histosys"), ("a", "normsys"), ("lumi", "lumi"), ("stat", "staterror")]
    channels = {
        "search": [
            sample("signal", 12, ("mu", "normfactor"), ("b", "normsys"), *shared),
            sample("top", 30, ("fixed", "normsys"), ("c", "histosys"), *shared),
            sample("multijet", 10, ("shape", "shapefactor"), ("transfer", "shapesys")),
        ],
        "control": [sample("multijet", 100, ("shape", "shapefactor")), sample("top", 20, ("c", "normsys"))],
    }
    means = {name: sum(np.array(s["data"]) for s in own if s["name"] != "signal") for name, own in channels.items()}
    observed = {name: random.poisson(mean * random.uniform(0.9, 1.25)).tolist() for name, mean in means.items()}
    parameters = [
        {"name": "lumi", "auxdata": [1.0], "sigmas": [0.03], "inits": [1.0], "bounds": [[0.5, 1.5]]},
        {"name": "fixed", "fixed": True, "inits": [0.4]},
        {"name": "c", "bounds": [[-0.2, 0.2]]},
        {"name": "mu", "bounds": [[0, 30]]},
    ]
    return workspace(channels, observed, parameters)


def limit(specification, folder, *options):
    path = write(folder / "tested.json", json.dumps(specification))
    return json.loads(tagcast("limit", path, "--json", *options).stdout)


def pyhf_cls(specification, mu=1.0):
    """The observed value, and then the five expected."""
    parsed = pyhf.Workspace(specification)
    model = parsed.model()
    observed, expected = pyhf.infer.hypotest(mu, parsed.data(model), model, return_expected_set=True)
    return [float(value) for value in (observed, *expected)]


def assert_pyhf_agrees(limits, specification, curves=range(6)):
    """CLs to 1e-3, and pyhf's CLs crosses 5% within 0.5% of each upper limit."""
    np.testing.assert_allclose([limits["cls_obs"], *limits["cls_exp"]], pyhf_cls(specification), rtol=1e-3)
    for curve in curves:
        mu = [limits["mu_up_obs"], *limits["mu_up_exp"]][curve]
        assert pyhf_cls(specification, 0.995 * mu)[curve] > 0.05 > pyhf_cls(specification, 1.005 * mu)[curve]
