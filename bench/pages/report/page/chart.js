/** @import { Chart as Drawn, ChartDataset, ChartOptions, ScaleOptions } from "chart.js" */
/** @import { Axis, Figure, Series, Widget } from "./types.js" */
import { drawOverlay, drawUnderlay } from "./annotations.js";
import { element, themeColour } from "./dom.js";
import { onMediumChange, resolution } from "./paper.js";

const LEGEND_LIMIT = 16;
const PIXELS_PER_LETTER = 15; // of a chart's width, for a row's label
const SHORT_LABEL = 20; // letters; on paper, a figure with longer ones takes the whole width
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
const FULL = new Intl.NumberFormat("en", { maximumSignificantDigits: 12 });

/**
 * @param {Figure} figure
 * @param {Series} series
 * @returns {ChartDataset<"scatter">}
 */
function datasetOf(figure, series) {
  const { stroke, colour } = series;
  const dotted = ["dots", "rings", "curve"].includes(stroke);
  return {
    label: series.name,
    data: series.points.map(([place, value]) =>
      figure.layout === "rows"
        ? { x: value ?? NaN, y: place + (series.offset ?? 0) }
        : { x: place, y: value ?? NaN },
    ),
    showLine: !["dots", "rings", "bars"].includes(stroke),
    fill: stroke === "area" && "origin",
    borderColor: colour,
    backgroundColor: stroke === "area" ? `${colour}55` : stroke === "rings" ? "transparent" : colour,
    borderWidth: series.points.length > 120 ? 1.2 : 1.8,
    borderDash: stroke === "dashed" ? [5, 4] : [],
    borderJoinStyle: "round",
    pointRadius: stroke === "rings" ? 6 : dotted ? 3.2 : 0,
    pointHoverRadius: dotted ? 6 : 0,
    clip: 8,
  };
}

/**
 * @this {import("chart.js").Scale}
 * @param {number | string} tick
 */
function tickText(tick) {
  const value = Number(tick);
  const isLarge = this.max >= 1e4 && this.max - this.min > this.max / 50;
  if (value && Math.abs(value) < 1e-4) return Number(value.toPrecision(6)).toExponential();
  return (isLarge ? COMPACT : FULL).format(value);
}

/**
 * Of the ticks that Chart.js proposes, a logarithmic axis keeps 1, 2 and 5, or only powers of ten.
 * @param {import("chart.js").Scale} scale
 */
function thinLogTicks(scale) {
  const kept = scale.max / scale.min > 300 ? /^1e/ : /^[125]e/;
  scale.ticks = scale.ticks.filter(({ value }) => kept.test(Number(value.toPrecision(6)).toExponential()));
}

/**
 * @param {Axis} axis
 * @param {boolean} hasGrid
 * @param {number[]} marks and whiskers, which must be in view too
 * @returns {ScaleOptions<"linear" | "logarithmic">}
 */
function scaleOf(axis, hasGrid, marks) {
  return {
    ...(axis.log
      ? { type: "logarithmic", afterBuildTicks: thinLogTicks }
      : { type: "linear", beginAtZero: axis.zero, grace: axis.zero ? 0 : "5%" }),
    min: axis.min ?? undefined,
    max: axis.max ?? undefined,
    suggestedMin: marks.length ? Math.min(...marks) : undefined,
    suggestedMax: marks.length ? Math.max(...marks) : undefined,
    title: { display: true, text: axis.title },
    grid: { drawOnChartArea: hasGrid, color: themeColour("rule"), borderColor: themeColour("axis") },
    ticks: {
      callback: tickText,
      maxRotation: 0,
      autoSkipPadding: 12,
      maxTicksLimit: axis.log ? 12 : 7,
      includeBounds: false,
    },
  };
}

/**
 * @param {string[]} categories
 * @returns {ScaleOptions<"linear">}
 */
function rowScale(categories) {
  /** @type {(name: string, limit: number) => string} */
  const shorten = (name, limit) =>
    name.length > limit ? `${name.slice(0, limit / 2)}…${name.slice(1 - limit / 2)}` : name;
  return {
    type: "linear",
    reverse: true,
    min: -0.5,
    max: categories.length - 0.5,
    afterBuildTicks: (scale) => (scale.ticks = categories.map((_, value) => ({ value }))),
    grid: { drawOnChartArea: false, drawTicks: false, borderColor: themeColour("axis") },
    ticks: {
      callback(index) {
        const name = categories[Number(index)];
        const limit = this.chart.width / PIXELS_PER_LETTER;
        const space = name.length > limit ? name.lastIndexOf(" ", limit) : -1;
        const lines = space > 0 ? [name.slice(0, space), name.slice(space + 1)] : [name];
        return lines.map((line) => shorten(line, limit));
      },
      autoSkip: false,
      padding: 8,
      color: themeColour("ink"),
    },
  };
}

