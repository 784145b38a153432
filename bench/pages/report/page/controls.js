/** Acts on a watched run. */
/** @import { Controls, Widget } from "./types.js" */
import { element, offer } from "./dom.js";

const answer = element("p", { id: "answer", className: "status", role: "status" });

/** @param {string} action as the option `at` takes it, without a time */
export async function act(action) {
  const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? "";
  try {
    const headers = { Authorization: `Bearer ${token}` };
    const response = await fetch("/act", { method: "POST", headers, body: action });
    answer.textContent = response.ok ? "" : await response.text();
  } catch {
    answer.textContent = "The run does not answer.";
  }
}

/**
 * @param {string} name
 * @param {() => string} action
 */
function actionButton(name, action) {
  return element("button", { onclick: () => act(action()) }, name);
}

/** @returns {Widget<Controls>} */
export function controlsWidget() {
  const server = element("select", { ariaLabel: "Server" });
  const strategy = element("select", { ariaLabel: "Strategy" });
  const groups = [
    [actionButton("Add a server", () => "add-server")],
    [
      server,
      actionButton("Drain", () => `drain:${server.value}`),
      actionButton("Kill", () => `kill:${server.value}`),
    ],
    [strategy, actionButton("Switch strategy", () => `alloc:${strategy.value}`)],
  ];
  const fields = element(
    "fieldset",
    { className: "toolbar" },
    ...groups.map((group) => element("span", { className: "group" }, ...group)),
  );
  return {
    element: element("div", {}, fields, answer),
    show({ enabled, servers, strategies, first }) {
      fields.disabled = !enabled;
      offer(server, servers);
      offer(strategy, strategies, first);
    },
  };
}
