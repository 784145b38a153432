/** The live page of a real run and of a simulation. */
/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { awaitText, launchBrowser, picture, readText, scratch, visit } from "./support.js";
import { ask, awaitState, meanRoundTrip, press, watch } from "./watching.js";

const browser = await launchBrowser();

/** @param {Page} page */
async function driveServers(page) {
  await awaitText(page, "#frame", "60 avatars on 3 servers");
  await press(page, "Add a server");
  await awaitText(page, "#frame", "60 avatars on 4 servers");
  await press(page, "Drain", ["Server", "s0"]);
  await awaitState(page, "s0", "drained");
  await press(page, "Kill", ["Server", "s1"]);
  await awaitState(page, "s1", "killed");
  await awaitText(page, "#frame", "60 avatars on 2 servers");
}

/** @param {Page} page */
async function herdNorthWest(page) {
  const side = await page.locator("#arena").evaluate((canvas) => canvas.clientWidth);
  await page.locator("fieldset:enabled").waitFor();
  await page.locator("#arena").click({ position: { x: side / 4, y: side / 4 } });
  await awaitText(page, "#answer.good", /saved as at = .*:crowd:0\.2[3-6]\d*,0\.7[4-7]/);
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
        assert.ok(!metrics.includes('daemon="s1"'));
        for (const line of metrics.trimEnd().split("\n"))
          assert.match(line, /^(# (HELP|TYPE) dve_\w+ .+|dve_\w+(\{(daemon|server)="\w+"\})? [\d.e+-]+)$/);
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
      await awaitText(page, "#answer", "need the token");
      await awaitText(page, "#verdict", "Healthy");
      assert.ok(await page.getByRole("button", { name: "Add a server" }).isDisabled());
    };
    await visit(browser, `${address.origin}/`, untokened);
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
      awaitText(page, "#answer.bad", "Refused: server s9 is not running"),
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

await test("round trips are current, overall and by server", async () => {
  await watch("sim --delay 10ms --servers 1 --watch-speed 3", "trips", (address) =>
    visit(browser, address.href, async (page) => {
      // A move and its ACK each cross two links.
      await awaitText(page, ".tiles > div", /^ASR, mean40(\.0+)? msp99 40/);
      await awaitText(page, "tr", /^s0serving40/);
      assert.equal(await meanRoundTrip(address), 40);
    }),
  );
});

await test("predicted figures are marked, and the controls are not printed", async () => {
  const operations = readFileSync(new URL("../../bench/run/costs/costs.h", import.meta.url), "utf8");
  const names = Array.from(operations.matchAll(/^ +X\(\w+, (\w+),/gm), (match) => match[1]);
  const machine = {
    kind: "machine",
    format: 1,
    hardware: { cpu: "<b>Made-up</b>" },
    error: { median: 0.04, worst: 0.2 },
    costs_us: Object.fromEntries(names.map((name) => [name, { warm: name === "move" ? 1000 : 0, cold: 0 }])),
  };
  writeFileSync(join(scratch, "machine.json"), JSON.stringify(machine));
  await watch("sim --machine machine.json --servers 1 --watch-speed 3", "predicted", (address) =>
    visit(browser, address.href, async (page) => {
      await awaitText(page, "header", "with CPU predicted");
      await awaitText(
        page,
        "#verdict li",
        /predicted for <b>Made-up<\/b>.*off by 4.0%.*60 avatars on a server/,
      );
      // 120 moves a second, at 1 ms each.
      await awaitText(page, "tr:has-text('s0') td:nth-child(6)", /^1[12](\.\d)?$/);
      assert.match((await ask(address, "/metrics")).text, /^dve_predicted 1$/m);
      const printed = await page.evaluateHandle(() => {
        const seen = { text: "" };
        addEventListener("beforeprint", () => (seen.text = document.body.innerText));
        return seen;
      });
      await page.pdf({ format: "A4" });
      const { text } = await printed.jsonValue();
      assert.match(text, /Arena/);
      assert.doesNotMatch(text, /A click in the arena/);
    }),
  );
});

await test("an overloaded, overfull server is marked, and balance is offered", async () => {
  const sick =
    "sim --alloc grid --distribution skewed --avatars 200 --move-period 200ms --work 2ms --watch-speed 3";
  await watch(sick, "sick", (address) =>
    visit(browser, address.href, async (page) => {
      await awaitText(page, "#verdict.warning strong", "Overloaded");
      await awaitText(page, "#verdict li", /s\d is overloaded, and sheds [\d.]+%/);
      await awaitState(page, "s\\d", "overloaded, overfull");
      await awaitText(page, "#verdict li", "switch to the strategy balance");
      assert.match((await ask(address, "/metrics")).text, /^dve_overloaded 1$/m);
      assert.equal(await page.locator("fieldset button").first().textContent(), "Balance the load");
      await press(page, "Balance the load");
      await awaitText(page, ".tags", "alloc balance");
      await page.reload();
      assert.equal(await page.getByLabel("Strategy", { exact: true }).inputValue(), "balance");
    }),
  );
});

/**
 * Clicks as a hand does, whether or not the button is ready for the second click.
 * @param {Page} page
 * @param {string} name
 */
async function clickTwice(page, name) {
  await page.locator("fieldset:enabled").waitFor();
  await page.getByRole("button", { name }).evaluate(async (/** @type {HTMLElement} */ button) => {
    button.click();
    await new Promise((resolve) => setTimeout(resolve, 250));
    button.click();
  });
}

await test("two clicks are one action, and a world without servers says so", async () => {
  const actions = await watch("sim --servers 2 --capacity 60 --watch-speed 3", "clicks", (address) =>
    visit(browser, address.href, async (page) => {
      const kill = page.getByRole("button", { name: "Kill" });
      await page.getByLabel("Server", { exact: true }).selectOption("s1");
      await clickTwice(page, "Kill");
      await awaitState(page, "s1", "killed");
      await page.locator("fieldset:enabled").waitFor();
      assert.ok(await kill.isDisabled());
      await press(page, "Kill", ["Server", "s0"]);
      await awaitText(page, "#verdict.bad", "60 avatars are waiting");
      await awaitText(page, ".tiles > div", /^Deliveries0 per s/);
      await page.waitForFunction(() => {
        const curves = Chart.getChart("figure-avatars")?.data.datasets.slice(0, 2) ?? [];
        const heights = curves.map(({ data }) =>
          data.map((point) => Object(point).y).filter(Number.isFinite),
        );
        return heights.length && heights.every((curve) => curve.at(-1) === 0);
      });
      assert.ok(await kill.isDisabled());
      await clickTwice(page, "Add a server");
      await awaitText(page, "#verdict.good", "Healthy");
      await page.getByLabel("Crowd x").fill("0.25");
      await page.keyboard.press("Tab");
      await page.keyboard.type("0.5\n");
      await awaitText(page, "#answer.good", "crowd:0.25,0.5");
    }),
  );
  assert.deepEqual(actions, ["kill:s1", "kill:s0", "add-server", "crowd:0.25,0.5"]);
});

await test("the page outlasts a lost connection and a suspended dve", async () => {
  await watch("sim", "lost", (address, _, pid) => {
    const lose = async (/** @type {Page} */ page) => {
      const add = page.getByRole("button", { name: "Add a server" });
      for (const setLost of [
        (/** @type {boolean} */ lost) => page.context().setOffline(lost),
        (/** @type {boolean} */ lost) => process.kill(pid, lost ? "SIGSTOP" : "SIGCONT"),
      ]) {
        await setLost(true);
        try {
          await awaitText(page, "#verdict", "Disconnected");
          assert.ok(await add.isDisabled());
        } finally {
          await setLost(false);
        }
        await awaitText(page, "#verdict", "Healthy");
        assert.ok(await add.isEnabled());
      }
    };
    return visit(browser, address.href, lose, /ERR_INTERNET_DISCONNECTED/);
  });
});

/**
 * The process id of a daemon, whose parent is the agent that this dve started.
 * @param {number} dve its process id
 * @param {string} name such as s0
 */
function daemonOf(dve, name) {
  /** @type {(pid: string | number) => string[]} */
  const childrenOf = (pid) => readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
  const daemons = childrenOf(dve).flatMap(childrenOf);
  return Number(
    daemons.find((pid) => readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(`parts/${name}\0`)),
  );
}

await test("stopped bots are marked, and a crash reads unlike a drain", async () => {
  await watch("run --delay 20ms", "stopped", (address, _, pid) =>
    visit(browser, address.href, async (page) => {
      await awaitText(page, ".tiles > div", /^Moves complete1\d\d/);
      const bots = daemonOf(pid, "bots0");
      process.kill(bots, "SIGSTOP");
      try {
        await awaitText(page, "#verdict li", "bots0 has been silent");
        await awaitText(page, ".tiles > div", /^Moves complete–/);
      } finally {
        process.kill(bots, "SIGCONT");
      }
      await awaitText(page, "#verdict.bad li", "the bots were late");
      process.kill(daemonOf(pid, "s1"), "SIGKILL");
      await awaitState(page, "s1", "died unplanned");
      await awaitText(page, "#verdict.bad", /Invalid so far.*s1 died/);
    }),
  );
});

await browser.close();
