/** @import { Page } from "./types.js" */
import { setConnected } from "./controls.js";
import { Layout } from "./layout.js";

const POLL_MS = 400;
const SILENCE_MS = 2500; // until the page says that it has no answer
const GIVE_UP_MS = 20_000; // until it asks anew

/**
 * Keeps the last figures in view, but not as if they were current.
 * @param {Layout} layout
 * @param {Page} page
 * @param {boolean} connected
 */
function present(layout, page, connected) {
  const text =
    "These figures are old, and the controls are off until dve answers again. " +
    "If the run has finished, its folder has report.html.";
  setConnected(connected);
  document.body.classList.toggle("stale", !connected);
  layout.show(
    connected ? page : { ...page, verdict: { tone: "warning", label: "Disconnected", text, remarks: [] } },
  );
}

/** @returns {Promise<Page | undefined>} */
function fetchPage() {
  return fetch("/state", { signal: AbortSignal.timeout(GIVE_UP_MS) })
    .then((response) => response.json())
    .catch(() => undefined);
}

/**
 * Asks for the next document only once it has shown the last, so a slow browser merely sees fewer.
 * @param {Layout} layout
 * @param {Page} page
 */
async function follow(layout, page) {
  layout.show(page);
  while (page.live) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    const silence = setTimeout(present, SILENCE_MS, layout, page, false);
    const next = await fetchPage();
    clearTimeout(silence);
    if (next?.live && next.live !== page.live) return location.reload();
    page = next ?? page;
    present(layout, page, next !== undefined);
  }
}

follow(
  new Layout(/** @type {HTMLElement} */ (document.querySelector("main"))),
  JSON.parse(document.getElementById("page")?.textContent ?? ""),
);
