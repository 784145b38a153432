// The document that bench/pages/report/page.h builds and the page shows.

export type Tone = "plain" | "good" | "warning" | "bad";
export type Pair = [name: string, value: string];

export interface Page {
  version: string;
  kind: string;
  title: string;
  tags: Pair[];
  verdict: { tone: Tone; label: string; text: string; remarks: { tone: Tone; text: string }[] };
  tiles: { label: string; value: string; unit: string; detail: string }[];
  /** Of the first tile. */
  explanation?: string;
  sections: { title: string; blocks: Block[] }[];
  /** There is a newer document to ask for. It has the same value here, unless it is of another run. */
  live?: string;
}

export type Block = Table | Facts | Listing | Figure | ReplayBlock | Controls;

interface Titled {
  title: string;
  caption: string;
}

export interface Table extends Titled {
  type: "table";
  /** A column of text has no unit. */
  columns: { title: string; unit: string | null }[];
  rows: { total: boolean; cells: { text: string; detail?: string; tone?: Tone; colour?: string }[] }[];
}

export interface Facts extends Titled {
  type: "facts";
  items: Pair[];
}

export interface Listing extends Titled {
  type: "listing";
  text: string;
}

export interface Controls extends Titled {
  type: "controls";
  enabled: boolean;
  servers: string[];
  strategies: string[];
  /** The present one, which need not be among them. */
  strategy: string;
  /** The main server's, to the latest action. */
  answer: { number: number; tone: Tone; text: string };
}

export interface Axis {
  title: string;
  log: boolean;
  zero: boolean;
  min: number | null;
  max: number | null;
}

export interface Series {
  name: string;
  colour: string;
  stroke: "line" | "dashed" | "hairline" | "area" | "dots" | "rings" | "bars" | "curve";
  /** In rows, `place` is the category's index, and the value lies along x. */
  points: [place: number, value: number | null, low?: number, high?: number, left?: number, right?: number][];
  /** In rows: how far the series lies from its category's middle, and how much room it has. */
  offset?: number;
  thickness?: number;
}

export interface Figure extends Titled {
  type: "figure";
  name: string;
  layout: "plane" | "rows";
  x: Axis;
  y: Axis;
  series: Series[];
  categories: string[];
  marks: { x: number; label: string; alarm?: boolean }[];
  shade: { x: number; label: string } | null;
}

export type Box = [west: number, south: number, east: number, north: number];
/** 16-bit little-endian numbers in base64. A coordinate runs from 0 to 65535 across its box. */
export type Packed = string;

export interface Server {
  name: string;
  colour: string;
  avatars: string;
  overfull: boolean;
  centre: [x: number, y: number] | null;
  /** In the unit square. */
  ring: [x: number, y: number, radius: number];
}

/** One allocation of a frame's avatars. */
export interface View {
  servers: Server[];
  /** Indexes `servers`; 65535 for none. */
  owners: Packed;
  /** On the rings. */
  places: Packed;
  caption: string;
}

export interface Frame {
  time: number;
  avatars: number;
  box: Box;
  points: Packed;
  /** Pairs of indexes into `points`. */
  links: Packed;
  views: View[];
}

export interface Replay {
  views: string[];
  bounds: Box;
  sampling: string;
  opening: number;
  frames: Frame[];
}

/** From the player, in thousandths of its radius; null if there is no such place. */
export type Offset = [east: number, north: number] | null;

export interface Picture {
  time: number;
  centre: [x: number, y: number];
  /** How many avatars it involves, of which `avatars` may be a sample. */
  others: number;
  /** One in the margin is seen, and is just out of range. */
  avatars: [state: "seen" | "unseen" | "margin" | "ghost", truth: Offset, shown: Offset][];
}

export interface Player {
  name: string;
  radius: number;
  pictures: Picture[];
}

export interface ReplayBlock extends Titled {
  type: "replay";
  replay: Replay;
  players?: Player[];
  /** Its frames follow those of the previous document. */
  live?: boolean;
}

/** What shows one block, and then each later version of it. */
export interface Widget<B> {
  element: HTMLElement;
  show(block: B): void;
}

declare global {
  const Chart: typeof import("chart.js").Chart;
}
