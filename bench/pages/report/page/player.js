/** What one chosen player sees, beside the truth. */
/** @import { Offset, Picture, Player } from "./types.js" */
import { element, offer, themeColour } from "./dom.js";
import { Stage } from "./stage.js";

const RADIUS = 1000; // in a picture's steps
const REACH = 1.25 * RADIUS;

/**
 * @param {Stage} stage
 * @param {[number, number]} place
 * @param {number} radius in pixels
 * @param {string} colour
 * @param {"fill" | "stroke"} paint
 */
function drawCircle(stage, place, radius, colour, paint) {
  stage.pen.fillStyle = stage.pen.strokeStyle = themeColour(colour);
  stage.pen.beginPath();
  stage.pen.arc(...stage.pixel(...place), radius, 0, 2 * Math.PI);
  stage.pen[paint]();
}

/**
 * @param {Stage} stage
 * @param {Offset} truth
 * @param {Offset} shown
 * @param {string} colour
 */
function drawNeighbour(stage, truth, shown, colour) {
  if (shown) drawCircle(stage, shown, 5, colour, "stroke");
  if (truth && shown) {
    stage.pen.beginPath();
    stage.pen.moveTo(...stage.pixel(...truth));
    stage.pen.lineTo(...stage.pixel(...shown));
    stage.pen.stroke();
  }
  if (truth) drawCircle(stage, truth, shown ? 2.2 : 3.5, shown ? "ink" : colour, "fill");
}

/**
 * @param {Player} player
 * @param {Picture} picture
 */
function describePicture(player, { time, others, avatars }) {
  /** @param {string} wanted */
  const count = (wanted) => avatars.filter(([state]) => state === wanted).length;
  const sample =
    others > avatars.length ? ` That is in a sample of ${avatars.length} of ${others} avatars.` : "";
  return (
    `At ${time.toFixed(2)} s it sees ${count("seen")} of the ${count("seen") + count("unseen")} in its ` +
    `radius of ${player.radius}. Ghosts: ${count("ghost")}.${sample}`
  );
}

/** @type {(mark: string, text: string) => HTMLElement} */
const keyEntry = (mark, text) => element("span", {}, element("i", { className: `mark ${mark}` }), text);

export class PlayerPanel {
  canvas = element("canvas", { id: "picture", role: "img", ariaLabel: "What the player sees" });
  choice = element("select", { ariaLabel: "Player" });
  status = element("p", { id: "sight", className: "caption" });
  /** @type {Player[]} */
  players = [];
  element = element(
    "div",
    { hidden: true },
    element("h3", {}, "Seen by ", this.choice),
    this.canvas,
    element(
      "p",
      { className: "caption key" },
      keyEntry("self", "the player"),
      keyEntry("truth", "truly here"),
      keyEntry("seen", "seen here"),
      keyEntry("unseen", "not seen"),
      keyEntry("ghost", "ghost"),
    ),
    this.status,
  );

  /** @param {Player[]} players */
  show(players) {
    this.players = players;
    this.element.hidden = !players.length;
    offer(
      this.choice,
      players.map(({ name }) => name),
    );
  }

  /**
   * Draws the chosen player's picture that is nearest in time, and its range in the arena if that is near enough.
   * @param {number} time
   * @param {Stage} arena
   */
  draw(time, arena) {
    const player = this.players[this.choice.selectedIndex];
    if (!player?.pictures.length) return;
    /** @param {Picture} picture */
    const gap = (picture) => Math.abs(picture.time - time);
    const picture = player.pictures.reduce((best, next) => (gap(next) < gap(best) ? next : best));
    const stage = new Stage(this.canvas, [-REACH, -REACH, REACH, REACH]);
    drawCircle(stage, [0, 0], RADIUS * stage.scale, "shade", "fill");
    stage.pen.lineWidth = 1.3;
    const colours = { seen: "accent", margin: "axis", unseen: "bad", ghost: "warning" };
    for (const [state, truth, shown] of picture.avatars) drawNeighbour(stage, truth, shown, colours[state]);
    drawCircle(stage, [0, 0], 4.5, "good", "fill");
    this.status.textContent = describePicture(player, picture);

    const span = (player.pictures.at(-1) ?? picture).time - player.pictures[0].time;
    if (gap(picture) > (2 * span) / player.pictures.length) return;
    arena.pen.lineWidth = 1.5;
    drawCircle(arena, picture.centre, Math.max(4, player.radius * arena.scale), "ink", "stroke");
  }
}
