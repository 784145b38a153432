/** Reports, opened from disk. */
/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { awaitText, dve, launchBrowser, picture, readText, scratch, visit } from "./support.js";

const browser = await launchBrowser();

const A4_WIDTH = ((210 - 2 * 12) / 25.4) * 96; // CSS pixels, within the margins

/**
 * Prints to A4, and fails if a table is wider than the page or has lost a cell, or if a chart was shrunk to fit.
 * @param {Page} page
 * @returns what the lists that are left on paper show
 */
async function print(page) {
  const cells = await page.locator("th, td").allTextContents();
  const watch = await page.evaluateHandle(() => {
    const seen = { right: Infinity, scale: 0, cells: [""], text: "" };
    addEventListener("beforeprint", () => {
      const left = document.querySelector("main")?.getBoundingClientRect().left ?? NaN;
      const parts = Array.from(document.querySelectorAll("table, canvas"));
      seen.right = Math.max(...parts.map((part) => part.getBoundingClientRect().right - left));
      seen.scale = Math.min(
        1,
        ...Object.values(Chart.instances).map((chart) => chart.canvas.clientWidth / chart.width),
      );
      seen.cells = Array.from(document.querySelectorAll("th, td"), (cell) => cell.textContent ?? "");
      const choices = Array.from(document.querySelectorAll("select")).filter((list) =>
        list.checkVisibility(),
      );
      seen.text = choices.map((list) => list.value).join();
    });
    return seen;
  });
  await page.pdf({ format: "A4" });
  const seen = await watch.jsonValue();
  assert.ok(seen.right <= A4_WIDTH, `something ends ${seen.right} px across a page of ${A4_WIDTH}`);
  assert.ok(seen.scale > 0.99, `a chart is printed at ${seen.scale} of its size`);
  for (const cell of cells)
    assert.ok(seen.cells.splice(seen.cells.indexOf(cell) >>> 0, 1).length, `lost ${cell}`);
  assert.deepEqual(await page.locator("th, td").allTextContents(), cells);
  return seen.text;
}

/**
 * Redraws every chart, and gives the level texts of each, with the pairs of them that overlap.
 * @param {Page} page
 */
function chartTexts(page) {
  return page.evaluate(() =>
    Object.values(Chart.instances).map((chart) => {
      const pen = chart.ctx;
      /** @type {{text: string, from: DOMPoint, to: DOMPoint}[]} */
      const boxes = [];
      pen.fillText = (text, x, y) => {
        const size = pen.measureText(text);
        const matrix = pen.getTransform();
        const from = matrix.transformPoint({
          x: x - size.actualBoundingBoxLeft,
          y: y - size.actualBoundingBoxAscent,
        });
        const to = matrix.transformPoint({
          x: x + size.actualBoundingBoxRight,
          y: y + size.actualBoundingBoxDescent,
        });
        if (!matrix.b) boxes.push({ text, from, to });
      };
      chart.draw();
      Reflect.deleteProperty(pen, "fillText");
      const clashes = boxes.flatMap((a, i) =>
        boxes
          .slice(0, i)
          .filter((b) => a.from.x < b.to.x && b.from.x < a.to.x && a.from.y < b.to.y && b.from.y < a.to.y)
          .map((b) => `${chart.canvas.id}: ${a.text} and ${b.text}`),
      );
      return { id: chart.canvas.id, texts: boxes.map(({ text }) => text), clashes };
    }),
  );
}

