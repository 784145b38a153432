/** The live page of a real run and of a simulation. */
/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { test } from "node:test";
import { awaitText, launchBrowser, picture, readText, scratch, visit } from "./support.js";

const browser = await launchBrowser();

/**
 * The world runs until `steer` stops it, however slow the machine is. Returns the actions that it saved.
 * @param {string} words
 * @param {string} folder
 * @param {(address: URL, stop: () => void) => Promise<void>} steer
 */
async function watch(words, folder, steer) {
  const scenario = "--servers 3 --avatars 60 --warmup 0 --duration 1h --move-period 500ms --watch --out";
  const world = spawn("dve", `${words} ${scenario} ${folder}`.split(" "), {
    cwd: scratch,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exit = once(world, "exit");
  let messages = "";
  const address = await new Promise((resolve, reject) => {
    exit.then(() => reject(new Error(messages)));
    world.stderr.on("data", (piece) => {
      const printed = /watch at (\S+)\n/.exec((messages += piece));
      if (printed) resolve(new URL(printed[1]));
    });
  });
  const stop = () => void (world.killed || world.kill("SIGINT"));
  await steer(address, stop).finally(stop);
  assert.equal((await exit)[0], 130, messages);
  return Array.from(readText(folder, "scenario.ini").matchAll(/^at = [^:]+:(.*)$/gm), (match) => match[1]);
}

/**
 * Unlike fetch(), this can send any Host and Origin.
 * @param {URL} address
 * @param {string} path
 * @param {Record<string, string>} [headers]
 * @param {string} [action]
 */
async function ask(address, path, headers, action) {
  const sent = request(new URL(path, address), { method: action ? "POST" : "GET", headers }).end(action);
  const [response] = await once(sent, "response");
  let text = "";
  for await (const piece of response) text += piece;
  return { status: response.statusCode, text };
}

/**
 * @param {Page} page
 * @param {string} button
 * @param {[list: string, option: string]} [choice]
 */
async function press(page, button, choice) {
  if (choice) await page.getByLabel(choice[0], { exact: true }).selectOption(choice[1]);
  await page.getByRole("button", { name: button }).click();
}

/** @param {Page} page */
async function driveServers(page) {
  await awaitText(page, "#frame", "60 avatars on 3 servers");
  await press(page, "Add a server");
  await awaitText(page, "#frame", "60 avatars on 4 servers");
  await press(page, "Drain", ["Server", "s0"]);
  await awaitText(page, "td", "s0 (gone)");
  await press(page, "Kill", ["Server", "s1"]);
  await awaitText(page, "td", "s1 (gone)");
  await awaitText(page, "#frame", "60 avatars on 2 servers");
}

/** @param {Page} page */
async function herdNorthWest(page) {
  const side = await page.locator("#arena").evaluate((canvas) => canvas.clientWidth);
  await page.locator("#arena").click({ position: { x: side / 4, y: side / 4 } });
  await awaitText(page, ".caption", /saved as at = .*:crowd:0\.2[3-6]\d*,0\.7[4-7]/);
  await page.waitForFunction(() => {
    const links = /of ([\d,]+) links/.exec(document.getElementById("frame")?.textContent ?? "");
    return Number(links?.[1].replace(",", "")) > 200;
  });
}

for (const command of ["run --speed 0.2", "sim --speed 0.2 --watch-speed 3"]) {
  const folder = command.slice(0, 3);
  await test(`each control acts on dve ${folder}, and the page becomes the report`, async () => {
    const actions = await watch(command, folder, (address, stop) =>
      visit(browser, address.href, async (page) => {
        await driveServers(page);
        await press(page, "Switch strategy", ["Strategy", "refine"]);
        await awaitText(page, ".tags", "alloc refine");
        await herdNorthWest(page);
        const metrics = (await ask(address, "/metrics")).text;
        assert.match(metrics, /^dve_server_deliveries_total\{daemon="s2"\} [1-9]/m);
        assert.match(metrics, /^dve_migrations_total\{daemon="main"\} [1-9]/m);
        assert.equal(metrics.includes("dve_cpu_seconds_total"), folder === "run");
        assert.ok(!metrics.includes('"s1"'));
        for (const line of metrics.trimEnd().split("\n"))
          assert.match(line, /^(# (HELP|TYPE) dve_\w+ .+|dve_\w+\{daemon="\w+"\} [\d.e+-]+)$/);
        const now = await picture(page, "graph");
        await page.getByLabel("Time", { exact: true }).press("Home");
        assert.notEqual(await picture(page, "graph"), now);
        stop();
        await awaitText(page, "#verdict", "stopped early");
        await awaitText(page, "td", "killed as planned");
      }),
    );
    assert.deepEqual(
      actions.map((action) => action.replace(/:0\..*/, "")),
      ["add-server", "drain:s0", "kill:s1", "alloc:refine", "crowd"],
    );
  });
}

/** @param {URL} address */
async function actFromAnotherPage(address) {
  const other = createServer((_, response) => response.end("<!doctype html>")).listen(0, "127.0.0.1");
  await once(other, "listening");
  const page = await browser.newPage();
  await page.goto(
    `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (other.address()).port}/`,
  );
  const outcomes = await page.evaluate(
    async ([target, token]) => {
      const body = "kill:s0";
      const tries = await Promise.allSettled([
        fetch(target, { method: "POST", body, mode: "no-cors" }),
        fetch(target, { method: "POST", body, headers: { Authorization: `Bearer ${token}` } }),
      ]);
      return tries.map(({ status }) => status);
    },
    [new URL("/act", address).href, address.hash.split("=")[1]],
  );
  assert.deepEqual(outcomes, ["fulfilled", "rejected"]);
  await page.close();
  other.close();
}

await test("without the token, or from elsewhere, nothing acts", async () => {
  const actions = await watch("sim", "guarded", async (address) => {
    const untokened = async (/** @type {Page} */ page) => {
      await press(page, "Kill", ["Server", "s0"]);
      await awaitText(page, "#answer", "need the token");
    };
    await visit(browser, `${address.origin}/`, untokened, /403/);
    await actFromAnotherPage(address);
    const right = { Origin: address.origin, Authorization: `Bearer ${address.hash.split("=")[1]}` };
    const elsewhere = { Host: "example.test", Origin: "http://example.test" };
    /** @type {Record<string, string>[]} */
    const faults = [
      { Authorization: `Bearer ${"0".repeat(32)}` },
      { Origin: "" },
      { Origin: "http://localhost:1" },
      elsewhere,
    ];
    for (const fault of faults)
      assert.equal((await ask(address, "/act", { ...right, ...fault }, "kill:s0")).status, 403);
    assert.equal((await ask(address, "/state", elsewhere)).status, 403);
    for (const action of [
      "alloc:./mine.so",
      "alloc:regions:map",
      "alloc:multi:random+x.so",
      "kill",
      "x".repeat(9999),
    ])
      assert.equal((await ask(address, "/act", right, action)).status, 400, action);
    assert.match((await ask(address, "/act", right, "alloc:refnie")).text, /did you mean 'refine'/);
    assert.equal((await ask(address, "/act", right, "kill:s9")).status, 202);
    await visit(browser, address.href, (page) =>
      awaitText(page, ".caption", "Refused: server s9 is not running"),
    );
    assert.equal((await ask(address, "/act", right, "drain:s2")).status, 202);
  });
  assert.deepEqual(actions, ["drain:s2"]);
});

await test("what is saved can be repeated", async () => {
  const actions = await watch("sim --at 59min:kill:s1", "repeatable", async (address) => {
    const right = { Origin: address.origin, Authorization: `Bearer ${address.hash.split("=")[1]}` };
    assert.match((await ask(address, "/act", right, "kill:s1")).text, /later event.*s1 has already been/);
    assert.equal((await ask(address, "/act", right, "crowd:1.5,-2")).status, 202);
  });
  assert.deepEqual(actions, ["crowd:1,0", "kill:s1"]);
});

await test("a run ends although a client never finishes its request", async () => {
  /** @type {import("node:http").ClientRequest | undefined} */
  let stalled;
  await watch("run", "stalled", async (address) => {
    stalled = request(new URL("/act", address), { method: "POST" }).on("error", () => {});
    stalled.write("kill");
    while (!/^dve_run_time_seconds\{daemon="s0"\} [1-9]/m.test((await ask(address, "/metrics")).text))
      await new Promise((resolve) => setTimeout(resolve, 100));
  });
  stalled?.destroy();
  assert.ok(JSON.parse(readText("stalled", "summary.json")).moves.complete > 0);
});

await browser.close();
