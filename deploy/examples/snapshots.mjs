// One avatar's picture of its neighbours, kept from SNAPSHOT records. It follows "Snapshots" in
// docs/protocol.md section by section, and trusts the server to send nothing malformed.

/**
 * @typedef {{precision: number, velocityTime: number, movePeriod: number}} Units
 * @typedef {{avatar: number, period: number, sequence: number, time: number, position: number[],
 *   velocity: number[]}} Pose in steps
 * @typedef {{avatar: number, sequence: number, time: number, x: number, y: number, vx: number,
 *   vy: number}} Neighbour in world units and seconds, but for `time`
 * @typedef {ReturnType<typeof readHead>} Head
 * @typedef {ReturnType<typeof readEntry>} Entry
 */

const [LEAVES, WHOLE, TIMED, TENTATIVE, HAS_STATE] = [1, 2, 4, 8, 16];

// Bits. Times exceed 32 bits, so this multiplies where C would shift.

/** @param {number} code */
const signed = (code) => (code % 2 ? -(code + 1) / 2 : code / 2);

class Bits {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  /** @param {number} width */
  fixed(width) {
    if (this.at + width > 8 * this.bytes.length) throw new RangeError("a snapshot is cut short");
    let value = 0;
    for (let bit = 0; bit < width; bit++, this.at++)
      value += ((this.bytes[this.at >> 3] >> (this.at & 7)) & 1) * 2 ** bit;
    return value;
  }

  unary() {
    let zeros = 0;
    while (!this.fixed(1)) zeros++;
    return zeros;
  }

  /** @param {number} length */
  ofLength(length) {
    return length ? 2 ** (length - 1) + this.fixed(length - 1) : 0;
  }

  small() {
    return this.ofLength(this.unary());
  }

  large() {
    return this.ofLength(this.fixed(6));
  }

  vector() {
    const code = this.fixed(4);
    const width = code === 15 ? 32 : code === 14 ? 16 : code;
    return [signed(this.fixed(width)), signed(this.fixed(width))];
  }

  /** Whole bytes, from the next that is unread. @param {number} size */
  take(size) {
    const start = Math.ceil(this.at / 8);
    this.at = 8 * (start + size);
    return this.bytes.subarray(start, start + size);
  }
}

/** @param {Bits} bits */
function readHead(bits) {
  return {
    epoch: bits.fixed(16),
    number: bits.fixed(16),
    lead: bits.small(),
    complete: bits.fixed(1),
    time: bits.large(),
    count: bits.small(),
    origin: bits.fixed(1) ? [signed(bits.large()), signed(bits.large())] : undefined,
  };
}

/** @param {Bits} bits @param {number} index */
function readEntry(bits, index) {
  const flags = bits.fixed(1) ? bits.fixed(5) : 0;
  const stays = !(flags & LEAVES);
  return {
    index,
    flags,
    avatar: flags & WHOLE ? bits.large() : 0,
    period: flags & WHOLE ? bits.large() : 0,
    sequence: flags & TIMED ? bits.large() : 0,
    time: flags & TIMED ? signed(bits.large()) : 0,
    moves: stays && !(flags & TIMED) ? signed(bits.small()) : 0,
    position: stays ? bits.vector() : [],
    velocity: stays ? bits.vector() : [],
    stateSize: flags & HAS_STATE ? bits.large() : 0,
  };
}

/** @param {Bits} bits @param {number} count */
function readEntries(bits, count) {
  const shift = count ? bits.fixed(4) : 0;
  let index = -1;
  return Array.from({ length: count }, () => {
    index += 1 + bits.unary() * 2 ** shift + bits.fixed(shift);
    return readEntry(bits, index);
  });
}

// Decoding an entry.

/** @param {Entry} entry @param {Head} head @param {Units} units @returns {Pose} */
function wholeBase({ avatar, period }, { origin = [] }, { movePeriod }) {
  const position = origin.map((steps) => steps >>> 0);
  return { avatar, period: period || movePeriod, sequence: 0, time: 0, position, velocity: [0, 0] };
}

/** @param {Entry} entry @param {Pose} base @param {Head} head @param {Units} units @returns {Pose} */
function decode(entry, base, head, units) {
  let [time, sequence] = [head.time + entry.time, entry.sequence];
  if (!(entry.flags & TIMED)) {
    const moves = entry.moves + Math.trunc((head.time - base.time) / base.period);
    [time, sequence] = [base.time + moves * base.period, (base.sequence + moves) >>> 0];
  }
  const position = base.position.map((steps, axis) => {
    const travel = (base.velocity[axis] * (time - base.time)) / units.velocityTime;
    const rounded = Math.floor(Math.min(Math.max(travel, -(2 ** 52)), 2 ** 52) + 0.5);
    return (steps + rounded + entry.position[axis]) >>> 0;
  });
  const velocity = base.velocity.map((steps, axis) => (steps + entry.velocity[axis]) | 0);
  return { ...base, time, sequence, position, velocity };
}

// Taking a record, and receipts.

/** The records of one epoch. */
class Stream {
  /** @param {number} epoch @param {boolean} inherits */
  constructor(epoch, inherits) {
    this.epoch = epoch;
    this.inherits = inherits;
    this.baseline = 0;
    this.through = 0;
    this.owesReceipt = false;
    /** @type {Map<number, Map<number, Pose | undefined>>} the records above the baseline, each by index */
    this.taken = new Map();
    /** @type {Map<number, Pose | undefined>} by index, as of the baseline */
    this.bases = new Map();
    /** @type {Map<number, {record: number, stateRecord: number, avatar?: number}>} by index, the latest */
    this.applied = new Map();
  }

