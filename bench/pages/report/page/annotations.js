/** What figures have and Chart.js lacks: shading, marks, bars between rows, and whiskers. */
/** @import { Chart } from "chart.js" */
/** @import { Figure, Series } from "./types.js" */
import { themeColour } from "./dom.js";

const LABEL_LINES = 3;
const LABEL_GAP = 6;

/**
 * @param {Chart} chart
 * @param {Figure} figure
 * @param {Series} series
 * @param {number} place
 * @param {number} value
 * @returns {[number, number]}
 */
function pixelOf({ scales: { x, y } }, figure, series, place, value) {
  return figure.layout === "rows"
    ? [x.getPixelForValue(value), y.getPixelForValue(place + (series.offset ?? 0))]
    : [x.getPixelForValue(place), y.getPixelForValue(value)];
}

/**
 * @param {Chart} chart
 * @param {Figure} figure
 */
export function drawUnderlay(chart, figure) {
  const { ctx, chartArea: area } = chart;
  if (figure.shade) {
    const width = chart.scales.x.getPixelForValue(figure.shade.x) - area.left;
    ctx.fillStyle = themeColour("shade");
    ctx.fillRect(area.left, area.top, width, area.height);
    ctx.fillStyle = themeColour("muted");
    if (width > 56) ctx.fillText(figure.shade.label, area.left + 5, area.top - 5);
  }
  figure.series.forEach((series, index) => {
    if (series.stroke !== "bars" || !chart.isDatasetVisible(index)) return;
    const height = Math.min(26, (0.9 * (series.thickness ?? 1) * area.height) / figure.categories.length);
    for (const [place, value] of series.points) {
      const [x, y] = pixelOf(chart, figure, series, place, value ?? 0);
      ctx.fillStyle = value === null ? themeColour("muted") : `${series.colour}c0`;
      // With no bar alone it would look like 0.
      if (value === null) {
        ctx.fillText("not measured", area.left + 6, y + 4);
        continue;
      }
      const start = figure.x.log ? area.left : chart.scales.x.getPixelForValue(0);
      ctx.fillRect(start, y - height / 2, x - start, height);
    }
  });
}

/**
 * @param {Chart} chart
 * @param {Figure} figure
 * @param {Series} series
 */
function drawWhiskers(chart, figure, series) {
  const { ctx } = chart;
  const [capX, capY] = figure.layout === "rows" ? [0, 2.5] : [2.5, 0];
  ctx.strokeStyle = series.stroke === "bars" ? themeColour("ink") : series.colour;
  ctx.lineWidth = 1.5;
  ctx.beginPath();
  /** @type {(ends: [number, number][], dx: number, dy: number) => void} */
  const whisker = (ends, dx, dy) => {
    ctx.moveTo(...ends[0]);
    ctx.lineTo(...ends[1]);
    for (const [x, y] of ends) {
      ctx.moveTo(x - dx, y - dy);
      ctx.lineTo(x + dx, y + dy);
    }
  };
  /** @type {(place: number, value: number) => [number, number]} */
  const at = (place, value) => pixelOf(chart, figure, series, place, value);
  for (const [place, value, low, high, left, right] of series.points) {
    if (low !== undefined && high !== undefined) whisker([at(place, low), at(place, high)], capX, capY);
    if (left !== undefined && right !== undefined && value !== null)
      whisker([at(left, value), at(right, value)], capY, capX);
  }
  ctx.stroke();
}

/**
 * @param {Chart} chart
 * @param {Figure} figure
 */
export function drawOverlay(chart, figure) {
  const { ctx, chartArea: area } = chart;
  figure.series.forEach((series, index) => {
    if (chart.isDatasetVisible(index)) drawWhiskers(chart, figure, series);
  });
  ctx.lineWidth = 1;
  ctx.setLineDash([3, 3]);
  /** @type {[left: number, right: number][][]} */
  const taken = Array.from({ length: LABEL_LINES }, () => []);
  if (figure.shade) taken[0].push([area.left, area.left + 5 + ctx.measureText(figure.shade.label).width]);
  // Every mark has its line. A label goes on the first line of text with room for it, if one has.
  for (const mark of [...figure.marks].sort((a, b) => Number(b.alarm ?? 0) - Number(a.alarm ?? 0))) {
    const x = chart.scales.x.getPixelForValue(mark.x);
    ctx.strokeStyle = ctx.fillStyle = themeColour(mark.alarm ? "bad" : "muted");
    ctx.beginPath();
    ctx.moveTo(x, area.top);
    ctx.lineTo(x, area.bottom);
    ctx.stroke();
    const width = ctx.measureText(mark.label).width;
    const lefts = taken.map((_, line) =>
      Math.min(Math.max(line ? x + 4 : x - width / 2, area.left), area.right - width),
    );
    const line = taken.findIndex((spans, i) =>
      spans.every(([from, to]) => lefts[i] > to + LABEL_GAP || lefts[i] + width < from - LABEL_GAP),
    );
    if (line < 0) continue;
    taken[line].push([lefts[line], lefts[line] + width]);
    ctx.fillText(mark.label, lefts[line], area.top - 5 + 16 * line);
  }
}