/**
 * Whatever `inspect` checks, every chart must have been drawn, and the page must fit a phone with no label on another.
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
    await page.waitForFunction(() => Object.values(Chart.instances).every((chart) => chart.width < 360));
    assert.deepEqual(
      (await chartTexts(page)).flatMap(({ clashes }) => clashes),
      [],
    );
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
    await awaitText(page, "#verdict", /Valid.*s1 was killed at 6 s, with 30 avatars/);
    await awaitText(page, ".tiles > div", `Busiest server${summary.load.busiest}`);
    await awaitText(page, "header", "ASR, the average system response");
    await awaitText(page, "dt", "p50, p99");
    await awaitText(page, "td small", /^killed at 6 s; rates over [56][.\d]* s$/);
    const rows = await page.locator("section").locator("tbody").first().locator("tr").allInnerTexts();
    assert.deepEqual(
      rows.map((row) => row.split("\t", 2).map((cell) => cell.trim().split("\n")[0])),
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

await test("every death is marked, planned or not, however many events came first", async () => {
  const crowds = Array.from({ length: 13 }, (_, i) => `--at ${1000 + 100 * i}ms:crowd:0.5,0.5`).join(" ");
  dve(
    `sim --servers 3 --avatars 30 --warmup 0 --duration 6s ${crowds} --at 4s:kill:s1 --at 5s:kill:s2 --out busy`,
  );
  const summary = JSON.parse(readText("busy", "summary.json"));
  summary.faults[1] = { ...summary.faults[1], planned: false, recovery_ms: null };
  writeFileSync(join(scratch, "busy", "summary.json"), JSON.stringify(summary));
  writeFileSync(
    join(scratch, "busy", "scenario.ini"),
    readText("busy", "scenario.ini").replace(/.*kill:s2\n/, ""),
  );
  dve("report busy");
  await openReport("busy", async (page) => {
    await awaitText(page, "#verdict", /s2 died at 5 s, with \d+ avatars: some were never served again/);
    await awaitText(page, "td.bad", "never");
    const texts = (await chartTexts(page)).find(({ id }) => id === "figure-avatars")?.texts;
    assert.ok(texts?.includes("kill:s1") && texts.includes("s2 died"), `${texts}`);
  });
});

await test("round trips that are all alike give a tail that drops at their time", () => {
  dve("sim --avatars 100 --duration 4s --delay 10ms --out even");
  return openReport("even", async (page) => {
    const points = await page.evaluate(
      () => /** @type {{x: number, y: number}[]} */ (Chart.getChart("figure-tail")?.data.datasets[0].data),
    );
    const [first, corner, last] = [points[0], ...points.slice(-2)];
    assert.deepEqual([first.x, first.y, corner.y], [0, 100, 100]);
    assert.ok(Math.abs(last.x - 40) < 0.4 && corner.x === last.x && last.y <= 1, JSON.stringify(points));
  });
});

await test("one move and a figure that was not measured read as sentences", () => {
  assert.throws(() => dve("sim --avatars 1 --duration 2s --require asr_ms.p99<5 --out lone"), { status: 3 });
  return openReport("lone", (page) =>
    awaitText(page, "#verdict", /The only move completed.*asr_ms.p99<5 is missed: it was not measured/),
  );
});

await test("a run has what a chosen player sees, its bandwidth, and results by class and by site", () => {
  dve(
    "sim --avatars 60 --servers 2 --world 300 --aoi 80 --movement roam --speed 20 --move-period 200ms --warmup 1s " +
      "--duration 3s --sync interest --replication snapshot --budget 64kbit --sites azure --server-sites eastus,westeurope --out players",
    "--class",
    "far share=50% delay=300ms",
  );
  return openReport("players", async (page, summary) => {
    await awaitText(page, "header", "until a snapshot confirms it");
    await awaitText(page, "section:has(h2:text('Sites')) td", /West ?Europe/i);
    assert.equal((await chartData(page, "sites"))[0].values.length, 16);
    for (const name of ["classes", "error", "discovery", "down"])
      assert.deepEqual(
        (await chartData(page, name)).slice(0, 2).map(({ label }) => label),
        ["far", "default"],
      );
    const [far, , budget] = await chartData(page, "down");
    assert.deepEqual(budget.values, [8, 8]);
    assert.ok(Math.abs(1000 * far.values[50] - summary.classes[0].per_client.down_bytes_per_s.p50) < 0.1);

    const rows = readText("players", "pictures.csv")
      .split("\n")
      .map((row) => row.split(","));
    const pictures = new Set();
    for (const index of [0, 1]) {
      const [name] = await page.getByLabel("Player", { exact: true }).selectOption({ index });
      const own = rows.filter(([, observer]) => name.startsWith(`c${observer},`));
      const inRange = own.filter(([time, , , , flag]) => time === own.at(-1)?.[0] && flag === "1");
      await awaitText(
        page,
        "#sight",
        `sees ${inRange.filter((row) => row[8]).length} of the ${inRange.length} in`,
      );
      pictures.add(await picture(page, "picture")).add(await picture(page, "arena"));
    }
    await page.getByLabel("Time", { exact: true }).fill("0");
    await awaitText(page, "#sight", /^At 1\.\d+ s/);
    assert.equal(pictures.add(await picture(page, "picture")).size, 5);
    await print(page);
  });
});

