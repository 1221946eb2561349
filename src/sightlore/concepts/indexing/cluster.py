"""Encoding on a Ray cluster. Its workers read the photos at the same paths as this machine."""

import json
import logging
import os
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from sightlore.common.errors import SightloreError
from sightlore.common.files import text_as_path
from sightlore.common.parallel import core_count
from sightlore.common.reporting import Reporter
from sightlore.concepts.encoders.registry import open_encoder
from sightlore.concepts.features.encoder import Encoder
from sightlore.concepts.features.index import Entry, IndexedPhoto, IndexHeader, photo_stamp
from sightlore.concepts.indexing.encoding import index_photo

TASK_PHOTOS = 32  # what the loss of a worker costs
ROUND_PHOTOS = 200_000  # listed to the cluster at a time


def encode_on_ray(
    address: str, digests: Mapping[str, str | None], header: IndexHeader
) -> Iterator[Entry]:
    """`digests` are the photos' names, each with the digest that it had before, if any."""
    ray = _connect(address)
    try:
        rows = ({"name": json.dumps(name), "held": held or ""} for name, held in digests.items())
        while some := list(islice(rows, ROUND_PHOTOS)):
            photos = ray.data.from_items(some, override_num_blocks=-(-len(some) // TASK_PHOTOS))
            for row in photos.map(_encode_row, fn_args=[header], num_cpus=1).iter_rows():
                name = json.loads(row["name"])
                photo = IndexedPhoto(row["thumbnail"], row["regions"]) if row["regions"] else None
                # Stamps differ between machines, and only this one's are compared.
                stamp = photo_stamp(Path(header.source, text_as_path(name))) or ""
                yield Entry(name, stamp, row["digest"] or None, row["problem"] or None, photo)
    except ray.exceptions.RayError as error:
        raise SightloreError(
            f"The Ray cluster failed ({str(error).strip().splitlines()[-1]}). Run again to resume."
        ) from None
    finally:
        ray.shutdown()


def _connect(address: str) -> Any:
    if address == "local":  # Ray would start a head, which asks the network where it is running
        raise SightloreError("--ray takes a running cluster's address. Leave it out to work here.")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
        import ray.data
    except ImportError:
        raise SightloreError('--ray needs Ray. Run: pip install "sightlore[ray]"') from None
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise SightloreError(f"Cannot reach Ray at {address} ({error}). Check it.") from None
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    ray.data.DataContext.get_current().enable_progress_bars = False
    return ray


def _encode_row(row: dict[str, Any], header: IndexHeader) -> dict[str, Any]:
    source = Path(header.source)
    if not source.exists():
        raise SightloreError(f"a worker lacks {source}; mount the photos there on every machine")
    entry = index_photo(
        json.loads(row["name"]),
        source=source,
        held=[row["held"]],
        encoder=_worker_encoder(header),
        streams=core_count(),
    )
    found = {"name": row["name"], "digest": entry.digest or "", "problem": entry.problem or ""}
    return found | vars(entry.photo or IndexedPhoto(b"", b""))


@cache
def _worker_encoder(header: IndexHeader) -> Encoder:
    encoder = open_encoder(header.encoder, Reporter(quiet=True), header.fast)
    if not header.is_made_by(encoder):
        raise SightloreError(
            f"a worker has another Sightlore, or other weights for {header.encoder}"
        )
    return encoder
