"""Draw the collection, then learn from it as from any folder."""

from pathlib import Path

from sightlore.common import defaults
from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike, write_whole
from sightlore.common.reporting import Reporter
from sightlore.concepts.learn import learn
from sightlore.concepts.model import Model
from sightlore.synthetic.pictures import CONCEPT, collection_files

NOTICE = "These pictures are synthetic: tangram figures drawn by Sightlore, with noisy captions."
_MARKER = "SYNTHETIC.txt"


def demo(
    out: PathLike = defaults.DEMO_FOLDER,
    *,
    encoder: PathLike = defaults.ENCODER,
    reporter: Reporter | None = None,
) -> Model:
    """Write `out/photos`, and learn `out/model` from them."""
    folder, reporter = Path(out), reporter or Reporter()
    if folder.exists() and not (folder / _MARKER).is_file() and any(folder.iterdir()):
        raise SightloreError(
            f"{folder} exists and is not a demo's, so it is left alone. "
            "Choose another place with --out."
        )
    reporter.note(NOTICE)
    write_whole({folder / _MARKER: f"{NOTICE}\n".encode()})
    write_whole(collection_files(folder / "photos"), durable=False)
    return learn(
        CONCEPT,
        source=folder / "photos",
        out=folder / "model",
        encoder=encoder,
        notice=NOTICE,
        reporter=reporter,
    )
