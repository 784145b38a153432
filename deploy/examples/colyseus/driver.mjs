// A driver for server.mjs: each avatar is a client of Colyseus's own library, with a WebSocket of its own.
// Usage: dve run --driver 'node driver.mjs [--port N] [--velocity]' --target 'node server.mjs [--port N]'
// With --velocity, moves carry their velocity and time too, so that pictures can extrapolate.
import { once } from "node:events";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Client } from "@colyseus/sdk";

const MOVE = 0;
const TCP_HEADERS = 52; // with IPv4 and timestamps
const SEGMENT = 1448;

/** @typedef {{x: number, y: number, vx?: number, vy?: number, time?: number}} Player */
/** @typedef {Required<Player> & {avatar: number, observe: boolean, sees: boolean}} Step */
/** @typedef {import("@colyseus/sdk").Room<any, any>} Room */
/** @typedef {{bytes: number, packets: number}} Traffic */
/** @typedef {{room?: Room, waiting?: Step, up: Traffic, down: Traffic}} Avatar */

const { values } = parseArgs({ options: { port: { type: "string" }, velocity: { type: "boolean" } } });
const hostname = process.env.DVE_TARGET_HOST ?? "127.0.0.1";
const port = Number(values.port ?? 2567);
const client = new Client({
  hostname: hostname.includes(":") ? `[${hostname}]` : hostname,
  port,
  secure: false,
});
/** @type {Map<number, Avatar>} */
const avatars = new Map();
let rules = {};

// Standard output is for dve alone, and one write for each turn of the event loop is enough.
console.log = console.info = console.error;
let unsent = "";
/** @param {object} line */
function print(line) {
  if (!unsent)
    setImmediate(() => {
      process.stdout.write(unsent);
      unsent = "";
    });
  unsent += JSON.stringify(line) + "\n";
}

/** Counts a WebSocket frame as TCP sends it. @param {Traffic} traffic @param {number} size @param {number} mask */
function count(traffic, size, mask) {
  const frame = size + mask + (size < 126 ? 2 : size < 65536 ? 4 : 10);
  const packets = Math.ceil(frame / SEGMENT);
  traffic.packets += packets;
  traffic.bytes += frame + packets * TCP_HEADERS;
}

/** @param {number} id @param {Avatar} avatar */
function reportBytes(id, { down, up }) {
  print({
    op: "bytes",
    avatar: id,
    down: down.bytes,
    up: up.bytes,
    down_packets: down.packets,
    up_packets: up.packets,
  });
}

/** Prints how each patch changes what the avatar's client knows. @param {number} id @param {Room} room */
function observe(id, room) {
  /** @type {Map<string, Player>} */
  const known = new Map();
  room.onStateChange(({ players }) => {
    if (avatars.get(id)?.room !== room) return;
    players?.forEach((/** @type {Player} */ { x, y, vx, vy, time }, /** @type {string} */ key) => {
      const last = known.get(key);
      if (last && last.x === x && last.y === y && last.time === time) return;
      known.set(key, { x, y, time });
      print({ op: "see", avatar: id, other: Number(key), x, y, vx, vy, time });
    });
    for (const key of known.keys())
      if (!players?.has(key)) {
        known.delete(key);
        print({ op: "lose", avatar: id, other: Number(key) });
      }
  });
}

/** @param {Step} step */
function move(step) {
  const avatar = avatars.get(step.avatar);
  if (!avatar) return;
  avatar.waiting = step;
  if (!avatar.room) return;
  const { x, y, vx, vy, time } = step;
  const bytes = new Uint8Array(new Float32Array(values.velocity ? [x, y, vx, vy, time] : [x, y]).buffer);
  avatar.room.sendBytes(MOVE, bytes);
  count(avatar.up, 2 + bytes.length, 4); // after the message's kind and type
}

/** @param {Step} step */
async function join(step) {
  const { avatar: id, x, y, sees } = step;
  /** @type {Avatar} */
  const avatar = { up: { bytes: 0, packets: 0 }, down: { bytes: 0, packets: 0 } };
  avatars.set(id, avatar);
  const room = await client.joinOrCreate("world", { ...rules, avatar: id, x, y, sees });
  print({ op: "joined", avatar: id });
  room.reconnection.enabled = false;
  if (avatars.get(id) !== avatar) return room.leave();
  avatar.room = room;
  const socket = /** @type {any} */ (room.connection.transport).ws;
  socket.addEventListener("message", (/** @type {{data: ArrayBuffer}} */ { data }) =>
    count(avatar.down, data.byteLength, 0),
  );
  room.onLeave((code) => {
    if (avatars.get(id) === avatar) throw new Error(`the server dropped avatar ${id}, with code ${code}`);
  });
  // Decoding costs a client more than encoding costs the server, and only what observers decode is scored.
  if (step.observe) observe(id, room);
  else room.serializer.patch = () => [];
  if (avatar.waiting) move(avatar.waiting);
}

/** @param {number} id */
function leave(id) {
  const avatar = avatars.get(id);
  avatars.delete(id);
  if (!avatar?.room) return;
  reportBytes(id, avatar);
  avatar.room.leave();
}

async function awaitServer() {
  for (;;) {
    const socket = connect(port, hostname);
    const isUp = await once(socket, "connect").catch(() => false);
    socket.destroy();
    if (isUp) return;
    await sleep(50);
  }
}

createInterface({ input: process.stdin })
  .on("line", (text) => {
    const line = JSON.parse(text);
    if (line.op === "move") move(line);
    else if (line.op === "ping") print({ op: "pong", id: line.id });
    else if (line.op === "join") join(line);
    else if (line.op === "leave") leave(line.avatar);
    else if (line.op === "start") {
      rules = { aoi: line.aoi, margin: line.view_margin };
      awaitServer().then(() => print({ op: "ready" }));
    }
  })
  .on("close", () => process.exit(0));

setInterval(() => avatars.forEach((avatar, id) => avatar.room && reportBytes(id, avatar)), 500);
