"""CLIP's tokenizer, from the two vocabulary files that OWL-ViT ships."""

import json
from functools import lru_cache
from pathlib import Path

from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors

from sightlore.common.files import read_text

_WORDS = r"'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"
_START, _END = "<|startoftext|>", "<|endoftext|>"


@lru_cache(maxsize=1)
def clip_tokenizer(folder: Path, max_tokens: int) -> Tokenizer:
    vocabulary = json.loads(read_text(folder / "vocab.json"))
    lines = read_text(folder / "merges.txt").splitlines()[1:]
    merges = [(first, second) for first, second in map(str.split, lines)]
    tokenizer = Tokenizer(models.BPE(vocabulary, merges, end_of_word_suffix="</w>", unk_token=_END))
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), normalizers.Lowercase()])
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(_WORDS), behavior="removed", invert=True),
            pre_tokenizers.ByteLevel(add_prefix_space=False),
        ]
    )
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{_START} $A {_END}",
        special_tokens=[(token, tokenizer.token_to_id(token)) for token in (_START, _END)],
    )
    tokenizer.enable_truncation(max_tokens)
    return tokenizer
