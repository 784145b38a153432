/** Reports, opened from disk. */
/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { awaitText, dve, launchBrowser, picture, readText, scratch, visit } from "./support.js";

const browser = await launchBrowser();

/**
 * Whatever `inspect` checks, every chart must have been drawn, and the page must fit a phone.
 * @param {string} folder
 * @param {(page: Page, summary: any) => Promise<void>} inspect
 */
function openReport(folder, inspect) {
  return visit(browser, pathToFileURL(join(scratch, folder, "report.html")).href, async (page) => {
    await inspect(page, JSON.parse(readText(folder, "summary.json")));
    assert.equal(
      await page.evaluate(() => Object.keys(Chart.instances).length),
      await page.locator(".card.figure").count(),
    );
    await page.setViewportSize({ width: 360, height: 700 });
    await page.waitForFunction(() => document.documentElement.scrollWidth <= 360);
  });
}

/**
 * @param {Page} page
 * @param {string} name
 */
function chartData(page, name) {
  return page.evaluate((id) => {
    const chart = Chart.getChart(id);
    return (
      chart?.data.datasets.map(({ label, data }, i) => ({
        label,
        shown: chart.isDatasetVisible(i),
        values: data.map((point) => /** @type {{y: number}} */ (point).y),
      })) ?? []
    );
  }, `figure-${name}`);
}

dve("sim --servers 3 --avatars 90 --warmup 0 --duration 12s --delay 5ms --at 6s:kill:s1 --out killed");

await test("a run leads with its verdict and servers, and a dead server's curve just stops", () =>
  openReport("killed", async (page, summary) => {
    await awaitText(page, "#verdict", "Valid");
    const rows = await page.locator("section").first().locator("tbody tr").allInnerTexts();
    assert.deepEqual(
      rows.map((row) => row.split("\t").slice(0, 2)),
      [
        ...summary.servers.map((/** @type {any} */ server) => [server.id, `${server.avatars}`]),
        ["All", "90"],
      ],
    );
    assert.equal(await page.locator("#figure-cpu").count(), 0);
    const killed = (await chartData(page, "avatars"))[1].values;
    assert.deepEqual([killed[10], killed.at(-1)], [30, NaN]);
    await page
      .locator(".card", { has: page.locator("#figure-avatars") })
      .getByRole("button", { name: "s1" })
      .click();
    assert.deepEqual(
      (await chartData(page, "avatars")).map(({ shown }) => shown),
      [true, false, true, true],
    );
  }));

await test("the slider, Play, Cells and Links each change the pictures", () =>
  openReport("killed", async (page) => {
    await awaitText(page, "#frame", "90 avatars on 2 servers");
    const last = [await picture(page, "arena"), await picture(page, "graph")];
    await page.getByLabel("Time", { exact: true }).fill("0");
    await awaitText(page, "#frame", "90 avatars on 3 servers");
    assert.equal(await page.locator("#clock").innerText(), "0.0 s");
    assert.notEqual(await picture(page, "graph"), last[1]);
    const seen = new Set([last[0], await picture(page, "arena")]);
    for (const layer of ["Cells", "Links"]) {
      await page.getByLabel(layer, { exact: true }).uncheck();
      seen.add(await picture(page, "arena"));
    }
    assert.equal(seen.size, 4);
    await page.getByRole("button", { name: "Play" }).click();
    await awaitText(page, "#clock", /^[1-9]/);
    await page.getByLabel("Time", { exact: true }).press("End");
    await page.getByRole("button", { name: "Play" }).waitFor();
  }));

await test("an evaluation shows each strategy's curves and arena", () => {
  dve("eval killed --alloc random,refine --out evaluated");
  return openReport("evaluated", async (page, summary) => {
    await awaitText(page, "#verdict", "refine is cheapest");
    const curves = await chartData(page, "total-cost");
    assert.deepEqual(
      curves.map(({ label }) => label),
      ["random", "refine"],
    );
    const captions = [await page.locator("#frame").innerText()];
    await page.getByLabel("Allocation").selectOption("refine");
    captions.push(await page.locator("#frame").innerText());
    const [random, refine] = captions.map((caption) => parseFloat(caption.split("(")[1]));
    assert.ok(refine < random / 2, captions.join("\n"));
    await awaitText(page, "td", summary.allocations[1].migrations.toLocaleString("en"));
  });
});

await test("the allocation paper has its findings and figures", () => {
  dve("paper allocation --most-clients 100 --jobs 1 --out allocation");
  return openReport("allocation", async (page, summary) => {
    await awaitText(page, "#verdict", "findings reproduce");
    await awaitText(page, "td", summary.findings[0].claim);
    assert.equal((await chartData(page, "figure5")).length, 4);
  });
});

await test("a comparison shows its winner and intervals", () => {
  dve(
    "compare --sim --vary sync=t1,interest --repeat 3 --avatars 100 --duration 10s --metric interserver.records --out compared",
  );
  return openReport("compared", async (page) => {
    await awaitText(page, "#verdict", "sync=interest wins");
    await awaitText(page, "td.good", /±.*% lower/);
    const change = readText("compared", "figures", "changes.csv")
      .split("\n")[1]
      .split(",")
      .slice(-3)
      .map(Number);
    assert.ok(change[1] < change[0] && change[0] < change[2] && change[2] < 0, `${change}`);
  });
});

await test("a capacity search shows its answer and each step", () => {
  dve("capacity --sim --servers 2 --avatars 50 --duration 4s --warmup 0 --max-deliveries 100 --out sized");
  return openReport("sized", async (page, summary) => {
    await awaitText(page, "#verdict", `${summary.answer}.`);
    const [passed, failed] = await chartData(page, "requirement-1");
    assert.equal(passed.values.length + failed.values.length, summary.steps.length);
    assert.ok(Math.max(...passed.values) <= 100 && Math.min(...failed.values) > 100);
  });
});

await test("the sync paper has our updates beside the published ones", () => {
  dve("paper sync --seeds 1 --duration 5s --distribution uniform --jobs 1 --out sync");
  return openReport("sync", async (page) => {
    await awaitText(page, "tr", /350 on 5, uniform1,4001,4000.0%1,144/);
    assert.deepEqual(
      (await chartData(page, "table1")).slice(0, 2).map(({ label }) => label),
      ["t1", "t1, paper"],
    );
  });
});

await test("names with markup stay text", async () => {
  const name = `=<img src=x onerror=alert(1)>"'&amp;<!--<script>`;
  copyFileSync(join(scratch, "killed", "state.log"), join(scratch, name));
  dve("sim --servers 2 --aoi 0.2 --duration 2s --out named --trace", name);
  await openReport("named", async (page) => {
    await awaitText(page, ".tags b", name);
    await awaitText(page, "dd", name);
    assert.equal(await page.locator("img, main script").count(), 0);
  });
});

await browser.close();
