"""`tangram generate`: figures on disk, as recordings and as folders of frames."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from sightlore.common import defaults
from sightlore.common.arguments import require_between, require_one_of
from sightlore.common.files import PathLike, require_vacant, write_folder
from sightlore.common.reporting import Reporter
from sightlore.media.plots import png
from sightlore.shapes.tangram.generation import generate_solution
from sightlore.shapes.tangram.recording import Recording
from sightlore.shapes.tangram.solution import render


def generate(
    out: PathLike,
    count: int = 100,
    *,
    variant: str = defaults.TRACE_VARIANTS[0],
    side: int = 224,
    seed: int = 0,
    reporter: Reporter | None = None,
) -> Path:
    """`out` suits both `pretrain` and `progress fit`."""
    require_one_of("variant", variant, defaults.TRACE_VARIANTS)
    require_between("count", count, 1, 10**7)
    require_between("side", side, 16, 4096)
    require_vacant(folder := Path(out))

    def files() -> Iterator[tuple[str, bytes]]:
        for number in (reporter or Reporter()).track(range(1, count + 1), "Generating", count):
            rng = np.random.default_rng([seed % 2**64, number])
            solution = generate_solution(rng)
            snapshots = np.stack(solution.trace("disorder", rng))
            recording = Recording(None, solution.layout, snapshots)
            yield f"{number}/recording.json", recording.to_bytes()
            for step, tans in enumerate(recording.solution().trace(variant, rng), 1):
                yield f"{number}/{step}.png", png(Image.fromarray(255 - render(tans, side)))

    write_folder(folder, files())
    return folder