/**
 * @param {Figure} figure
 * @param {import("chart.js").TooltipItem<"scatter">} item
 */
function tooltipText(figure, { datasetIndex, dataIndex }) {
  const series = figure.series[datasetIndex];
  const [place, value, low, high] = series.points[dataIndex];
  const where = figure.layout === "rows" ? figure.categories[place] : `at ${FULL.format(place)}`;
  const interval = low === undefined || high === undefined ? "" : ` (${low} to ${high})`;
  return `${series.name}, ${where}: ${FULL.format(value ?? NaN)}${interval}`;
}

/**
 * @param {Figure} figure
 * @returns {ChartOptions<"scatter">}
 */
function optionsOf(figure) {
  const inRows = figure.layout === "rows";
  const marks = figure.marks.map((mark) => mark.x);
  const whiskers = figure.series.flatMap(({ points }) =>
    points.flatMap(([, , low, high]) => (low === undefined || high === undefined ? [] : [low, high])),
  );
  const widths = figure.series.flatMap(({ points }) => points.flatMap((point) => point.slice(4).map(Number)));
  return {
    animation: false,
    devicePixelRatio: resolution(),
    maintainAspectRatio: false,
    layout: { padding: { top: 18, right: 6 } },
    interaction: { mode: "nearest", axis: "xy", intersect: false },
    scales: {
      x: scaleOf(figure.x, inRows, inRows ? [...marks, ...whiskers] : [...marks, ...widths]),
      y: inRows ? rowScale(figure.categories) : scaleOf(figure.y, true, whiskers),
    },
    plugins: {
      legend: { display: false },
      tooltip: { callbacks: { label: (item) => tooltipText(figure, item) } },
    },
  };
}

/**
 * A button that hides and shows its series.
 * @param {Series} series
 * @param {Set<string>} hidden
 * @param {() => void} redraw
 */
function legendEntry(series, hidden, redraw) {
  const swatch = element("span", { className: `swatch ${series.stroke}` });
  swatch.style.color = series.colour;
  const button = element("button", { ariaPressed: `${!hidden.has(series.name)}` }, swatch, series.name);
  button.onclick = () => {
    if (!hidden.delete(series.name)) hidden.add(series.name);
    button.ariaPressed = `${!hidden.has(series.name)}`;
    redraw();
  };
  return button;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {() => Figure} current
 */
function chartOn(canvas, current) {
  Chart.defaults.color = themeColour("muted");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  /** @param {typeof drawOverlay} draw */
  const hook = (draw) => (/** @type {Drawn} */ chart) => {
    chart.ctx.save();
    chart.ctx.font = `11px ${Chart.defaults.font.family}`;
    draw(chart, current());
    chart.ctx.restore();
  };
  const plugin = { id: "dve", beforeDatasetsDraw: hook(drawUnderlay), afterDatasetsDraw: hook(drawOverlay) };
  const options = optionsOf(current());
  return new Chart(canvas, { type: "scatter", data: { datasets: [] }, options, plugins: [plugin] });
}

/** @returns {Widget<Figure>} */
export function figureWidget() {
  const canvas = element("canvas", { role: "img" });
  const plot = element("div", { className: "plot" }, canvas);
  const legend = element("div", { className: "legend" });
  /** @type {Set<string>} */
  const hidden = new Set();
  /** @type {Drawn<"scatter"> | undefined} */
  let chart;
  /** @type {Figure} */
  let figure;

  function redraw() {
    chart ??= chartOn(canvas, () => figure);
    chart.options = optionsOf(figure);
    chart.data.datasets = figure.series.map((series, index) => ({
      ...datasetOf(figure, series),
      order: -index,
      hidden: hidden.has(series.name),
    }));
    chart.update();
  }

  onMediumChange(() => {
    redraw();
    chart?.resize();
  });

  return {
    element: element("div", {}, plot, legend),
    show(next) {
      figure = next;
      canvas.id = `figure-${figure.name}`;
      plot.classList.toggle(
        "wide",
        figure.categories.some((name) => name.length > SHORT_LABEL),
      );
      canvas.ariaLabel = figure.title;
      const rows = figure.categories.length * Math.max(3.6, figure.series.length);
      plot.style.height = `${Math.max(figure.layout === "rows" ? 210 : 260, 70 + 9 * rows)}px`;
      const listed = figure.series.length > 1 && figure.series.length <= LEGEND_LIMIT ? figure.series : [];
      if (legend.textContent !== listed.map((series) => series.name).join(""))
        legend.replaceChildren(...listed.map((series) => legendEntry(series, hidden, redraw)));
      redraw();
    },
  };
}
