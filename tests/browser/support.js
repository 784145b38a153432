/** A scratch folder, the built programs, and headless Chromium with an eye on its console and requests. */
/** @import { Browser, Page } from "playwright-core" */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "playwright-core";

export const PATIENCE_MS = 90_000;
export const scratch = mkdtempSync(join(tmpdir(), "dve-browser-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/**
 * @param {string} words split at spaces
 * @param {...string} more arguments, as they are
 */
export function dve(words, ...more) {
  execFileSync("dve", [...words.split(" "), ...more], { cwd: scratch, stdio: "pipe" });
}

/** @param {...string} path within the scratch folder */
export function readText(...path) {
  return readFileSync(join(scratch, ...path), "utf8");
}

export function launchBrowser() {
  return chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Shows the page to `inspect`, and then fails if it logged an error or asked for anything outside itself.
 * @param {Browser} browser
 * @param {string} address
 * @param {(page: Page) => Promise<void>} inspect
 * @param {RegExp} [expected] an error that the test provokes
 */
export async function visit(browser, address, inspect, expected) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 900 } });
  const own = address.startsWith("file:") ? address : `${new URL(address).origin}/`;
  /** @type {string[]} */
  const complaints = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on(
    "console",
    (message) => ["error", "warning"].includes(message.type()) && complaints.push(message.text()),
  );
  page.on("pageerror", (error) => complaints.push(`${error.stack}`));
  page.on(
    "request",
    (request) => request.url().startsWith(own) || complaints.push(`asked for ${request.url()}`),
  );
  try {
    await page.goto(address);
    await inspect(page);
  } finally {
    await page.close();
    assert.deepEqual(
      complaints.filter((complaint) => !expected?.test(complaint)),
      [],
    );
  }
}

/**
 * @param {Page} page
 * @param {string} selector
 * @param {string | RegExp} text
 */
export function awaitText(page, selector, text) {
  return page.locator(selector, { hasText: text }).first().waitFor();
}

/**
 * @param {Page} page
 * @param {string} id of a canvas
 */
export function picture(page, id) {
  return page.locator(`#${id}`).evaluate((/** @type {HTMLCanvasElement} */ canvas) => canvas.toDataURL());
}
