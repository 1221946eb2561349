"""Charts and picture strips, as PNG bytes."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image

from sightlore.common.arrays import Floats


def line_chart(
    lines: Mapping[str, Floats], across: str, up: str, *, first: int = 1, log: bool = False
) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.subplots()
    for name, values in lines.items():
        axes.plot(
            first + np.arange(len(values)), values, marker="o" * (len(values) < 40), label=name
        )
    axes.set(xlabel=across, ylabel=up, yscale="log" if log else "linear")
    axes.locator_params(axis="x", integer=True)
    axes.grid(alpha=0.3)
    if len(lines) > 1:
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=120)
    return buffer.getvalue()


def loss_chart(parts: Mapping[str, Floats]) -> bytes:
    """Each loss as a running mean, which shows its trend."""
    window = np.ones(1 + len(next(iter(parts.values()))) // 100)
    smooth = {
        name: np.convolve(loss, window / len(window), "valid") for name, loss in parts.items()
    }
    return line_chart(smooth, "step", "loss", log=True)


def strip(panels: Sequence[Image.Image]) -> bytes:
    gap, height = 12, max(panel.height for panel in panels)
    sheet = Image.new("RGB", (sum(p.width + gap for p in panels) + gap, height + 2 * gap), "#ddd")
    left = gap
    for panel in panels:
        sheet.paste(panel, (left, gap))
        left += panel.width + gap
    return png(sheet)


def png(image: Image.Image) -> bytes:
    image.save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()
