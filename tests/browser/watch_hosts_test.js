/** The live page of a run across the hosts of tests/support/lan.sh. */
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { awaitText, launchBrowser, readText, scratch, visit } from "./support.js";
import { awaitState, meanRoundTrip, press, watch } from "./watching.js";

if (!process.env.DVE_LAN) {
  const rig = fileURLToPath(new URL("../support/lan.sh", import.meta.url));
  process.exit(spawnSync(rig, process.argv, { stdio: "inherit" }).status ?? 1);
}

const browser = await launchBrowser();

await test("the page follows other hosts, acts on them, and names a cut link", async () => {
  writeFileSync(join(scratch, "hosts"), "h1 servers\nh2 servers\nh3 bots\nh4 main\n");
  const command = "run --hosts hosts --servers 2 --delay 50ms --aoi 0.3";
  let mean = NaN;
  const actions = await watch(command, "spread", (address) =>
    visit(browser, address.href, async (page) => {
      await awaitText(page, "tr", /^s1 on h2serving\d/);
      await awaitText(page, "#frame", "60 avatars on 2 servers");
      await press(page, "Balance the load");
      await awaitText(page, "#answer.good", "alloc:balance");
      await awaitText(page, "#verdict", /at ([5-9]|\d\d+) of/);
      mean = await meanRoundTrip(address);
      execFileSync("ip", "-netns h1 route add blackhole 10.77.0.2".split(" "));
      await awaitText(page, "#verdict.bad", /Invalid so far.*(cut off|no connection)/);
      await awaitState(page, "s1", "died unplanned");
    }),
  );
  assert.deepEqual(actions, ["alloc:balance"]);
  const summary = JSON.parse(readText("spread", "summary.json"));
  assert.ok(summary.verdict.causes.includes("cut link"));
  // Four emulated delays, and whatever a busy machine adds.
  assert.ok(mean >= 200 && Math.abs(mean / summary.asr_ms.p50 - 1) < 0.25, `${mean}, ${summary.asr_ms.p50}`);
});

await browser.close();
