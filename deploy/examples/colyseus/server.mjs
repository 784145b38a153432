// A Colyseus server with one room, in which each client has a StateView of the players near it.
// Usage: node server.mjs [--host ADDRESS] [--port N]
import { parseArgs } from "node:util";
import { Room, Server } from "@colyseus/core";
import { Encoder, schema, StateView } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";

const MOVE = 0;
Encoder.BUFFER_SIZE = 1024 * 1024; // the default is for small rooms

// A patch holds only the fields that changed, so those that a client never sets cost nothing.
const Player = schema({ x: "float32", y: "float32", vx: "float32", vy: "float32", time: "float32" });
const State = schema({ players: { map: Player, view: true } });

/**
 * The schema's accessors are slow, so the search for neighbours reads its own copy of each position.
 * @typedef {object} Seat
 * @property {string} key
 * @property {InstanceType<typeof Player>} player
 * @property {number} x
 * @property {number} y
 * @property {StateView | null} view - null for an NPC
 * @property {Set<Seat>} visible
 */

/** @param {Seat} a @param {Seat} b */
const distanceSquared = (a, b) => (a.x - b.x) ** 2 + (a.y - b.y) ** 2;
/** Cells that share a key only add candidates. @param {number} column @param {number} row */
const cellKey = (column, row) => ((column & 0x7fff) << 15) | (row & 0x7fff);

class World extends Room {
  state = new State();
  /** @type {Map<string, Seat>} by session */
  seats = new Map();
  radius = 1;
  outerRadius = 1;

  /** @param {{aoi: number, margin: number}} options */
  onCreate({ aoi, margin }) {
    this.radius = aoi;
    this.outerRadius = aoi * (1 + margin);
    this.onMessageBytes(MOVE, (client, /** @type {Uint8Array} */ bytes) => {
      const seat = this.seats.get(client.sessionId);
      if (!seat || bytes.length < 8) return;
      const move = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
      seat.player.x = seat.x = move.getFloat32(0, true);
      seat.player.y = seat.y = move.getFloat32(4, true);
      if (bytes.length < 20) return;
      seat.player.vx = move.getFloat32(8, true);
      seat.player.vy = move.getFloat32(12, true);
      seat.player.time = move.getFloat32(16, true);
    });
  }

  /**
   * @param {import("@colyseus/core").Client} client
   * @param {{avatar: number, x: number, y: number, sees: boolean}} options
   */
  onJoin(client, { avatar, x, y, sees }) {
    const key = String(avatar);
    const player = new Player({ x, y });
    this.state.players.set(key, player);
    client.view = new StateView();
    this.seats.set(client.sessionId, {
      key,
      player,
      x,
      y,
      view: sees ? client.view : null,
      visible: new Set(),
    });
  }

  /** @param {import("@colyseus/core").Client} client */
  onLeave(client) {
    const seat = this.seats.get(client.sessionId);
    if (!seat) return;
    this.seats.delete(client.sessionId);
    if (this.state.players.get(seat.key) === seat.player) this.state.players.delete(seat.key);
    for (const other of this.seats.values()) other.visible.delete(seat);
  }

  // Colyseus calls this before each patch, 20 times a second by default. A neighbour enters a view at the
  // radius, and leaves it beyond the margin.
  onBeforePatch() {
    /** @type {Map<number, Seat[]>} */
    const cells = new Map();
    for (const seat of this.seats.values()) {
      const key = cellKey(Math.floor(seat.x / this.radius), Math.floor(seat.y / this.radius));
      if (!cells.get(key)?.push(seat)) cells.set(key, [seat]);
    }
    const inner = this.radius ** 2;
    const outer = this.outerRadius ** 2;
    for (const seat of this.seats.values()) {
      const { view, visible } = seat;
      if (!view) continue;
      for (const other of visible)
        if (distanceSquared(seat, other) > outer) {
          visible.delete(other);
          view.remove(other.player);
        }
      const column = Math.floor(seat.x / this.radius);
      const row = Math.floor(seat.y / this.radius);
      for (let across = -1; across <= 1; across++)
        for (let down = -1; down <= 1; down++)
          for (const other of cells.get(cellKey(column + across, row + down)) ?? [])
            if (other !== seat && distanceSquared(seat, other) <= inner && !visible.has(other)) {
              visible.add(other);
              view.add(other.player);
            }
    }
  }
}

const { values } = parseArgs({ options: { host: { type: "string" }, port: { type: "string" } } });
const server = new Server({ transport: new WebSocketTransport(), greet: false });
server.define("world", World);
await server.listen(Number(values.port ?? 2567), values.host ?? "127.0.0.1");
