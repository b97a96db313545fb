"""From each branch's stored features to the one vector that a classifier sees."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor

from classification.base import Assembly, Block, Fusion, Labels, Transformer
from classification.blocks import SelectionSpec
from classification.learning.fusion import Joining
from classification.learning.scaling import Scaler
from classification.recipe import FeatureConfig
from classification.runtime import Runtime
from classification.working_set import by_rows


class Features(NamedTuple):
    values: Tensor  # (images, features)
    names: Sequence[str] = ()


class Front(Assembly):
    """Vector encoders, scaling, fusion and selection."""

    def __init__(
        self, config: FeatureConfig, selection: SelectionSpec | None, runtime: Runtime, seed: int
    ) -> None:
        self.encoders: dict[str, Transformer] = {
            name: branch.vector_encoder.build(runtime, seed)
            for name, branch in config.branches.items()
            if branch.vector_encoder
        }
        self.scalers = {name: Scaler(branch, runtime) for name, branch in config.branches.items()}
        self.fusion: Fusion = config.fusion.build(runtime, seed)
        self.selection: Transformer | None = selection.build(runtime, seed) if selection else None

    def parts(self) -> dict[str, Block]:
        return {
            **{f"encoder {name}": encoder for name, encoder in self.encoders.items()},
            **{f"scaler {name}": scaler for name, scaler in self.scalers.items()},
            "fusion": self.fusion,
            **({"selection": self.selection} if self.selection else {}),
        }

    def fit(
        self, branches: Mapping[str, Features], labels: Labels, rows: Tensor | None = None
    ) -> Self:
        """Fit on `rows`, or on all."""
        taken = slice(None) if rows is None else rows
        known = labels if rows is None else labels[rows]
        names: list[str] = []
        for name, scaler in self.scalers.items():
            values, own_names = branches[name].values[taken], branches[name].names
            if encoder := self.encoders.get(name):
                encoder.fit(values, known, own_names or numbered(name, values.shape[1]))
                values, own_names = encoder.transform(values), ()
            scaler.fit(values)
            names += own_names or numbered(name, values.shape[1])
        del values
        fitted_on = self._scaled(branches, rows)
        if labels.reserved:  # the one part that can tell how good each network is
            self.fusion.fit(fitted_on if rows is None else self._scaled(branches), labels)
        else:
            self.fusion.fit(fitted_on, known)
        if self.selection:
            fused = self.fusion.transform(fitted_on)
            joined = isinstance(self.fusion, Joining)
            self.selection.fit(fused, known, names if joined else numbered("fused", fused.shape[1]))
        return self

    def fuse(self, branches: Mapping[str, Features]) -> Tensor:
        def fused(rows: slice) -> Tensor:
            parts = {name: self._scale(name, branches[name].values[rows]) for name in self.scalers}
            return self.fusion.transform(parts)

        return by_rows(len(branches[next(iter(self.scalers))].values), fused)

    def select(self, fused: Tensor) -> Tensor:
        return self.selection.transform(fused) if self.selection else fused

    def used_columns(self, widths: Mapping[str, int]) -> dict[str, list[int]]:
        """For each branch that need not be computed whole, the only features that matter."""
        picked = self.selection.used_columns() if self.selection else None
        if picked is None or not isinstance(self.fusion, Joining):
            return {}
        used, start = {}, 0
        for name, scaler in self.scalers.items():
            width = widths[name]
            if encoder := self.encoders.get(name):
                width = encoder.transform(torch.ones(1, width, device=encoder.device)).shape[1]
            columns = sorted(c - start for c in picked if start <= c < start + width)
            if not columns or (scaler.columnwise and not encoder):
                used[name] = columns
            start += width
        return used

    def _scaled(
        self, branches: Mapping[str, Features], rows: Tensor | None = None
    ) -> dict[str, Tensor]:
        def scaled(name: str, values: Tensor) -> Tensor:
            taken = torch.arange(len(values), device=values.device) if rows is None else rows
            return by_rows(len(taken), lambda block: self._scale(name, values[taken[block]]))

        return {name: scaled(name, branches[name].values) for name in self.scalers}

    def _scale(self, name: str, values: Tensor) -> Tensor:
        encoder = self.encoders.get(name)
        return self.scalers[name].transform(encoder.transform(values) if encoder else values)


def numbered(name: str, count: int) -> list[str]:
    return [f"{name} {number}" for number in range(1, count + 1)]
