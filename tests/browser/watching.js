/** Starts a watched run, and works its page. */
/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { awaitText, readText, scratch } from "./support.js";

/**
 * The world runs until `steer` stops it, however slow the machine is. Returns the actions that it saved.
 * @param {string} words
 * @param {string} folder
 * @param {(address: URL, stop: () => void, pid: number) => Promise<void>} steer
 */
export async function watch(words, folder, steer) {
  const [command, ...options] = words.split(" ");
  const usual = "--servers 3 --avatars 60 --warmup 0 --duration 1h --move-period 500ms --watch".split(" ");
  const world = spawn("dve", [command, ...usual, ...options, "--out", folder], {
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
  await steer(address, stop, world.pid ?? NaN).finally(stop);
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
export async function ask(address, path, headers, action) {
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
export async function press(page, button, choice) {
  if (choice) await page.getByLabel(choice[0], { exact: true }).selectOption(choice[1]);
  await page.getByRole("button", { name: button }).click();
}

/**
 * @param {Page} page
 * @param {string} server
 * @param {string} state
 */
export function awaitState(page, server, state) {
  return awaitText(page, "tr", new RegExp(`^${server}( on \\w+?)?${state}[\\d–]`));
}

/**
 * The overall mean round trip in milliseconds, once /metrics has one.
 * @param {URL} address
 */
export async function meanRoundTrip(address) {
  for (;;) {
    const found = /^dve_round_trip_mean_seconds\{server="all"\} (.+)$/m.exec(
      (await ask(address, "/metrics")).text,
    );
    if (found) return 1000 * Number(found[1]);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}
