"""N-way K-shot episodes."""

from dataclasses import dataclass

import numpy as np

from sightlore.common.arguments import require_between
from sightlore.common.arrays import Ints
from sightlore.common.errors import SightloreError
from sightlore.shapes.fewshot.classes import Classes

QUERIES = 3  # of each class, where it has so many


@dataclass(frozen=True)
class Episodes:
    classes: Classes
    way: int
    shot: int

    def __post_init__(self) -> None:
        require_between("way", self.way, 2, 1000)
        require_between("shot", self.shot, 1, 1000)
        if (count := len(self.classes.names)) < self.way:
            raise SightloreError(
                f"A {self.way}-way episode needs {self.way} classes, and there are only {count}. "
                "Add classes, or lower --way."
            )
        for name, members in zip(self.classes.names, self.classes.members, strict=True):
            if len(members) <= self.shot:
                raise SightloreError(
                    f"A {self.shot}-shot episode needs {self.shot + 1} examples of each class, and "
                    f"{name} has only {len(members)}. Add examples, or lower --shot."
                )

    def draw(self, count: int, rng: np.random.Generator) -> Ints:
        """Images as (episodes, shot + queries, way): the first `shot` rows are the support."""
        members = self.classes.members
        rows = min(self.shot + QUERIES, *map(len, members))
        chosen = [rng.choice(len(members), self.way, replace=False) for _ in range(count)]
        drawn = [[rng.choice(members[k], rows, replace=False) for k in each] for each in chosen]
        return np.array(drawn).swapaxes(1, 2)