  /** Returns the record's full number, or 0 if it must be dropped. @param {Head} head */
  admit(head) {
    const record = this.baseline + (((head.number - this.baseline) << 16) >> 16);
    const baseline = record - head.lead;
    this.owesReceipt = true;
    if (this.taken.has(record) || record <= this.through || baseline < this.baseline) return 0;
    while (this.baseline < baseline) {
      this.taken.get(++this.baseline)?.forEach((pose, index) => this.bases.set(index, pose));
      this.taken.delete(this.baseline);
    }
    this.taken.set(record, new Map());
    return record;
  }

  receipt() {
    this.owesReceipt = false;
    this.through = Math.max(this.through, ...this.taken.keys());
    const span = this.through - this.baseline;
    const missing = new Uint8Array(Math.ceil(span / 8));
    for (let back = 0; back < span; back++)
      if (!this.taken.has(this.through - back)) missing[back >> 3] |= 1 << (back & 7);
    return [this.epoch, this.through & 0xffff, Number(this.inherits), missing];
  }
}

export class Picture {
  /** @param {Units} units @param {(event: object) => void} tell hears of each change */
  constructor(units, tell) {
    this.units = units;
    this.tell = tell;
    this.stream = new Stream(0, false);
    /** @type {Map<number, Neighbour>} by avatar */
    this.neighbours = new Map();
    /** @type {Set<number>} */
    this.inherited = new Set();
    /** A position near by, in steps that do not wrap. */
    this.near = [0, 0];
  }

  /** Where to draw each neighbour at that run time. @param {number} now */
  at(now) {
    return [...this.neighbours.values()].map(({ avatar, time, x, y, vx, vy }) => {
      const seconds = (now - time) / 1e9;
      return { avatar, x: x + vx * seconds, y: y + vy * seconds };
    });
  }

  /** Whether a receipt is due on the link with that epoch. @param {number} epoch */
  owesReceipt(epoch) {
    return epoch === this.stream.epoch && this.stream.owesReceipt;
  }

  /** The fields of a RECEIPT, after its avatar. */
  receipt() {
    return this.stream.receipt();
  }

  /**
   * Takes a SNAPSHOT from the link with that epoch. Returns the time up to which it confirms our moves.
   * @param {number} epoch @param {Uint8Array} bin
   */
  take(epoch, bin) {
    const bits = new Bits(bin);
    const head = readHead(bits);
    if (head.epoch !== (epoch & 0xffff)) return -1;
    if (epoch > this.stream.epoch) {
      this.stream = new Stream(epoch, this.stream.epoch > 0);
      this.inherited = new Set(this.neighbours.keys());
    }
    const stream = this.stream;
    const record = epoch === stream.epoch && stream.admit(head);
    if (!record) return head.time;

    this.near = head.origin ?? this.near;
    for (const entry of readEntries(bits, head.count)) {
      const base = entry.flags & WHOLE ? wholeBase(entry, head, this.units) : stream.bases.get(entry.index);
      const pose = base && !(entry.flags & LEAVES) ? decode(entry, base, head, this.units) : undefined;
      stream.taken.get(record)?.set(entry.index, pose);
      this.apply(record, entry, pose, bits.take(entry.stateSize));
    }
    if (head.complete) {
      stream.inherits = false;
      this.inherited.forEach((avatar) => this.remove(avatar));
    }
    return head.time;
  }

  /** @param {number} record @param {Entry} entry @param {Pose | undefined} pose @param {Uint8Array} state */
  apply(record, { index, flags }, pose, state) {
    const last = this.stream.applied.get(index) ?? { record: 0, stateRecord: 0 };
    this.stream.applied.set(index, last);
    if (record > last.record) {
      if (pose && (!(flags & TENTATIVE) || this.neighbours.has(pose.avatar))) this.put(pose);
      if (!pose && last.avatar !== undefined) this.remove(last.avatar);
      last.record = record;
      last.avatar = pose?.avatar;
    }
    if (pose && flags & HAS_STATE && record > last.stateRecord) {
      last.stateRecord = record;
      if (this.neighbours.has(pose.avatar)) this.tell({ event: "state", avatar: pose.avatar, bytes: [...state] });
    }
  }

  /** @param {Pose} pose */
  put({ avatar, sequence, time, position, velocity }) {
    const { precision, velocityTime } = this.units;
    this.near = this.near.map((steps, axis) => steps + ((position[axis] - steps) | 0));
    const [x, y] = this.near.map((steps) => steps * precision);
    const [vx, vy] = velocity.map((steps) => (steps * precision * 1e9) / velocityTime);
    const neighbour = { avatar, sequence, time, x, y, vx, vy };
    this.tell({ event: this.neighbours.has(avatar) ? "seen" : "entered", ...neighbour });
    this.neighbours.set(avatar, neighbour);
    this.inherited.delete(avatar);
  }

  /** @param {number} avatar */
  remove(avatar) {
    this.inherited.delete(avatar);
    if (this.neighbours.delete(avatar)) this.tell({ event: "left", avatar });
  }
}
