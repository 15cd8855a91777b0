"""PyTorch networks, in an audit. They have no `fit` or `predict`, so both are pieced together from the notebook's loop.

A batch whose loss is sent backward is training, and any other is a prediction. The batches of one pass over a
`DataLoader` are recorded as one. Nothing is trained: `backward` does nothing, and an output is a cheap
function of each input row. An epoch that repeats the one before ends after its first batch.
"""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

import numpy as np

from ..watching import places, recorder, shortcuts, snapshots
from .splitters import note_split

_LOSSES = (
    *("mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss"),
    *("cross_entropy", "nll_loss", "binary_cross_entropy", "binary_cross_entropy_with_logits"),
)
_MOST_TRAINING_ROWS = 500_000  # more come from a loop that makes up new rows, as added noise does
_MOST_PRETEND_WEIGHTS = 10**6  # a network that turns one picture into another is cheaper to run than to imitate


@dataclass(eq=False)
class _Network:
    """What one network has been given so far."""

    module: Any
    training: list["_Batch"] = field(default_factory=list)
    known_rows: set[int] = field(default_factory=set)
    batches_recorded: int = 0
    training_sites: set[str] = field(default_factory=set)
    predicted: set[object] = field(default_factory=set)  # since its last fit, so that each epoch's are recorded once
    last_prediction: np.ndarray | None = None
    loaders: list[Any] = field(default_factory=list)  # those whose every batch it has been trained on


@dataclass(eq=False)
class _Batch:
    network: _Network
    X: np.ndarray
    output: np.ndarray
    where: dict[str, Any]  # the fields of an event that say where the call was made
    gradient_node: Any  # of its output, in PyTorch's graph. It is None if no gradient is kept
    y: np.ndarray | None = None
    is_recorded: bool = False


