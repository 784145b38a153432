/** Draws one frame of a replay, as the arena and as the communication graph. */
/** @import { Box, Frame, Packed, Server, View } from "./types.js" */
import { cellsOf } from "./cells.js";
import { themeColour } from "./dom.js";
import { resolution } from "./paper.js";

const MARGIN = 8;
const LABELLED_SERVERS = 25;
const FEW_AVATARS = 60; // so few that a label could hide all of a server's
const PACKED_SPAN = 65535;
const LINKS_PER_STROKE = 8;
/** @type {Box} */
const UNIT_BOX = [0, 0, 1, 1];

/** @param {Packed} packed */
function unpack(packed) {
  return new Uint16Array(Uint8Array.from(atob(packed), (character) => character.charCodeAt(0)).buffer);
}

/** A canvas that shows a box of the plane, with north up. */
export class Stage {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Box} box
   */
  constructor(canvas, box) {
    this.size = Math.max(canvas.clientWidth, 4 * MARGIN);
    this.middle = [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
    this.scale = (this.size - 2 * MARGIN) / (Math.max(box[2] - box[0], box[3] - box[1]) || 1);
    this.box = box;
    canvas.width = canvas.height = Math.round(this.size * resolution());
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.pen.scale(resolution(), resolution());
    this.pen.font = `600 12px ${getComputedStyle(canvas).fontFamily}`;
    this.pen.textAlign = "center";
    this.pen.textBaseline = "middle";
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {[number, number]}
   */
  pixel(x, y) {
    return [
      this.size / 2 + (x - this.middle[0]) * this.scale,
      this.size / 2 - (y - this.middle[1]) * this.scale,
    ];
  }

  /**
   * The place at a pixel, or the nearest within the box.
   * @param {number} left
   * @param {number} top
   */
  place(left, top) {
    const offsets = [left - this.size / 2, this.size / 2 - top];
    return offsets.map((offset, i) =>
      Math.min(Math.max(this.middle[i] + offset / this.scale, this.box[i]), this.box[i + 2]),
    );
  }

  /**
   * @param {Packed} packed
   * @param {Box} box
   */
  pixels(packed, [west, south, east, north]) {
    const [left, bottom] = this.pixel(west, south);
    const [right, top] = this.pixel(east, north);
    return Float32Array.from(unpack(packed), (number, i) =>
      i % 2
        ? bottom + ((top - bottom) * number) / PACKED_SPAN
        : left + ((right - left) * number) / PACKED_SPAN,
    );
  }

  /**
   * @param {Float32Array} points
   * @param {Uint16Array} links
   * @param {Uint16Array} owners
   * @param {Server[]} servers
   */
  drawLinks(points, links, owners, servers) {
    const { pen } = this;
    const strength = Math.min(2, Math.sqrt(4000 / (links.length + 1)));
    /** @type {number[][]} */
    const groups = Array.from({ length: servers.length + 1 }, () => []);
    for (let i = 0; i < links.length; i += 2) {
      const owner = owners[links[i]];
      groups[owner === owners[links[i + 1]] ? owner : servers.length]?.push(i);
    }
    groups.forEach((group, owner) => {
      pen.strokeStyle = servers[owner]?.colour ?? themeColour("ink");
      pen.globalAlpha = Math.min(1, strength * (servers[owner] ? 0.3 : 0.34));
      pen.lineWidth = 0.7;
      // One path of thousands of crossing lines is far slower to draw than many small ones.
      for (let first = 0; first < group.length; first += LINKS_PER_STROKE) {
        pen.beginPath();
        for (const i of group.slice(first, first + LINKS_PER_STROKE)) {
          pen.moveTo(points[2 * links[i]], points[2 * links[i] + 1]);
          pen.lineTo(points[2 * links[i + 1]], points[2 * links[i + 1] + 1]);
        }
        pen.stroke();
      }
    });
    pen.globalAlpha = 1;
  }

  /**
   * @param {Float32Array} points
   * @param {Uint16Array} owners
   * @param {Server[]} servers
   * @param {string} unowned the colour of an avatar with no server
   */
  drawAvatars(points, owners, servers, unowned) {
    const radius = Math.min(4, Math.max(1.3, this.size / 10 / Math.sqrt(owners.length)));
    owners.forEach((owner, i) => {
      this.pen.fillStyle = servers[owner]?.colour ?? unowned;
      this.pen.beginPath();
      this.pen.arc(points[2 * i], points[2 * i + 1], radius, 0, 2 * Math.PI);
      this.pen.fill();
    });
  }

  /**
   * @param {[number, number]} pixel
   * @param {string} text
   * @param {string} colour
   */
  drawLabel([x, y], text, colour) {
    const width = this.pen.measureText(text).width + 12;
    const left = Math.min(Math.max(x - width / 2, 1), this.size - width - 1);
    this.pen.beginPath();
    this.pen.roundRect(left, y - 9, width, 18, 9);
    this.pen.fillStyle = themeColour("paper");
    this.pen.strokeStyle = themeColour("axis");
    this.pen.lineWidth = 1;
    this.pen.fill();
    this.pen.stroke();
    this.pen.fillStyle = colour;
    this.pen.fillText(text, left + width / 2, y + 0.5);
  }
}

/**
 * @param {Stage} stage
 * @param {Float32Array} points
 * @param {Uint16Array} owners
 * @param {Server[]} servers
 */
function drawCells(stage, points, owners, servers) {
  const { pen, box } = stage;
  const [left, top] = stage.pixel(box[0], box[3]);
  const [right, bottom] = stage.pixel(box[2], box[1]);
  const radius = stage.size * Math.min(0.12, 1.7 / Math.sqrt(owners.length));
  pen.save();
  pen.beginPath();
  pen.rect(left - MARGIN, top - MARGIN, right - left + 2 * MARGIN, bottom - top + 2 * MARGIN);
  pen.clip();
  pen.globalAlpha = 0.15;
  cellsOf(points, owners, servers.length, radius).forEach((cell, i) => {
    pen.fillStyle = servers[i].colour;
    pen.fill(cell);
  });
  pen.restore();
}

/**
 * @param {Stage} stage
 * @param {Frame} frame
 * @param {View} view
 * @param {{cells: boolean, links: boolean}} layers
 */
export function drawArena(stage, frame, { servers, owners: packedOwners }, layers) {
  const points = stage.pixels(frame.points, frame.box);
  const owners = unpack(packedOwners);
  if (layers.cells) drawCells(stage, points, owners, servers);
  if (layers.links) stage.drawLinks(points, unpack(frame.links), owners, servers);
  stage.drawAvatars(points, owners, servers, themeColour("muted"));
  if (servers.length > LABELLED_SERVERS) return;
  const gap = owners.length > FEW_AVATARS ? 0 : 18;
  for (const { centre, name, colour } of servers) {
    if (!centre) continue;
    const [x, y] = stage.pixel(...centre);
    stage.drawLabel([x, y < stage.size / 2 ? y + gap : y - gap], name, colour);
  }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Frame} frame
 * @param {View} view
 * @param {{links: boolean}} layers
 */
export function drawGraph(canvas, frame, { servers, owners: packedOwners, places }, layers) {
  const stage = new Stage(canvas, UNIT_BOX);
  const points = stage.pixels(places, UNIT_BOX);
  const owners = unpack(packedOwners);
  for (const { ring, colour } of servers) {
    stage.pen.strokeStyle = colour;
    stage.pen.beginPath();
    stage.pen.arc(...stage.pixel(ring[0], ring[1]), ring[2] * stage.scale, 0, 2 * Math.PI);
    stage.pen.stroke();
  }
  if (layers.links) stage.drawLinks(points, unpack(frame.links), owners, servers);
  stage.drawAvatars(points, owners, servers, "transparent");
  if (servers.length > LABELLED_SERVERS) return;
  for (const { ring, name, avatars, overfull } of servers)
    stage.drawLabel(
      stage.pixel(ring[0], ring[1]),
      `${name}: ${avatars}`,
      themeColour(overfull ? "bad" : "ink"),
    );
}
