"""Convex polygons as four corners (4, 2) in clockwise order, with y downwards."""

import numpy as np

from sightlore.common.arrays import Bools, Floats


def turned(points: Floats, radians: Floats | float) -> Floats:
    """Points (..., n, 2), each set turned clockwise by its own angle (...)."""
    cos, sin = np.cos(radians)[..., None], np.sin(radians)[..., None]
    x, y = points[..., 0], points[..., 1]
    return np.stack([x * cos - y * sin, x * sin + y * cos], axis=-1)


def signed_area(polygons: Floats) -> Floats:
    """Positive for clockwise corners."""
    following = np.roll(polygons, -1, axis=-2)
    cross = polygons[..., 0] * following[..., 1] - polygons[..., 1] * following[..., 0]
    return np.asarray(cross.sum(axis=-1) / 2)


def gaps(first: Floats, second: Floats) -> Floats:
    """How far apart convex polygons (m, 4, 2) and (n, 4, 2) are, as (m, n). Overlap is negative."""
    return np.asarray(np.maximum(_beyond_edges(first, second), _beyond_edges(second, first).T))


def overlapping(polygons: Floats, tolerance: float = 1e-6) -> Bools:
    """(polygons, polygons)"""
    return np.asarray((gaps(polygons, polygons) < -tolerance) & ~np.eye(len(polygons), dtype=bool))


def _beyond_edges(first: Floats, second: Floats) -> Floats:
    edges = np.roll(first, -1, axis=1) - first
    lengths = np.linalg.norm(edges, axis=-1, keepdims=True)
    outward = edges[..., ::-1] * (1, -1) / np.maximum(lengths, 1e-9)  # (m, edges, 2)
    reach = (outward @ second.reshape(-1, 2).T).reshape(len(first), 4, len(second), 4).min(axis=-1)
    beyond = reach - (outward * first).sum(axis=-1, keepdims=True)  # (m, edges, n)
    return np.asarray(np.where(lengths > 1e-9, beyond, -np.inf).max(axis=1))
