"""Merging look-alikes: the paper's graph, and its submodular coverage."""

from collections.abc import Sequence

import numpy as np

from sightlore.common.arrays import Bools, Floats

MIN_EVIDENCE = 4  # items that a node must have to itself, before an edge can be measured
ALIKE = 0.78
SHARPNESS = 6


def lookalike_edges(scores: Floats, members: Bools) -> Floats:
    """`edges[i, j]`, from 0 to 1: how like node j's items those of node i look.

    Both arguments are (items, nodes), with held-out scores. An edge is the normalised mean rank
    of i's items under j's classifier, as a share of what j's own items reach. Items that the two
    share are left out, since they would make any two nodes that overlap look alike.
    """
    count = members.shape[1]
    edges = np.eye(count)
    for j in range(count):
        order = np.argsort(scores[:, j], kind="stable")
        ranked, in_j = members[order], members[order, j, None]
        in_neither = ~ranked & ~in_j
        ranks = in_neither.cumsum(axis=0) / np.maximum(in_neither.sum(axis=0), 1)
        own = in_j & ~ranked  # j's items, less those shared with each i
        theirs = ranked & ~in_j
        lift = _mean(ranks, theirs) - 0.5
        enough = np.minimum(own.sum(axis=0), theirs.sum(axis=0)) >= MIN_EVIDENCE
        edges[:, j] = enough * np.clip(lift / np.maximum(_mean(ranks, own) - 0.5, 0.1), 0, 1)
    np.fill_diagonal(edges, 1)
    return edges


def overlap_edges(members: Bools) -> Floats:
    """As `lookalike_edges`, from the share of two nodes' items that both have."""
    shared = members.T.astype(float) @ members
    counts = members.sum(axis=0)
    return np.asarray(np.sqrt(shared / (counts + counts[:, None] - shared)))


def _mean(ranks: Floats, chosen: Bools) -> Floats:
    return np.asarray((ranks * chosen).sum(axis=0) / np.maximum(chosen.sum(axis=0), 1))


def cover(
    quality: Floats, edges: Floats, budget: int, first: Sequence[int] = ()
) -> list[list[int]]:
    """Greedily choose the nodes that cover most quality, after those that come `first`. Each group
    is one and its look-alikes."""
    # Both ways round, or "dog in water" would swallow all that is wet. The power keeps a bland
    # node from winning on many faint edges.
    alike = np.sqrt(edges * edges.T)
    covers = alike**SHARPNESS
    uncovered = np.array(quality, float)
    open_nodes = np.ones(len(quality), bool)
    chosen: list[int] = []
    while (open_nodes.any() or len(chosen) < len(first)) and len(chosen) < budget:
        gains = np.where(open_nodes, uncovered @ covers, -np.inf)
        best = first[len(chosen)] if len(chosen) < len(first) else int(gains.argmax())
        chosen.append(best)
        uncovered *= 1 - covers[best]
        open_nodes &= alike[best] < ALIKE
    groups = [[node] for node in chosen]
    for node in np.flatnonzero(~open_nodes).tolist():
        if node not in chosen:
            groups[int(alike[node, chosen].argmax())].append(node)
    return groups
