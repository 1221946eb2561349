"""Published models, from the Hugging Face hub."""

import os
from collections.abc import Sequence
from pathlib import Path

from sightlore.errors import SightloreError
from sightlore.reporting import Reporter


def download(repository: str, files: Sequence[str], reporter: Reporter) -> Path:
    """The folder that holds `files`. The hub is asked only for what is not on disk already."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import (
        get_hf_file_metadata,
        hf_hub_download,
        hf_hub_url,
        try_to_load_from_cache,
    )

    try:
        stored = try_to_load_from_cache(repository, files[-1])
        if isinstance(stored, str) and all(Path(stored).with_name(f).is_file() for f in files):
            return Path(stored).parent
        get_hf_file_metadata(hf_hub_url(repository, files[0]))  # a download would retry for long
        reporter.note(f"Downloading {repository} from huggingface.co, once.")
        return Path([hf_hub_download(repository, file) for file in files][-1]).parent
    except Exception as error:  # its HTTP library's errors come through, and vary by version
        raise SightloreError(
            f"Cannot download {repository} from huggingface.co ({type(error).__name__}). Connect "
            f"and try again, or give --encoder a folder with its {', '.join(files)}."
        ) from error
