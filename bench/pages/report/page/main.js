/** @import { Page } from "./types.js" */
import { Layout } from "./layout.js";

const POLL_MS = 400;

/**
 * Asks for the next document only once it has shown the last, so a slow browser merely sees fewer.
 * @param {Layout} layout
 * @param {Page} page
 */
async function follow(layout, page) {
  layout.show(page);
  while (page.live) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    try {
      page = await (await fetch("/state")).json();
    } catch {
      const text = "The run no longer answers. If it finished, its folder has report.html.";
      layout.show({ ...page, verdict: { tone: "warning", label: "Disconnected", text, remarks: [] } });
      return;
    }
    layout.show(page);
  }
}

follow(
  new Layout(/** @type {HTMLElement} */ (document.querySelector("main"))),
  JSON.parse(document.getElementById("page")?.textContent ?? ""),
);
