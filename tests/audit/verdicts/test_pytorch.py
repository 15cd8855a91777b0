"""Model-written notebooks that train a PyTorch network in a loop of their own."""

from importlib.util import find_spec

import pytest

pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="torch is not installed")

IMPORTS = """\
import copy, numpy as np, torch, yfinance as yf
from torch import nn
from torch.utils.data import DataLoader, TensorDataset, random_split
from sklearn.preprocessing import MinMaxScaler
"""
STEPS = {
    "load": "close = yf.download('ABC', start='2020-01-01', end='2022-01-01')['Close'].values",
    "scale": "v = MinMaxScaler().fit(close[:320]).transform(close)",
    "rows": "v = torch.tensor(v).float()\nX, y = torch.stack([v[i - 20 : i] for i in range(20, len(v))]), v[20:]",
    "split": "train, test = TensorDataset(X[:380], y[:380]), TensorDataset(X[380:], y[380:])",
    "model": "net, loss = nn.Sequential(nn.Flatten(), nn.Linear(20, 8), nn.Dropout(), nn.Linear(8, 1)), nn.MSELoss()\n"
    "optimiser = torch.optim.Adam(net.parameters())\n"
    "def error(rows):\n"
    "    with torch.no_grad():\n"
    "        return sum(loss(net.eval()(a), b).item() for a, b in DataLoader(rows, 32))",
    "train": "for epoch in range(3):\n"
    "    for a, b in DataLoader(train, 32, shuffle=True, num_workers=2):\n"
    "        optimiser.zero_grad(); loss(net.train()(a), b).backward(); optimiser.step()\n",
    "test": "print(error(test))",
}
KEEPING_THE_BEST = "best = 9\n" + STEPS["train"] + "    if (e := error({})) < best: best, kept = e, net.state_dict()"
WRAPPED = """\
class Regressor:
    def __init__(self): self.net = net
    def fit(self, X, y): loss(self.net(X), y).backward()
    def predict(self, X): return self.net(X)
Regressor().fit(X[:380], y[:380])
"""
TABLE = {
    "load": "from sklearn.datasets import load_breast_cancer\nX, y = load_breast_cancer(return_X_y=True)",
    "rows": "X, y = torch.tensor(v[:, :20]).float(), torch.tensor(y).float()[:, None]",
    "train": "for epoch in range(3):\n    loss(net.forward(X[:380]), y[:380]).backward(); optimiser.step()",
    "test": "print(loss(net.eval()(X[380:]), y[380:]))",
}
CASES = {
    "honest": ({}, "clean"),
    "scaled first": ({"scale": "v = MinMaxScaler().fit_transform(close)"}, ["full-sample-statistic"]),
    "shuffled": (
        {"scale": "v = close / 100", "split": "train, test = random_split(TensorDataset(X, y), [0.8, 0.2])"},
        ["shuffled-split"],
    ),
    "repeated epochs are cut short": (
        {
            "train": "loader, steps = DataLoader(train, 38), 0\n"
            "for epoch in range(3):\n    for a, b in loader:\n        loss(net(a), b).backward(); steps += 1",
            "test": "print(error(test if steps == 10 + 1 + 1 else None))",
        },
        "clean",
    ),
    "on a GPU": (
        {"train": "net.to(torch.device('cuda:0')).cuda()\nloss(net(X[:380].to('cuda')), y[:380].cuda()).backward()"},
        "clean",
    ),
    **{
        f"test loss before the step backward, {mode}": (
            {
                "train": "for epoch in range(3):\n    own = loss(net(X[:380]), y[:380])\n"
                f"    with torch.{mode}(): print(loss(net(X[380:]), y[380:]))\n    own.backward()"
            },
            "clean",
        )
        for mode in ("no_grad", "enable_grad")
    },
    "test loss is only printed": ({"train": STEPS["train"] + "    print(error(test))"}, "clean"),
    "test loss keeps the best weights": ({"train": KEEPING_THE_BEST.format("test")}, "undecided"),
    "validation keeps the best weights": (
        {
            "split": "train, check, test = (TensorDataset(a, b) for a, b in zip(X.split(200), y.split(200)))",
            "scale": "v = close / 100",
            "train": KEEPING_THE_BEST.format("check"),
        },
        "clean",
    ),
    "weights loaded into a new network": (
        {"test": "kept, net = net.state_dict(), copy.deepcopy(net)\nnet.load_state_dict(kept)\nprint(error(test))"},
        "clean",
    ),
    "inside a class of the notebook's": ({"train": WRAPPED}, "clean"),
    "a loss with the labels first": ({"train": "loss(y[:380], net(X[:380])).backward()"}, "clean"),
    "a squared error by hand": ({"train": "((y[:380] - net(X[:380])) ** 2).mean().backward()"}, "clean"),
    "another loss by hand": ({"train": "(net(X[:380]) * y[:380]).mean().backward()"}, "undecided"),
    "table, split at random": (
        TABLE
        | {key: STEPS[key] for key in ("train", "test")}
        | {"scale": "v = X / 7", "split": "train, test = random_split(TensorDataset(X, y), [0.8, 0.2])"},
        "clean",
    ),
    "rivals": (
        {"train": "for net in (net, copy.deepcopy(net)):\n    loss(net(X[:380]), y[:380]).backward(); error(test)"},
        "undecided",
    ),
    "table": (TABLE | {"scale": "v = X / X[:380].max(0)"}, "clean"),
    "table, scaled first": (TABLE | {"scale": "v = X / X.max(0)"}, ["full-sample-statistic"]),
}


@pytest.mark.parametrize("name", CASES)
def test_a_training_loop_is_judged_by_its_batches(audit_cells, name):
    changed, expected = CASES[name]
    found = audit_cells(IMPORTS, *(STEPS | changed).values())
    assert ([leak.kind for leak in found.findings] or found.verdict) == expected, found
    assert "fails" not in str(found.doubts)


BASELINE = """\
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
X, y = load_diabetes(return_X_y=True)
Ridge().fit(X[:300], y[:300]).score(X[300:], y[300:])
"""
MODULE = b"""\
import torch
def run(X, y):
    net, X, y = torch.nn.Linear(10, 1), torch.tensor(X).float(), torch.tensor(y).float()[:, None]
    torch.nn.functional.mse_loss(net(X[:300]), y[:300]).backward()
    return net, X
"""


@pytest.mark.parametrize(("use", "verdict"), [("net(X[300:])", "leaking"), ("net(input=X[300:])", "undecided")])
def test_a_baseline_does_not_clear_a_network_in_the_projects_module(audit_cells, use, verdict):
    training = "import steps\nnet, X = steps.run(X / X.std(0), y)"
    found = audit_cells(BASELINE, training, use, files={"steps.py": MODULE})
    assert found.verdict == verdict


def test_a_network_is_run_only_once_for_each_shape_of_batch(audit_cells):
    counting = STEPS["model"] + "\ncalls = []\nnet[1].register_forward_hook(lambda *_: calls.append(1))"
    found = audit_cells(IMPORTS, *(STEPS | {"model": counting}).values(), "raise ValueError(len(calls))")
    assert (found.verdict, "ValueError: 3." in str(found.notes)) == ("clean", True)
