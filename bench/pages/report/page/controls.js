/** Acts on a watched run. */
/** @import { Controls, Tone, Widget } from "./types.js" */
import { element } from "./dom.js";

const REST_MS = 1000; // after an action, so that a double click is one action
const NO_TOKEN = "The controls need the token: open the whole address that dve printed.";

const controlFields = element("fieldset", { className: "toolbar" });
const answerLine = element("p", { id: "answer", className: "status", role: "status" });
const conditions = { running: false, connected: true, idle: true };

function pageToken() {
  return new URLSearchParams(location.hash.slice(1)).get("token");
}

/**
 * @param {Tone} tone
 * @param {string} text
 */
function sayAnswer(tone, text) {
  answerLine.className = `status ${tone}`;
  answerLine.textContent = text;
}

/** @param {Partial<typeof conditions>} changes */
function setConditions(changes) {
  Object.assign(conditions, changes);
  controlFields.disabled = !pageToken() || Object.values(conditions).includes(false);
  if (!pageToken()) sayAnswer("warning", NO_TOKEN);
  else if (answerLine.textContent === NO_TOKEN) sayAnswer("plain", "");
}

/** @param {boolean} connected */
export function setConnected(connected) {
  setConditions({ connected });
}

/** @param {string} action as the option `at` takes it, without a time */
export async function act(action) {
  if (controlFields.disabled) return;
  setConditions({ idle: false });
  sayAnswer("plain", `Asking for ${action}…`);
  try {
    const headers = { Authorization: `Bearer ${pageToken()}` };
    const response = await fetch("/act", { method: "POST", headers, body: action });
    if (!response.ok) sayAnswer("bad", `Refused: ${await response.text()}`);
  } catch {
    sayAnswer("bad", `No answer came for ${action}.`);
  }
  setTimeout(setConditions, REST_MS, { idle: true });
}

/**
 * Lists the names under a prompt, which is what shows when the chosen one has gone: never another name.
 * Leaves the list alone if nothing changed, since the user may have it open.
 * @param {HTMLSelectElement} select
 * @param {string} prompt
 * @param {string[]} names
 */
function listChoices(select, prompt, names) {
  if (["", ...names].join("\n") === Array.from(select.options, ({ value }) => value).join("\n")) return;
  const options = names.map((name) => new Option(name, name, false, name === select.value));
  select.replaceChildren(new Option(prompt, ""), ...options);
}

function serverControls() {
  const list = element("select", { ariaLabel: "Server", onchange: () => enable() });
  const buttons = ["Drain", "Kill"].map((name) =>
    element(
      "button",
      {
        onclick() {
          act(`${name.toLowerCase()}:${list.value}`);
          list.value = "";
          enable();
        },
      },
      name,
    ),
  );
  const enable = () => buttons.forEach((button) => (button.disabled = !list.value));
  return {
    element: element("span", { className: "group" }, list, ...buttons),
    show(/** @type {Controls} */ { servers }) {
      listChoices(list, servers.length ? "Choose a server" : "No server", servers);
      enable();
    },
  };
}

function strategyControls() {
  const list = element("select", { ariaLabel: "Strategy", onchange: () => enable() });
  const change = element("button", { onclick: () => act(`alloc:${list.value}`) }, "Switch strategy");
  const balance = element("button", { onclick: () => act("alloc:balance") }, "Balance the load");
  let inUse = "";
  const enable = () => (change.disabled = !list.value || list.value === inUse);
  return {
    element: element("span", { className: "group" }, list, change),
    balance,
    show(/** @type {Controls} */ { strategies, strategy }) {
      listChoices(list, "Choose a strategy", strategies);
      if (strategy !== inUse) list.value = strategies.includes(strategy) ? strategy : "";
      inUse = strategy;
      balance.disabled = strategy === "balance";
      enable();
    },
  };
}

function crowdControls() {
  const [x, y] = ["x", "y"].map((axis) =>
    element("input", { type: "number", step: "any", required: true, placeholder: axis }),
  );
  [x.ariaLabel, y.ariaLabel] = ["Crowd x", "Crowd y"];
  const form = element("form", { className: "group" }, x, y, element("button", {}, "Gather a crowd"));
  form.onsubmit = (event) => {
    event.preventDefault();
    act(`crowd:${x.valueAsNumber},${y.valueAsNumber}`);
  };
  return form;
}

/** @returns {Widget<Controls>} */
export function controlsWidget() {
  const [servers, strategies] = [serverControls(), strategyControls()];
  const add = element("button", { onclick: () => act("add-server") }, "Add a server");
  controlFields.append(
    element("span", { className: "group" }, strategies.balance, add),
    servers.element,
    strategies.element,
    crowdControls(),
  );
  let answered = 0;
  return {
    element: element("div", {}, answerLine, controlFields),
    show(controls) {
      servers.show(controls);
      strategies.show(controls);
      if (controls.answer.number !== answered) sayAnswer(controls.answer.tone, controls.answer.text);
      answered = controls.answer.number;
      setConditions({ running: controls.enabled });
    },
  };
}
