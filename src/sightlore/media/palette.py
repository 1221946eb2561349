"""A colour for each concept. Black text can be read on all of them."""

from collections.abc import Sequence

COLOURS = """#ffd60a #4cc9f0 #ff70a6 #80ed99 #ff9f1c #c8b6ff #ff6b5e #2ee6c8 #d4f24a #e879f9
#7aa2ff #f5c9a0 #34c759 #ffc2e2 #b5e8ff #d9a441 #a78bfa #9ad1b3 #f4f4f4 #c9907a""".split()


def concept_colours(concepts: Sequence[str]) -> dict[str, str]:
    """By a concept's place in its model, so that no two of the first twenty share one."""
    return {name: COLOURS[k % len(COLOURS)] for k, name in enumerate(concepts)}
