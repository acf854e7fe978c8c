"""A training step of the published network in tagcast and in PyTorch, each on one core.

tagcast's cost is the difference between a long and a short training, which takes out all else that it does.
"""

import math
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
from timing import tagcast_seconds

INPUTS = 12
MATCHING_ROWS = 1024
LIKELIHOOD_ROWS = 512
ODE_STEPS = 4


def block(inputs: int, outputs: int) -> torch.nn.Sequential:
    linear, elu = torch.nn.Linear, torch.nn.ELU
    return torch.nn.Sequential(linear(inputs + 6 + INPUTS, 64), elu(), linear(64, 64), elu(), linear(64, outputs))


BLOCKS = torch.nn.ModuleList([block(1, 64), block(64, 64), block(64, 1)])
FREQUENCIES = math.pi * torch.arange(1.0, 4.0)


def field(t: torch.Tensor, x: torch.Tensor, c: torch.Tensor) -> torch.Tensor:
    context = torch.cat([torch.cos(t * FREQUENCIES), torch.sin(t * FREQUENCIES), c], 1)
    for own in BLOCKS:
        x = own(torch.cat([x, context], 1))
    return x


def matching_loss(x: torch.Tensor, c: torch.Tensor) -> torch.Tensor:
    t, start = torch.rand_like(x), torch.randn_like(x)
    return (field(t, (1 - t) * start + t * x, c) - (x - start)).square().mean()


def likelihood_loss(x: torch.Tensor, c: torch.Tensor) -> torch.Tensor:
    h, x, trace = -1 / ODE_STEPS, x.requires_grad_(), torch.zeros_like(x)
    for step in range(ODE_STEPS):
        probe, start = x, x
        for offset, share, reach in [(0, 1 / 6, 0.5), (0.5, 1 / 3, 0.5), (0.5, 1 / 3, 1), (1, 1 / 6, 0)]:
            v = field(torch.full_like(x, 1 + (step + offset) * h), probe, c)
            trace = trace + share * h * torch.autograd.grad(v.sum(), probe, create_graph=True)[0]
            x, probe = x + share * h * v, start + reach * h * v
    return (x.square() / 2 - trace).mean()


def torch_step_seconds(loss: Callable[[torch.Tensor, torch.Tensor], torch.Tensor], rows: int, steps: int) -> float:
    optimiser, times = torch.optim.Adam(BLOCKS.parameters(), 1e-4), []
    x, c = torch.randn(rows, 1), torch.randn(rows, INPUTS)
    for _ in range(3):
        began = time.process_time()
        for _ in range(steps):
            optimiser.zero_grad()
            loss(x.detach(), c).backward()
            optimiser.step()
        times.append((time.process_time() - began) / steps)
    return min(times)


def training_seconds(folder: Path, fit_steps: int, chain_steps: int) -> float:
    sizes = f"gap: {chain_steps}, batch: {LIKELIHOOD_ROWS}, ode_steps: {ODE_STEPS}"
    posterior = f"{{method: sgld, members: 1, burn_in: 0, {sizes}}}"
    (folder / "config.yaml").write_text(
        f"format: 1\nname: b\nversion: '1'\nlicence: none\njets: {{algorithm: antikt, radius: 0.8}}\n"
        f"inputs: {[f'c{index}' for index in range(INPUTS)]}\noutputs: [{{name: x}}]\nposterior: {posterior}\n"
        f"fit: {{steps: {fit_steps}, batch: {MATCHING_ROWS}, validation: 0.5%, patience: 40}}\n"
    )
    arguments = ["surrogate", "train", str(folder / "config.yaml"), str(folder / "table.csv")]
    return tagcast_seconds([*arguments, "-o", str(folder / "bundle"), "--threads", "1"])


def main() -> None:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as name:
        folder, draw = Path(name), random.Random(1)
        rows = [[f"c{index}" for index in range(INPUTS)] + ["x"]]
        rows += [[f"{draw.gauss(0, 1):.4f}" for _ in range(INPUTS + 1)] for _ in range(20_000)]
        (folder / "table.csv").write_text("\n".join(map(",".join, rows)))
        base = training_seconds(folder, 100, 2)
        ours = [(training_seconds(folder, 1600, 2) - base) / 1500, (training_seconds(folder, 100, 102) - base) / 100]
    theirs = [
        torch_step_seconds(matching_loss, MATCHING_ROWS, 300),
        torch_step_seconds(likelihood_loss, LIKELIHOOD_ROWS, 10),
    ]
    print(f"PyTorch {torch.__version__}")
    for kind, own, other in zip(["flow matching", "likelihood"], ours, theirs):
        print(f"{kind}: tagcast {1e3 * own:.2f} ms, PyTorch {1e3 * other:.2f} ms: {other / own:.1f} times faster")


if __name__ == "__main__":
    main()
