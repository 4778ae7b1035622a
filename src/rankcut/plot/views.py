"""The demo's data, seen along each pair of features."""

from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from rankcut.plot import style

if TYPE_CHECKING:
    import pandas as pd


def feature_views(features: "pd.DataFrame", labels: "pd.Series") -> Figure:
    pairs = list(combinations(features.columns, 2))
    figure = Figure(figsize=(4.4 * len(pairs), 4.6), layout="constrained")
    colours = np.where(labels, style.POSITIVE, style.NEGATIVE)
    for ax, (across, up) in zip(figure.subplots(1, len(pairs)), pairs, strict=True):
        ax.scatter(features[across], features[up], s=7, c=colours, alpha=0.55, linewidths=0)
        ax.set(xlabel=across, ylabel=up)
        ax.spines[["top", "right"]].set_visible(False)
    classes = {"Positives": style.POSITIVE, "Negatives": style.NEGATIVE}
    dots = [Line2D([], [], marker="o", ls="", color=colour) for colour in classes.values()]
    figure.legend(dots, list(classes), loc="outside upper right", ncols=2, frameon=False)
    figure.suptitle("The data", x=0.01, ha="left", size=style.TITLE_SIZE, weight="bold")
    for label in figure.findobj(Text):
        label.set_usetex(False)
    return figure
