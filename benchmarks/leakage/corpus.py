"""The labelled pipelines, and the price files that they read."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from assignments.stocks import pricefile, synthetic
from grader.results import Cell


@dataclass(frozen=True)
class Pipeline:
    name: str
    kinds: tuple[str, ...]
    source: str
    quick: bool

    @property
    def cells(self):
        return [Cell("code", source) for source in self.source.split("\n#%\n")]

    @property
    def data_name(self):
        return "prices.h5" if "prices.h5" in self.source else "prices.csv"


def read_pipelines(file="pipelines.txt"):
    folder = Path(__file__).parent
    head = (folder / "pipelines.txt").read_text().partition("\n=== ")[0]
    parts = dict(part.strip().split("\n", 1) for part in head.split("\n--- ")[1:])

    def expanded(source):
        return re.sub(r"^@(\w+)$", lambda match: expanded(parts[match[1]]), source, flags=re.MULTILINE)

    pipelines = []
    for block in (folder / file).read_text().split("\n=== ")[1:]:
        title, source = block.split("\n", 1)
        name, kinds = title.split(":")
        pipelines.append(Pipeline(name.rstrip("*"), tuple(sorted(kinds.split())), expanded(source), "*" in name))
    return pipelines


def write_prices(folder, seed):
    """Two tickers in HDF5, and the first of them as CSV with some blank closes."""
    rng, days = np.random.default_rng(seed), synthetic.trading_days("2018-01-01", "2020-09-30")
    series = {ticker: synthetic.prices_on(rng, days) for ticker in ("AAA", "BBB")}
    (folder / "prices.h5").write_bytes(pricefile.hdf_bytes(series))
    blanked = series["AAA"].copy()
    for first in rng.choice(np.arange(80, len(blanked) - 20, 20), 4, replace=False):
        blanked.loc[first : first + rng.integers(2), "close"] = np.nan
    blanked.to_csv(folder / "prices.csv", index=False)


def lecture_cells(path):
    """The code of a lecture's text as it stands: each block after a line `Code`, up to its output or a heading."""
    blocks = re.split(r"^Code\s*$", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]
    end = re.compile(r"^(Table\s\d|model roc_auc|Complete Solution)", re.MULTILINE)
    return [Cell("code", end.split(block)[0].strip()) for block in blocks]
