"""The word vectors of names, from a GloVe text file."""

import gzip
import re
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sightlore.common.arrays import Floats
from sightlore.common.errors import SightloreError


def read_word_vectors(path: Path, names: Iterable[str]) -> dict[str, Floats]:
    """The mean vector of each name's known words. A name with none is left out."""
    words = {name: [word.encode() for word in re.findall(r"\w+", name.lower())] for name in names}
    wanted, vectors = {word for each in words.values() for word in each}, {}
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            for line in file:
                word, _, numbers = line.partition(b" ")
                if word in wanted:
                    vectors[word] = np.array(numbers.split(), np.float32)
        if not np.isfinite(np.stack(list(vectors.values()))).all():
            raise ValueError
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error):
        raise SightloreError(
            f"{path} has no vectors for the figures' names. Give a GloVe text file such as "
            "glove.6B.50d.txt, plain or gzipped."
        ) from None
    known = {
        name: [vectors[w] for w in each if w in vectors] for name, each in sorted(words.items())
    }
    return {name: np.mean(each, axis=0) for name, each in known.items() if each}
