// A client in Node, which speaks the protocol of docs/protocol.md over UDP links. Its one avatar walks along
// a line, and it prints what happens as one JSON object a line. snapshots.mjs is its decoder, for a run with
// --replication snapshot.
//
//   npm install @msgpack/msgpack
//   node client.mjs 127.0.0.1:7000 world.secret 0.1,0.5 0.9,0.5 20
import { createHash, createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { createSocket } from "node:dgram";
import { readFileSync } from "node:fs";
import { connect, isIPv6 } from "node:net";
import { decodeMulti, encode } from "@msgpack/msgpack";
import { Picture } from "./snapshots.mjs";

const [LINK, MOVE, DELIVER, ACK] = [0, 1, 2, 3];
const [SNAPSHOT, RECEIPT, SNAPSHOT_RULES, READS_SNAPSHOTS] = [5, 6, 47, 48];
const [ATTACH, ATTACHED, DETACH, DETACHED] = [10, 11, 12, 13];
const [HELLO, CHALLENGE, PROOF] = [20, 21, 22];
const [PING, PONG, WELCOME, RULES, START, END, STOP, FAILED] = [30, 31, 32, 33, 35, 36, 37, 38];
const [JOIN, ASSIGN, LEAVE, REFUSED] = [40, 41, 42, 43];
const VERSION = 1;
const ROLE_CLIENT = 3;

const [address, secretFile, fromText, toText, stepsText] = process.argv.slice(2);
if (!stepsText) fail("usage: client.mjs HOST:PORT SECRET-FILE FROM-X,Y TO-X,Y STEPS");
const [from, to] = [fromText, toText].map((text) => text.split(",").map(Number));
const steps = Number(stepsText);

/** @param {object} event */
function print(event) {
  console.log(JSON.stringify(event));
}

/** @param {string} message @returns {never} */
function fail(message) {
  console.error(message);
  process.exit(1);
}

/** @param {string} text */
function splitAddress(text) {
  const colon = text.lastIndexOf(":");
  return { host: text.slice(0, colon).replace(/^\[|\]$/g, ""), port: Number(text.slice(colon + 1)) };
}

/** @param {Uint8Array} packet @returns {any[][]} without the padding */
const records = (packet) => [...decodeMulti(packet)].filter(Array.isArray);

// The run clock, in nanoseconds.
const ownClock = () => Math.round(performance.now() * 1e6);
const clock = { roundTrip: Infinity, offset: 0, start: 0, latest: 0 };

function runTime() {
  // A better offset may be a smaller one, and times must not decrease.
  clock.latest = Math.max(clock.latest, Math.round(ownClock() + clock.offset - clock.start));
  return clock.latest;
}

// The avatar.
const rules = { movePeriod: 0, patience: 0, end: Infinity };
let avatar = 0;
let position = from;
let sequence = 0;
/** @type {Set<Link>} */
const links = new Set();
/** @type {Link | undefined} the one that takes our moves */
let serving;
/** @type {Map<number, {time: number, expected: number | null, acks: number[]}>} by ticket */
const pending = new Map();
/** @type {Picture | undefined} only in a run with snapshots */
let picture;

class Link {
  /** @param {any[]} assign */
  constructor([, , epoch, server, , serverAddress, token]) {
    const { host, port } = splitAddress(serverAddress);
    this.epoch = epoch;
    this.server = server;
    this.token = token;
    this.key = randomBytes(8);
    this.number = 0;
    /** @type {"connecting" | "attaching" | "attached" | "detaching" | "detached"} */
    this.state = "connecting";
    this.socket = createSocket(isIPv6(host) ? "udp6" : "udp4");
    this.socket.on("message", (packet) => records(packet).forEach((record) => this.receive(record)));
    this.socket.on("error", () => {}); // If the server has died, the main server names another.
    this.socket.connect(port, host, () => {
      this.state = "attaching";
      this.repeat();
    });
    links.add(this);
  }

  /** @param {any[]} record */
  send(record) {
    this.socket.send(Buffer.concat([encode([LINK, VERSION, this.key, this.number++ >>> 0]), encode(record)]));
  }

  /** Sends what has not been answered yet. */
  repeat() {
    if (this.state === "attaching") this.send([ATTACH, avatar, this.token, runTime(), ...position]);
    if (this.state === "detaching") this.send([DETACH, avatar, this.epoch, runTime(), ...position]);
    if (picture?.owesReceipt(this.epoch)) this.send([RECEIPT, avatar, ...picture.receipt()]);
  }

  detach() {
    this.state = "detaching";
    this.repeat();
    setTimeout(() => this.close(), rules.patience / 1e6);
  }

  close() {
    if (links.delete(this)) this.socket.close();
    if (serving === this) serving = undefined;
  }

  /** @param {any[]} record */
  receive([type, ...fields]) {
    if (type === ATTACHED && this.state === "attaching") {
      this.state = "attached";
      serving?.detach();
      serving = this;
      print({ event: "attached", server: this.server });
    } else if (type === DETACHED) {
      this.state = "detached";
      if (serving === this) serving = undefined;
    } else if (type === DELIVER) {
      const [ticket, mover, moverSequence, , x, y, , , , recipients] = fields;
      this.send([ACK, ticket, null, recipients]);
      print({ event: "seen", avatar: mover, sequence: moverSequence, x, y, server: this.server });
    } else if (type === ACK) {
      acknowledged(fields);
    } else if (type === SNAPSHOT && picture) {
      confirmed(picture.take(this.epoch, fields[1]));
    }
  }
}

/** @param {number} time */
function confirmed(time) {
  for (const [ticket, move] of pending) {
    if (move.time > time) break;
    pending.delete(ticket);
    print({ event: "confirmed", sequence: ticket, response: runTime() - move.time });
  }
}

/** @param {any[]} fields */
function acknowledged([ticket, expected, acks]) {
  const move = pending.get(ticket);
  if (!move) return;
  move.expected ??= expected;
  move.acks.push(...acks);
  if (move.acks.length !== move.expected) return;
  pending.delete(ticket);
  print({ event: "complete", sequence: ticket, acks: move.acks });
}

function step() {
  if (!serving || runTime() >= rules.end) return;
  if (sequence > steps) return leave();
  position = from.map((start, axis) => start + ((to[axis] - start) * sequence) / steps);
  const velocity = from.map((start, axis) => ((to[axis] - start) * 1e9) / (steps * rules.movePeriod));
  const time = runTime();
  pending.set(sequence, { time, expected: null, acks: [] });
  serving.send([MOVE, sequence, avatar, sequence, time, ...position, ...velocity, new Uint8Array()]);
  print({ event: "moved", sequence: sequence++, x: position[0], y: position[1] });
  if (picture) print({ event: "picture", time, neighbours: picture.at(time) });
  links.forEach((link) => link.repeat());
}

function leave() {
  serving?.detach();
  serving = undefined;
  tell([LEAVE, avatar, runTime()]);
  setTimeout(() => process.exit(0), pending.size ? rules.patience / 1e6 : 100);
}

// The session.
const secret = readFileSync(secretFile, "utf8").split("\n")[0].trim();
const session = connect({ ...splitAddress(address), noDelay: true });
const ourNonce = randomBytes(16);
let theirNonce = new Uint8Array();
let unread = Buffer.alloc(0);

/** @param {any[]} record */
function tell(record) {
  const packet = encode(record);
  const length = Buffer.alloc(4);
  length.writeUInt32BE(packet.length);
  session.write(Buffer.concat([length, packet]));
}

/** @param {string} letter */
function proof(letter) {
  const key = createHash("sha256").update(secret).digest();
  return createHmac("sha256", key).update(letter).update(ourNonce).update(theirNonce).digest();
}

/** @type {Record<number, (record: any[]) => void>} */
const handlers = {
  [CHALLENGE]: ([, , nonce]) => {
    theirNonce = nonce;
    tell([PROOF, proof("C")]);
  },
  [PROOF]: ([, answer]) => {
    if (!timingSafeEqual(answer, proof("A"))) fail("the main server does not know the secret");
    tell([PING, ownClock()]);
    setInterval(() => tell([PING, ownClock()]), 1000);
  },
  [PONG]: ([, sent, theirs]) => {
    const received = ownClock();
    if (received - sent >= clock.roundTrip) return;
    clock.roundTrip = received - sent;
    clock.offset = theirs - (sent + received) / 2;
    joinWhenReady();
  },
  [RULES]: ([, transport, movePeriod, , patience]) => {
    if (transport !== 0) fail("this client has only UDP links");
    Object.assign(rules, { movePeriod, patience });
  },
  [SNAPSHOT_RULES]: ([, , precision, velocityTime]) => {
    picture = new Picture({ precision, velocityTime, movePeriod: rules.movePeriod }, print);
    tell([READS_SNAPSHOTS]);
  },
  [WELCOME]: ([, , firstId]) => (avatar = firstId),
  [START]: ([, start]) => {
    clock.start = start;
    started = true;
    joinWhenReady();
  },
  [ASSIGN]: (record) => {
    const previous = record[4];
    for (const link of links) {
      if (previous === null) link.close();
      else if (link.server === previous) link.receive([ATTACHED]); // in case that was lost
    }
    new Link(record);
  },
  [END]: ([, time]) => (rules.end = time),
  [REFUSED]: ([, , reason]) => fail(reason),
  [FAILED]: ([, reason]) => fail(reason),
  [STOP]: () => process.exit(0),
};

let started = false;
let joined = false;

// A run time needs both START and a PONG, which come in either order.
function joinWhenReady() {
  if (joined || !started || clock.roundTrip === Infinity) return;
  joined = true;
  tell([JOIN, avatar, runTime(), ...position]);
  print({ event: "joined", avatar });
  setInterval(step, rules.movePeriod / 1e6);
  setInterval(() => links.forEach((link) => link.repeat()), 100);
}

session.on("data", (bytes) => {
  unread = Buffer.concat([unread, bytes]);
  while (unread.length >= 4 && unread.length >= 4 + unread.readUInt32BE()) {
    const end = 4 + unread.readUInt32BE();
    records(unread.subarray(4, end)).forEach((record) => handlers[record[0]]?.(record));
    unread = unread.subarray(end);
  }
});
session.on("error", (error) => fail(error.message));
session.on("end", () => fail("the main server closed the session; is the secret right?"));
tell([HELLO, VERSION, ROLE_CLIENT, null, ourNonce]);
