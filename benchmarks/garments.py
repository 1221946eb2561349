"""Photos: cutting out and folding garments, refusing other things, and marking strange frames."""

import time
from pathlib import Path

from common import parser
from progress_common import fitted

from sightlore import SightloreError, progress


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--out", type=Path, default=Path("plans"), help="for masks to look at")
    chosen = arguments.parse_args()
    shapes, model = chosen.data / "shapes", progress.load()
    sets = {
        "garments": sorted(shapes.glob("garments/*/*.jpg")),
        "other photos": sorted((chosen.data / "photos/voc-test").rglob("*.jpg"))[:40],
    }
    for name, photos in sets.items():
        start, refused = time.process_time(), 0
        for photo in photos:
            try:
                model.fold(photo).save(chosen.out / photo.stem)
            except SightloreError:
                refused += 1
        seconds = (time.process_time() - start) / len(photos)
        print(f"{name}: {refused} of {len(photos)} refused; {seconds:.1f} CPU seconds each")
    table = fitted(shapes / "clean-table/ep1")
    for name, photos in (sets | {"the other episode": shapes / "clean-table/ep2"}).items():
        marked = [not each.familiar for each in table.score_each(photos)]
        print(f"Unlike clearing a table, {name}: {sum(marked)} of {len(marked)}")


if __name__ == "__main__":
    main()
