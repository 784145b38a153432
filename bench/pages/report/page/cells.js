/** The ground nearest to each server's avatars. Points are x and y in turn, in pixels. */

const CORNERS = 14;
const GAP = 0.8;

/**
 * The part of a convex polygon, given around the origin, that is nearer to it than to (x, y).
 * @param {number[]} polygon
 * @param {number} x
 * @param {number} y
 */
function cutPolygon(polygon, x, y) {
  const distance = Math.sqrt(x * x + y * y);
  const limit = distance * Math.max(distance / 2 - GAP, 0);
  if (distance === 0) return polygon;
  const kept = [];
  for (let i = 0; i < polygon.length; i += 2) {
    const j = (i + 2) % polygon.length;
    const here = polygon[i] * x + polygon[i + 1] * y - limit;
    const next = polygon[j] * x + polygon[j + 1] * y - limit;
    if (here <= 0) kept.push(polygon[i], polygon[i + 1]);
    if (here <= 0 === next <= 0) continue;
    const share = here / (here - next);
    kept.push(
      polygon[i] + share * (polygon[j] - polygon[i]),
      polygon[i + 1] + share * (polygon[j + 1] - polygon[i + 1]),
    );
  }
  return kept;
}

/**
 * The squared distance beyond which no point cuts the polygon.
 * @param {number[]} polygon
 */
function reachOf(polygon) {
  let farthest = 0;
  for (let i = 0; i < polygon.length; i += 2)
    farthest = Math.max(farthest, polygon[i] * polygon[i] + polygon[i + 1] * polygon[i + 1]);
  return 4 * (Math.sqrt(farthest) + GAP) ** 2;
}

/**
 * Each avatar has a disc, less what is nearer to another server's avatar. A server's cell is their union.
 * @param {Float32Array} points
 * @param {Uint16Array} owners
 * @param {number} serverCount
 * @param {number} radius
 */
export function cellsOf(points, owners, serverCount, radius) {
  const cells = Array.from({ length: serverCount }, () => new Path2D());
  const angles = Array.from({ length: CORNERS }, (_, corner) => (2 * Math.PI * corner) / CORNERS);
  const disc = angles.flatMap((angle) => [radius * Math.cos(angle), radius * Math.sin(angle)]);
  const fromWest = Uint16Array.from(owners.keys()).sort((one, other) => points[2 * one] - points[2 * other]);
  fromWest.forEach((one, rank) => {
    const owner = owners[one];
    if (owner >= serverCount) return;
    const [x, y] = [points[2 * one], points[2 * one + 1]];
    let polygon = disc;
    let reach = reachOf(disc);
    for (const step of [-1, 1])
      for (let at = rank + step; at >= 0 && at < fromWest.length; at += step) {
        const dx = points[2 * fromWest[at]] - x;
        const dy = points[2 * fromWest[at] + 1] - y;
        if (dx * dx >= reach) break;
        if (dx * dx + dy * dy >= reach || owners[fromWest[at]] === owner) continue;
        polygon = cutPolygon(polygon, dx, dy);
        reach = reachOf(polygon);
      }
    // Filling closes each polygon; closePath() would take time in proportion to the whole path.
    for (let i = 0; i < polygon.length; i += 2)
      cells[owner][i ? "lineTo" : "moveTo"](x + polygon[i], y + polygon[i + 1]);
  });
  return cells;
}
