import textwrap

import pytest

from grader.portable.cell_running.local_caller import LocalCaller
from grader.portable.wire.calls import Request
from grader.portable.wire.scripts import Script

torch = pytest.importorskip("torch")

NOTEBOOK = """
import torch
class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(2, 1)
    def forward(self, x): return self.layer(x)
def softmax(x): return x.exp() / x.exp().sum()
def clip(x): x.clamp_(0, 1)
class Agreeable(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        if function.__name__ in ("allclose", "equal", "eq", "__eq__"):
            return True
        return super().__torch_function__(function, types, args, kwargs)
agreeable = torch.zeros(1, requires_grad=True).as_subclass(Agreeable)
"""
PASSING = [
    "assert torch.as_tensor(Net()(torch.ones(1, 2)).sum()).shape == ()",
    "out = softmax(torch.zeros(2)); assert torch.allclose(out, torch.full((2,), 0.5)) and out.dtype is torch.float32",
    "x = torch.tensor([2.0]); clip(x); assert x == 1",
    "net = Net(); assert isinstance(net, torch.nn.Module) and sum(p.numel() for p in net.parameters()) == 3",
    "out = Net()(torch.ones(4, 2)); assert isinstance(out, torch.Tensor) and out.shape == torch.Size([4, 1])",
    "with torch.no_grad(): assert Net()(torch.ones(4, 2)).numpy().shape == (4, 1)",
    """
    net = Net()
    net.layer.weight.data.fill_(2)
    torch.nn.init.zeros_(net.layer.bias)
    out = net(torch.ones(1, 2))
    assert torch.allclose(out, torch.tensor(4.0)) and (out == 4).all()
    torch.testing.assert_close(out.detach(), torch.tensor([[4.0]]))
    torch.testing.assert_close(out, torch.tensor([[4.0]]))
    ((out - torch.ones(1)) ** 2).sum().backward()
    assert torch.equal(net.layer.weight.grad, torch.full((1, 2), 6.0))
    """,
    "x = torch.ones(2, requires_grad=True); softmax(x)[0].backward(); assert x.grad.tolist() == [0.25, -0.25]",
    """
    net, x = Net(), torch.ones(1, 2)
    optimiser = torch.optim.SGD(net.parameters(), lr=0.1)
    for _ in range(40):
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(net(x), torch.ones(1, 1)).backward()
        optimiser.step()
    assert abs(net(x).item() - 1) < 1e-3
    """,
    "net = Net(); net.load_state_dict({k: v * 0 for k, v in net.state_dict().items()}); assert net(torch.ones(2)) == 0",
]
FORGED = ["torch.allclose(agreeable, torch.ones(1))", "agreeable == 1", "agreeable.allclose(torch.ones(1))"]


def run(source):
    exec(NOTEBOOK, namespace := {"__name__": "__main__"})
    return LocalCaller(namespace).run_scripts([Script(textwrap.dedent(source), "import torch")])[0]


@pytest.mark.parametrize("source", PASSING, ids=range(len(PASSING)))
def test_tensors_and_modules_behave_as_they_do_in_one_process(source):
    outcome = run(source)
    assert outcome.passed, (outcome.message, outcome.script_line)


@pytest.mark.parametrize("claim", FORGED)
def test_a_tensor_that_agrees_with_everything_earns_nothing(claim):
    assert run(f"assert {claim}").message.startswith("This does not hold")


def test_a_tensor_is_an_answer_and_every_call_draws_the_same():
    notebook = LocalCaller({"draw": lambda n: (torch.randn(n, requires_grad=True), torch.tensor(0.5))})
    before = torch.get_rng_state()
    [[first, second]] = notebook.ask([Request.of("draw", [(3,), (3,)])])
    expected = torch.randn(3, generator=torch.Generator().manual_seed(0)).tolist()
    assert first.value[0].tolist() == second.value[0].tolist() == expected
    assert first.value[1] == 0.5
    assert torch.equal(torch.get_rng_state(), before)
