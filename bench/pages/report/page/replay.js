/** The arena and the communication graph, under one time slider. */
/** @import { Frame, Replay, ReplayBlock, Widget } from "./types.js" */
import { act } from "./controls.js";
import { element, offer } from "./dom.js";
import { onMediumChange } from "./paper.js";
import { PlayerPanel } from "./player.js";
import { Stage, drawArena, drawGraph } from "./stage.js";

const PLAY_STEP_MS = 160;
const LIVE_FRAME_LIMIT = 600;

/** @param {string} name */
function checkbox(name) {
  const box = element("input", { type: "checkbox", checked: true });
  return { box, label: element("label", {}, box, name) };
}

/**
 * @param {string} title
 * @param {HTMLCanvasElement} canvas
 */
function panel(title, canvas) {
  return element("div", {}, element("h3", {}, title), canvas);
}

/** @implements {Widget<ReplayBlock>} */
export class ReplayWidget {
  arena = element("canvas", { id: "arena", role: "img", ariaLabel: "Arena" });
  graph = element("canvas", { id: "graph", role: "img", ariaLabel: "Communication graph" });
  play = element("button", { className: "play" }, "Play");
  slider = element("input", { type: "range", min: "0", ariaLabel: "Time" });
  clock = element("output", { id: "clock" });
  allocation = element("select", { ariaLabel: "Allocation" });
  cells = checkbox("Cells");
  links = checkbox("Links");
  player = new PlayerPanel();
  status = element("p", { id: "frame", className: "status" });
  /** @type {Frame[]} */
  frames = [];
  /** @type {Replay["bounds"]} */
  bounds = [0, 0, 1, 1];
  /** @type {Stage | undefined} */
  stage;
  /** @type {number | undefined} */
  timer;

  constructor() {
    const { play, slider, clock, allocation, cells, links } = this;
    this.element = element(
      "div",
      {},
      element("div", { className: "toolbar" }, play, slider, clock, allocation, cells.label, links.label),
      element(
        "div",
        { className: "panels" },
        panel("Positions", this.arena),
        this.player.element,
        panel("Communication graph", this.graph),
      ),
      this.status,
    );
    for (const input of [slider, allocation, cells.box, links.box, this.player.choice])
      input.oninput = () => this.draw();
    play.onclick = () => this.setPlaying(this.timer === undefined);
    new ResizeObserver(() => this.draw()).observe(this.arena);
    onMediumChange(() => this.draw());
  }

  /** @param {ReplayBlock} block */
  show({ replay, players, live }) {
    this.player.show(players ?? []);
    const last = this.frames.at(-1);
    const following = this.slider.valueAsNumber >= this.frames.length - 1;
    this.frames.push(...replay.frames.filter((frame) => !last || frame.time > last.time));
    const dropped = this.frames.splice(0, this.frames.length - LIVE_FRAME_LIMIT).length;
    const resumed = following ? this.frames.length - 1 : this.slider.valueAsNumber - dropped;
    this.slider.max = `${this.frames.length - 1}`;
    this.slider.valueAsNumber = live ? resumed : replay.opening;
    this.bounds = replay.bounds;
    offer(this.allocation, replay.views);
    this.allocation.hidden = replay.views.length < 2;
    this.arena.classList.toggle("herding", Boolean(live));
    this.arena.onclick = live ? (click) => this.herd(click) : null;
    this.draw();
  }

  /** @param {MouseEvent} click */
  herd({ offsetX, offsetY }) {
    if (!this.stage) return;
    const decimals = Math.min(Math.max(Math.ceil(Math.log10(this.stage.scale)), 0), 20);
    const place = this.stage.place(offsetX, offsetY).map((coordinate) => coordinate.toFixed(decimals));
    act(`crowd:${place.join(",")}`);
  }

  /** @param {boolean} playing */
  setPlaying(playing) {
    const isAtEnd = () => this.slider.valueAsNumber >= this.frames.length - 1;
    window.clearInterval(this.timer);
    this.timer = undefined;
    this.play.textContent = playing ? "Pause" : "Play";
    if (!playing) return;
    if (isAtEnd()) this.slider.valueAsNumber = 0;
    this.draw();
    this.timer = window.setInterval(() => {
      this.slider.stepUp();
      this.draw();
      if (isAtEnd()) this.setPlaying(false);
    }, PLAY_STEP_MS);
  }

  draw() {
    const frame = this.frames[this.slider.valueAsNumber];
    if (!frame) return;
    const view = frame.views[this.allocation.selectedIndex];
    const layers = { cells: this.cells.box.checked, links: this.links.box.checked };
    this.clock.value = this.slider.ariaValueText = `${frame.time.toFixed(1)} s`;
    this.status.textContent = view.caption;
    this.stage = new Stage(this.arena, this.bounds);
    drawArena(this.stage, frame, view, layers);
    this.player.draw(frame.time, this.stage);
    drawGraph(this.graph, frame, view, layers);
  }
}
