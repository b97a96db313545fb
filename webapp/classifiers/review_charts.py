"""The review threshold's curves."""

from collections.abc import Sequence

from classification.evaluation.review import Tally
from webapp import charts

Series = dict[str, str]  # a line's name, and the attribute of `Tally` that it draws

WORKLOAD = {"Decided alone": "alone_share", "Wrong among those": "wrong_share"}
INSPECTION = {"Missed defects": "missed_share", "False rejects": "false_reject_share"}


def curves(tallies: Sequence[Tally], series: Series, threshold: float) -> charts.Figure:
    """Two lines, each on an axis of its own, since one is often a hundredth of the other."""
    x = [tally.threshold for tally in tallies]
    traces = [
        {"x": x, "y": [getattr(tally, share) for tally in tallies], "name": name, "yaxis": axis}
        for (name, share), axis in zip(series.items(), ("y", "y2"), strict=True)
    ]
    left, right = (
        charts.axis(name, tickformat=".1~%", rangemode="tozero", color=colour)
        for name, colour in zip(series, ("#0f6b6b", "#a85d12"), strict=True)
    )
    mark = {"type": "line", "x0": threshold, "x1": threshold, "yref": "paper", "y0": 0, "y1": 1}
    return charts.figure(
        *({"type": "scatter", "mode": "lines", **trace} for trace in traces),
        xaxis=charts.axis("Threshold", tickformat=".1~%", range=[0, 1]),
        yaxis=left,
        yaxis2=right | {"overlaying": "y", "side": "right", "showgrid": False, "tickmode": "auto"},
        shapes=[mark | {"line": {"dash": "dot", "width": 2}}],
        hovermode="x unified",
        showlegend=False,
    )