class TrainingLoops:
    """Watches from the moment that it is made."""

    def __init__(self, torch: ModuleType) -> None:
        self._lost_steps: dict[int, None] = {}  # the cells with a step of training that could not be followed
        self._torch = torch
        self._networks: dict[int, _Network] = {}
        self._first_outputs: dict[tuple[Any, Any], Any] = {}  # by the network and the shape of its input
        self._seeds: dict[Any, int] = {}  # of each network's pretend outputs
        self._is_inside_a_network = False
        self._latest: _Batch | None = None  # a loss is taken to be about this one
        self._latest_by_site: dict[str, _Batch] = {}  # in the order made
        self._held: list[_Batch] = []  # those that are neither known to be training nor recorded as a prediction
        self._open_loaders = 0
        self._steps: list[tuple[_Network, bool]] = []  # since the last batch was loaded, and whether each had new rows
        self._watched_classes: set[type] = set()
        torch.manual_seed(0)
        data = torch.utils.data
        _wrap(torch.nn.Module, "__init__", self._created)
        _wrap(torch.Tensor, "backward", self._backward)
        _wrap(data.DataLoader, "__iter__", self._pass_over)
        _wrap(data.Subset, "__init__", _noting_subset)
        _wrap(torch.Tensor, "__sub__", self._difference)
        for name in _LOSSES:
            _wrap(torch.nn.functional, name, self._loss)
        # The order of training rows hides no leak, and their own order shows which days they are.
        data.RandomSampler.__iter__ = lambda sampler: (at % len(sampler.data_source) for at in range(len(sampler)))
        data.SubsetRandomSampler.__iter__ = lambda sampler: iter(sampler.indices)

    def finish(self) -> list[int]:
        """Record what is left. Returns the cells that train a network whose steps or predictions were not seen."""
        self._record_held()
        unused = (network for network in self._networks.values() if network.training and not network.batches_recorded)
        return [*self._lost_steps, *(network.training[0].where["cell"] or 0 for network in unused)]

    def _created(self, create: Callable[..., None], module: Any, *args: Any, **kwargs: Any) -> None:
        create(module, *args, **kwargs)
        if (kind := type(module)) not in self._watched_classes:
            self._watched_classes.add(kind)
            _wrap(kind, "forward", self._forward)  # and not `__call__`, since many notebooks call `forward` itself

    def _forward(self, forward: Callable[..., Any], module: Any, *args: Any, **kwargs: Any) -> Any:
        is_a_network = not self._is_inside_a_network and next(module.parameters(), None) is not None
        if not is_a_network or not recorder.is_listening():
            return forward(module, *args, **kwargs)
        self._is_inside_a_network, self._latest = True, None
        try:
            # What needs a gradient comes from another network, and is no row of the data.
            if not args or not self._torch.is_tensor(args[0]) or args[0].requires_grad:
                return forward(module, *args, **kwargs)
            answer = self._output(forward, module, args, kwargs)
        finally:
            self._is_inside_a_network = False
        output = answer[0] if isinstance(answer, tuple) else answer  # a recurrent network adds its state
        with snapshots.never_disturbing():
            self._note_batch(self._networks.setdefault(id(module), _Network(module)), args, output)
        return answer

    def _output(self, forward: Callable[..., Any], module: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """The network is run once for each shape of batch, to learn the shape of its output."""
        if len(args) > 1 or kwargs or not args[0].ndim:
            return forward(module, *args, **kwargs)
        X, real = args[0], self._first_outputs.get((module, args[0].shape))
        if real is None:
            real = forward(module, X)
            if not self._can_be_imitated(X, real):
                return real
            real = self._first_outputs[module, X.shape] = real.detach()
        seed = self._seeds.setdefault(module, len(self._seeds))
        answer = real.new_tensor(shortcuts.pretend_outputs(_array(X), real.shape[1:], seed))
        if real.ndim == 2 and real.shape[1] > 1 and real.sum(1).allclose(real.new_ones(1)):  # probabilities
            answer /= answer.sum(1, keepdim=True)
        return answer.requires_grad_(self._torch.is_grad_enabled()).clone()

    def _can_be_imitated(self, X: Any, output: Any) -> bool:
        has_a_row_each = (
            self._torch.is_tensor(output) and output.is_floating_point() and output.shape[:1] == X.shape[:1]
        )
        return has_a_row_each and 0 < X.numel() * output.numel() <= _MOST_PRETEND_WEIGHTS * len(X) ** 2

    def _note_batch(self, network: _Network, args: tuple[Any, ...], answer: Any) -> None:
        output = _array(answer)
        inputs = [_array(part) for part in args if self._torch.is_tensor(part) and part.shape[:1] == args[0].shape[:1]]
        if output.ndim == 0 or len(output) != len(inputs[0]):  # one row, which is a batch of one or in no batch
            inputs = [part if part.ndim > 1 and len(part) == 1 else part[None] for part in inputs]
        X = inputs[0] if len(inputs) == 1 else np.hstack([part.reshape(len(part), -1) for part in inputs])
        site, cell, line, _ = places.call_site()
        if not self._open_loaders:
            self._record_held()
        where = {"site": site, "cell": cell, "line": line}
        self._latest_by_site.pop(site, None)
        self._latest = self._latest_by_site[site] = _Batch(
            network, X, output.reshape(len(X), -1), where, answer.grad_fn
        )
        self._held.append(self._latest)
        may_be_training = self._torch.is_grad_enabled() and (not network.training or site in network.training_sites)
        if not self._open_loaders and not may_be_training:
            self._record_held()

    def _loss(self, loss: Callable[..., Any], input: Any, target: Any, *args: Any, **kwargs: Any) -> Any:
        """A loss of distances gives the same either way round, so notebooks also give it the labels first."""
        self._note_labels(input if self._is_the_output(target) and not self._is_the_output(input) else target)
        return loss(input, target, *args, **kwargs)

    def _difference(self, subtract: Callable[..., Any], first: Any, second: Any) -> Any:
        """The first step of a squared or absolute error that is written by hand."""
        if self._latest and self._torch.is_tensor(second) and first.shape == second.shape:
            labels, output = (first, second) if second.requires_grad else (second, first)
            if output.requires_grad and self._is_the_output(output):
                self._note_labels(labels)
        return subtract(first, second)

    def _is_the_output(self, values: Any) -> bool:
        return self._latest is not None and np.array_equal(_array(values).ravel(), self._latest.output.ravel())

    def _note_labels(self, labels: Any) -> None:
        batch = self._latest
        if batch and batch.y is None and not labels.requires_grad and not labels.numel() % len(batch.X):
            batch.y = _array(labels).reshape(len(batch.X), -1)
            if batch.is_recorded:
                recorder.score("a loss", batch.y, batch.output)

    def _backward(self, backward: Callable[..., None], loss: Any, *args: Any, **kwargs: Any) -> None:
        if not recorder.is_listening():
            return backward(loss, *args, **kwargs)
        batch = self._batch_behind(loss)
        if batch is None or batch.y is None or len(batch.network.known_rows) > _MOST_TRAINING_ROWS:
            self._lost_steps[places.call_site()[1] or 0] = None
            return backward(loss, *args, **kwargs)
        network, self._latest = batch.network, None
        self._held = [other for other in self._held if other is not batch]
        network.training_sites.add(batch.where["site"])
        rows = {hash(row.tobytes() + label.tobytes()) for row, label in zip(batch.X, batch.y, strict=True)}
        self._steps.append((network, has_new_rows := not rows <= network.known_rows))
        if has_new_rows:
            network.known_rows |= rows
            network.training.append(batch)
        if network.last_prediction is not None:
            recorder.monitor(network.module, network.last_prediction, None, stops_training=False)
            network.last_prediction = None
        return None

    def _batch_behind(self, loss: Any) -> _Batch | None:
        """The latest one that this loss is made from. A loop may score its test rows before it steps backward."""
        nodes, waiting = set(), [loss.grad_fn]
        while waiting:
            if (node := waiting.pop()) is not None and node not in nodes:
                nodes.add(node)
                waiting += [earlier for earlier, _ in node.next_functions]
        return next((batch for batch in reversed(self._latest_by_site.values()) if batch.gradient_node in nodes), None)

    def _pass_over(self, iterate: Callable[[Any], Iterator[Any]], loader: Any) -> Iterator[Any]:
        self._record_held()
        self._open_loaders += 1
        try:
            self._steps = []
            for batch in iterate(loader):
                self._steps = []
                yield batch
                if self._steps and all(loader in network.loaders and not is_new for network, is_new in self._steps):
                    return
            for network, _ in self._steps:
                network.loaders.append(loader)
        finally:
            self._open_loaders -= 1
            self._record_held()

    def _record_held(self) -> None:
        """Each place's batches become one prediction. An untrained network is taken for a copy of the last like it."""
        by_place: dict[tuple[_Network, str], list[_Batch]] = {}
        for batch in self._held:
            by_place.setdefault((batch.network, batch.where["site"]), []).append(batch)
        self._held = []
        for (own, _), batches in by_place.items():
            alike = (other for other in reversed(self._networks.values()) if type(other.module) is type(own.module))
            if network := next((network for network in (own, *alike) if network.training), None):
                _record_fit(network)
                _record_prediction(network, batches)


def _noting_subset(create: Callable[..., None], subset: Any, dataset: Any, indices: Any) -> None:
    """`random_split` makes these, so they say which rows a network is given."""
    create(subset, dataset, indices)
    with snapshots.never_disturbing():
        note_split(None, np.setdiff1d(np.arange(len(dataset)), indices), np.asarray(indices))


def _record_fit(network: _Network) -> None:
    """A network that has met new rows since its last prediction is a new fit, on all its rows so far."""
    if network.batches_recorded < len(network.training):
        network.batches_recorded, network.predicted = len(network.training), set()
        X, y = (_joined(network.training, part) for part in ("X", "y"))
        facts = {"predicts": True, "has_own_loop": True, **network.training[0].where}
        recorder.observe(network.module, "fit", X, y, lambda: None, **facts)


def _record_prediction(network: _Network, batches: list[_Batch]) -> None:
    X, where = _joined(batches, "X"), batches[0].where
    if (identity := (where["site"], hash(X.tobytes()))) in network.predicted:
        return
    network.predicted.add(identity)
    network.last_prediction = X
    output = _joined(batches, "output")
    recorder.observe(network.module, "predict", X, None, lambda: output, **where)
    if all(batch.y is not None for batch in batches):
        recorder.score("a loss", _joined(batches, "y"), output)
    batches[-1].is_recorded = len(batches) == 1


def _joined(batches: list[_Batch], part: str) -> np.ndarray:
    return np.concatenate([getattr(batch, part) for batch in batches])


def _array(tensor: Any) -> np.ndarray:
    return np.array(tensor.detach().cpu().numpy())


def _wrap(owner: Any, name: str, watched: Callable[..., Any]) -> None:
    """Replace a function by `watched`, which gets the original as its first argument."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def replacement(*args: Any, **kwargs: Any) -> Any:
        return watched(original, *args, **kwargs)

    setattr(owner, name, replacement)
