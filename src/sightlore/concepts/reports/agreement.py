"""How well a small model matches its teacher, in words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # so that `sightlore --help` loads no numeric library
    from sightlore.concepts.records import Agreement


def agreement_lines(agreement: "Agreement") -> Iterator[str]:
    if not (estimate := agreement.estimate):
        yield (
            "The photos were too few or too alike to leave any boxes out, so nothing shows how "
            "well it matches its teacher. Compare the two with `sightlore evaluate`."
        )
        return
    by_concept = agreement.average_precision
    lowest = min(by_concept, key=by_concept.__getitem__)
    worst = f" It is lowest for {lowest}, at {by_concept[lowest]:.0f}." * (len(by_concept) > 1)
    yield (
        f"On {agreement.left_out} photos left out, it finds {estimate.recall:.0%} of its teacher's "
        f"{estimate.boxes} boxes, and {estimate.precision or 0:.0%} of its own are among them. "
        f"Its mAP against them is {agreement.mean_average_precision:.0f}.{worst}"
    )
    if not agreement.is_close:
        yield (
            "These photos are too varied for a small model to learn in this time, so it is "
            "clearly worse than its teacher. Keep to the full model, or give it more photos and "
            "more --minutes."
        )
