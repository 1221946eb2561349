"""OWL-ViT's text tower. Its embeddings are cached, so most runs never load it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sightlore.common.arrays import Floats
from sightlore.common.cache import Cache
from sightlore.common.reporting import Reporter
from sightlore.pretrained.checkpoint import Checkpoint
from sightlore.pretrained.runtime import CPU_FLOAT, OnnxModel

RECIPE = 1  # of the graph, which is cached
MAX_TOKENS = 16
_TOKEN_TABLE = "owlvit.text_model.embeddings.token_embedding.weight"
BATCH = 64
# A configuration may leave out what is the same as in OWL-ViT B/32.
_DEFAULTS = {"hidden_size": 512, "num_attention_heads": 8, "num_hidden_layers": 12}


def embed_texts(
    texts: Sequence[str], checkpoint: Checkpoint, fingerprint: str, reporter: Reporter
) -> Floats:
    """(texts, width), each of length one."""
    cache = Cache(f"texts-{fingerprint}")
    stored = {text: cache.get(ascii(text)) for text in texts}
    if new := [text for text, value in stored.items() if value is None]:
        tower = OnnxModel(f"{fingerprint}-{RECIPE}-text", lambda *_: _graph(checkpoint), CPU_FLOAT)
        session = tower.session(1, Reporter(quiet=True))
        batches = _batches(new, checkpoint)
        for batch in reporter.track(batches, "Encoding phrases", len(batches)):
            tokens = checkpoint.rows(_TOKEN_TABLE, [k for _, ids in batch for k in ids])
            (rows,) = session.run(None, {"tokens": tokens.reshape(len(batch), -1, tokens.shape[1])})
            for (text, _), row in zip(batch, rows, strict=True):
                stored[text] = value = row.tobytes()
                cache.put(ascii(text), value)
    return np.stack([np.frombuffer(stored[text] or b"", np.float32) for text in texts])


def _batches(texts: Sequence[str], checkpoint: Checkpoint) -> list[list[tuple[str, list[int]]]]:
    """Each has texts of one length, which need no padding."""
    from sightlore.concepts.encoders.owlvit.tokenizer import clip_tokenizer

    tokenizer, by_length = clip_tokenizer(checkpoint.folder, MAX_TOKENS), defaultdict(list)
    for text in texts:
        ids = tokenizer.encode(text).ids
        by_length[len(ids)].append((text, ids))
    return [
        group[k : k + BATCH] for group in by_length.values() for k in range(0, len(group), BATCH)
    ]


def _graph(checkpoint: Checkpoint) -> bytes:
    from sightlore.concepts.encoders.owlvit.graphs import text_graph

    with checkpoint.weights() as weights:
        return text_graph(weights, _DEFAULTS | checkpoint.config.get("text_config", {}))
