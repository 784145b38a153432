// A driver that is its own engine, with a known lag and loss. Given a stall, it is late twice a second.
// Usage: node lagging_driver.js LAG_MS LOSS [STALL_MS]
import { createInterface } from "node:readline";

const [lag, loss, stall = 0] = process.argv.slice(2).map(Number);
const BYTES_A_MOVE = 100;

/** @typedef {{avatar: number, time: number, x: number, y: number, vx: number, vy: number}} Move */
/** @type {Map<number, {move: Move, observe: boolean, known: Set<number>, moves: number}>} */
const avatars = new Map();
let radius = 0;
let random = 1;

/** @param {object} line */
const print = (line) => console.log(JSON.stringify(line));
/** @param {object} line */
const printLater = (line) => setTimeout(print, lag, line);

/** @param {Move} move */
function deliver(move) {
  const { avatar: other, time, x, y } = move;
  for (const [avatar, { move: own, observe, known }] of avatars) {
    if (!observe || avatar === other) continue;
    const since = time - own.time;
    if (Math.hypot(own.x + own.vx * since - x, own.y + own.vy * since - y) > radius) {
      if (known.delete(other)) printLater({ op: "lose", avatar, other });
      continue;
    }
    random = (random * 48271) % 2147483647;
    if (random / 2147483647 < loss) continue;
    known.add(other);
    printLater({ op: "see", avatar, other, x, y, time });
  }
}

createInterface({ input: process.stdin }).on("line", (text) => {
  const line = JSON.parse(text);
  const { op, avatar } = line;
  const own = avatars.get(avatar);
  if (op === "start") {
    radius = line.aoi;
    print({ op: "ready" });
  } else if (op === "ping") {
    if (stall && line.id % 50 === 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, stall);
    print({ op: "pong", id: line.id });
  } else if (op === "join") {
    avatars.set(avatar, { move: line, observe: line.observe, known: new Set(), moves: 0 });
    printLater({ op: "joined", avatar });
  } else if (op === "move" && own) {
    own.move = line;
    deliver(line);
    if (++own.moves % 5 === 0) print({ op: "bytes", avatar, down: 0, up: own.moves * BYTES_A_MOVE });
  } else if (op === "leave") {
    avatars.delete(avatar);
    for (const [observer, { known }] of avatars)
      if (known.delete(avatar)) printLater({ op: "lose", avatar: observer, other: avatar });
  }
});
