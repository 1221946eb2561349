// A tan is four [x, y] corners, clockwise; a triangle repeats its last. The board is 100 x 100.

const SNAP = 2.5;
const KEY_SNAP = 0.99; // under one step, or a key could never leave a corner

const distinct = (tan) => (String(tan[2]) === String(tan[3]) ? tan.slice(0, 3) : tan);

function centre(tan) {
  const corners = distinct(tan);
  return [0, 1].map((axis) => corners.reduce((sum, corner) => sum + corner[axis], 0) / corners.length);
}

// The least and the greatest coordinate in view: the board's, or more if `tans` reach further.
export function extentOf(tans, margin) {
  const values = tans.flat(2);
  return [Math.min(0, Math.min(...values) - margin), Math.max(100, Math.max(...values) + margin)];
}

// Its centre stays in view, so that it can always be picked up again.
export function shifted(tan, dx, dy, [least, most] = [-Infinity, Infinity]) {
  const [cx, cy] = centre(tan);
  const within = (at, by) => Math.min(most, Math.max(least, at + by)) - at;
  return tan.map(([x, y]) => [x + within(cx, dx), y + within(cy, dy)]);
}

export function turned(tan, degrees) {
  const [cx, cy] = centre(tan);
  const [cos, sin] = [Math.cos, Math.sin].map((f) => f((degrees * Math.PI) / 180));
  return tan.map(([x, y]) => [cx + (x - cx) * cos - (y - cy) * sin, cy + (x - cx) * sin + (y - cy) * cos]);
}

export function flipped(tan) {
  const [cx] = centre(tan);
  const corners = distinct(tan).map(([x, y]) => [2 * cx - x, y]).reverse();
  return [...corners, corners.at(-1)].slice(0, 4);
}

// Corner to corner if one is near, or else corner to edge.
export function snapped(tan, others) {
  const edges = others.flatMap((other) => other.map((corner, k) => [corner, other[(k + 1) % 4]]));
  for (const nearest of [(_, [start]) => start, closestOnEdge]) {
    const pulls = tan.flatMap((corner) =>
      edges.map((edge) => nearest(corner, edge).map((value, axis) => value - corner[axis])));
    const pull = pulls.reduce((best, each) => (Math.hypot(...each) < Math.hypot(...best) ? each : best));
    if (Math.hypot(...pull) <= SNAP) return shifted(tan, ...pull);
  }
  return tan;
}

// One step of a key. It goes along `axis` only, and stops where a corner meets an edge.
export function stepped(tan, others, axis, by, extent) {
  const moved = (length) => shifted(tan, ...(axis ? [0, length] : [length, 0]), extent), across = 1 - axis;
  const stops = (corners, polygons) => corners.flatMap((corner) => polygons.flatMap((polygon) => polygon.flatMap((start, k) => {
    const end = polygon[(k + 1) % 4], share = (corner[across] - start[across]) / (end[across] - start[across]);
    return share > -0.01 && share < 1.01 ? [start[axis] + share * (end[axis] - start[axis]) - corner[axis]] : [];
  })));
  const level = tan.flatMap((corner) => others.flat().filter((other) => Math.abs(other[across] - corner[across]) < SNAP).map((other) => other[axis] - corner[axis]));
  const near = (lengths) => lengths.filter((length) => length / by > 0.02 && Math.abs(length - by) <= KEY_SNAP)
    .sort((a, b) => Math.abs(a - by) - Math.abs(b - by))[0];
  return moved(near(level) ?? near([...stops(tan, others), ...stops(others.flat(), [tan]).map((length) => -length)]) ?? by);
}

function closestOnEdge([x, y], [[x0, y0], [x1, y1]]) {
  const along = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2 || 1);
  const share = Math.min(1, Math.max(0, along));
  return [x0 + share * (x1 - x0), y0 + share * (y1 - y0)];
}