await test("a comparison far wider than the paper prints every column", () => {
  dve(
    "compare --sim --vary sync=t1,t2,interest --vary alloc=grid,refine,bisect,random --repeat 2 --avatars 20 --warmup 0 --duration 2s --metric interserver.bytes --metric deliveries --out grid",
  );
  return openReport("grid", async (page) => {
    assert.ok(
      (await page
        .locator("table")
        .first()
        .evaluate((table) => table.scrollWidth)) > A4_WIDTH,
    );
    await print(page);
  });
});

await test("an evaluation says which allocations its arena leaves out", () => {
  dve("eval killed --alloc random,refine,grid,bisect,balance,hilbert,kdtree --out seven");
  return openReport("seven", (page) => awaitText(page, "#verdict li", "the first 6 of 7 allocations"));
});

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
    await awaitText(page, ".tags li", "logs killed");
    await awaitText(page, "pre", "at = 6s:kill:s1");
    assert.equal(await print(page), "refine");
  });
});

await test("the allocation paper has its findings and figures", () => {
  dve("paper allocation --most-clients 100 --jobs 1 --out allocation");
  return openReport("allocation", async (page, summary) => {
    const untested = summary.findings.filter(
      (/** @type {any} */ finding) => finding.reproduces === null,
    ).length;
    await awaitText(
      page,
      "#verdict:not(.good) strong",
      `of ${summary.findings.length} findings reproduce, ${untested} not tested`,
    );
    await awaitText(page, "td", summary.findings[0].claim);
    assert.equal((await chartData(page, "figure5")).length, 4);
    await print(page);
  });
});

await test("a comparison shows its winner and intervals", () => {
  dve(
    "compare --sim --vary sync=t1,interest --repeat 3 --avatars 100 --duration 10s --metric interserver.records --out compared",
  );
  return openReport("compared", async (page) => {
    await awaitText(page, "#verdict", "sync=interest wins");
    await awaitText(page, "td.good", /±.*% lower/);
    await awaitText(page, ".caption", /±.*interval/);
    await awaitText(page, ".tags li", "avatars 100");
    await awaitText(page, "pre", "duration = 10s");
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
    await awaitText(page, ".tags li", "duration 4s");
    await awaitText(page, "pre", `avatars = ${summary.answer}`);
    const [passed, failed] = await chartData(page, "requirement-1");
    assert.equal(passed.values.length + failed.values.length, summary.steps.length);
    assert.ok(Math.max(...passed.values) <= 100 && Math.min(...failed.values) > 100);
  });
});

await test("the sync paper has our updates beside the published ones", () => {
  dve("paper sync --seeds 1 --duration 5s --distribution uniform --jobs 1 --out sync");
  return openReport("sync", async (page) => {
    await awaitText(page, ".caption", "± is one standard deviation");
    await awaitText(page, "tr", /350 on 5, uniform1,4001,4000.0%1,144/);
    assert.deepEqual(
      (await chartData(page, "table1")).slice(0, 2).map(({ label }) => label),
      ["t1", "t1, paper"],
    );
    await print(page);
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
