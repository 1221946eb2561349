"""Published models, from the Hugging Face hub."""

import os
from collections.abc import Sequence
from pathlib import Path

from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter

# The commits that the figures were measured with. A publisher may change `main` at any time, and
# models that were learned with other weights could then no longer detect.
REVISIONS = {
    "google/owlvit-base-patch32": "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    "facebook/dinov2-with-registers-small": "0d9846e56b43a21fa46d7f3f5070f0506a5795a9",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
}


def download(repository: str, files: Sequence[str], reporter: Reporter, option: str = "") -> Path:
    """The folder that holds `files`. The hub is asked only for what is not on disk already.

    `option` is the command's, if it has one, that takes a folder in its place."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import (
        get_hf_file_metadata,
        hf_hub_download,
        hf_hub_url,
        try_to_load_from_cache,
    )

    revision = REVISIONS.get(repository)
    try:
        stored = try_to_load_from_cache(repository, files[-1], revision=revision)
        if isinstance(stored, str) and all(Path(stored).with_name(f).is_file() for f in files):
            return Path(stored).parent
        # Fails at once with no connection, where a download would retry for long.
        size = get_hf_file_metadata(hf_hub_url(repository, files[-1], revision=revision)).size
        stated = f" ({size / 1e6:.0f} MB)" if size else ""
        reporter.note(f"Downloading {repository}{stated} from huggingface.co, once.")
        paths = [hf_hub_download(repository, file, revision=revision) for file in files]
        return Path(paths[-1]).parent
    except Exception as error:  # its HTTP library's errors come through, and vary by version
        way_out = (
            f"give {option} a folder with its {', '.join(files)}"
            if option
            else "copy it from another machine's Hugging Face cache"
        )
        raise SightloreError(
            f"Cannot download {repository} from huggingface.co ({type(error).__name__}). Connect "
            f"and try again, or {way_out}."
        ) from error
