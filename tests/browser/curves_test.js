/** The report of a sweep. */
/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { awaitText, dve, launchBrowser, readText, scratch, visit } from "./support.js";

const BRIEF = "compare --sim --world 0.6 --duration 2s --warmup 0 --sync-period 1s";
const browser = await launchBrowser();

/**
 * Whatever `inspect` checks, the page must fit a phone.
 * @param {string} folder
 * @param {(page: Page, summary: any) => Promise<void>} inspect
 */
function openSweep(folder, inspect) {
  return visit(browser, pathToFileURL(join(scratch, folder, "report.html")).href, async (page) => {
    await inspect(page, JSON.parse(readText(folder, "summary.json")));
    await page.setViewportSize({ width: 360, height: 700 });
    await page.waitForFunction(() => document.documentElement.scrollWidth <= 360);
  });
}

/**
 * @param {Page} page
 * @param {string} name
 */
function chartOf(page, name) {
  return page.evaluate((id) => {
    const chart = Chart.getChart(id);
    const series = (chart?.data.datasets ?? []).map(({ label, data }) => ({
      label,
      points: /** @type {{x: number, y: number}[]} */ (data),
    }));
    return { series, right: chart?.scales.x.max ?? NaN };
  }, `figure-${name}`);
}

/** @type {(drawn: number, value: number) => void} */
const assertDrawn = (drawn, value) => assert.ok(Math.abs(drawn / value - 1) < 1e-5, `${drawn} for ${value}`);

await test("a numeric variable is an axis, and the others are curves", () => {
  dve(
    `${BRIEF} --vary avatars=160,40,80 --vary sync=t1,interest --plot interserver.records,acks -o sizes --metric interserver.records`,
  );
  return openSweep("sizes", async (page, { variants }) => {
    await awaitText(page, "h1", "sync=t1 vs sync=interest, by avatars");
    await awaitText(page, "#verdict", "sync=interest wins at every point");
    assert.equal(await page.locator("td.good").count(), 3);
    const { series } = await chartOf(page, "1-interserver-records");
    assert.deepEqual(
      series.map(({ label, points }) => [label, ...points.map(({ x }) => x)]),
      [
        ["sync=t1", 40, 80, 160],
        ["sync=interest", 40, 80, 160],
      ],
    );
    const [records, acks] = variants[1].metrics;
    assertDrawn(series[1].points[2].y, records.mean);
    const plot = await chartOf(page, "plot-1");
    assertDrawn(plot.series[1].points[2].x, acks.mean);
    assertDrawn(plot.series[1].points[2].y, records.mean);
    assert.ok(plot.right >= acks.high - 1, "the whisker along x is in view");
  });
});

await test("a point that lost work is ringed", () => {
  dve(
    `${BRIEF} --avatars 80 --move-period 500ms --vary work=0,1ms,100ms --repeat 2 --metric interserver.total_bytes -o sick`,
  );
  return openSweep("sick", async (page) => {
    const [curve, rings] = (await chartOf(page, "1-interserver-total-bytes")).series;
    assert.deepEqual(rings, { label: "lost work", points: [curve.points[2]] });
    await awaitText(page, ".card.figure", "overloaded servers dropped work");
  });
});

await browser.close();
