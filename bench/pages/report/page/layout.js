/** Shows a document, and each later one in its place. */
/** @import { Block, Page, Widget } from "./types.js" */
import { figureWidget } from "./chart.js";
import { controlsWidget } from "./controls.js";
import { element } from "./dom.js";
import { ReplayWidget } from "./replay.js";
import { factsWidget, listingWidget, tableWidget } from "./tables.js";

/** @param {Page} page */
function headingOf({ kind, title, tags, verdict, tiles, explanation }) {
  return [
    element("p", { className: "kind" }, element("b", {}, "dve"), kind),
    element("h1", {}, title),
    element(
      "ul",
      { className: "tags" },
      ...tags.map(([name, value]) => element("li", {}, `${name} `, element("b", {}, value))),
    ),
    element(
      "div",
      { id: "verdict", className: verdict.tone },
      element("p", {}, element("strong", {}, verdict.label), " ", verdict.text),
      element("ul", {}, ...verdict.remarks.map(({ tone, text }) => element("li", { className: tone }, text))),
    ),
    element(
      "div",
      { className: "tiles" },
      ...tiles.map(({ label, value, unit, detail }) =>
        element(
          "div",
          {},
          element("span", {}, label),
          element("b", {}, value, " ", element("small", {}, unit)),
          element("span", {}, detail),
        ),
      ),
    ),
    element("p", { className: "explanation" }, explanation ?? ""),
  ];
}

/**
 * A block's widget, between its title and its caption.
 * @param {Block["type"]} type
 * @returns {Widget<Block>}
 */
function cardFor(type) {
  const makers = {
    table: tableWidget,
    facts: factsWidget,
    listing: listingWidget,
    figure: figureWidget,
    controls: controlsWidget,
    replay: () => new ReplayWidget(),
  };
  /** @type {Widget<Block>} */
  const widget = makers[type]();
  const title = element("h3", {});
  const caption = element("p", { className: "caption" });
  return {
    element: element("div", { className: `card ${type}` }, title, widget.element, caption),
    show(block) {
      title.textContent = block.title;
      caption.textContent = block.caption;
      widget.show(block);
    },
  };
}

export class Layout {
  header = element("header", {});
  /** @type {Map<string, Widget<Block>>} */
  cards = new Map();
  outline = "";

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
  }

  /** @param {Page} page */
  show(page) {
    document.title = `${page.title} – dve`;
    this.header.replaceChildren(...headingOf(page));
    const keys = page.sections.map(({ title, blocks }) =>
      blocks.map((block, i) => JSON.stringify([page.live, title, block.type === "figure" ? block.name : i])),
    );
    const cards = page.sections.map(({ blocks }, section) =>
      blocks.map((block, i) => this.card(keys[section][i], block.type)),
    );
    // Moving a card would take it from under the user's hand.
    if (this.outline !== keys.join()) this.arrange(page, cards);
    this.outline = keys.join();
    page.sections.forEach(({ blocks }, section) =>
      blocks.forEach((block, i) => cards[section][i].show(block)),
    );
  }

  /**
   * @param {string} key
   * @param {Block["type"]} type
   */
  card(key, type) {
    const card = this.cards.get(key) ?? cardFor(type);
    this.cards.set(key, card);
    return card;
  }

  /**
   * @param {Page} page
   * @param {Widget<Block>[][]} cards
   */
  arrange(page, cards) {
    const sections = page.sections.map(({ title }, i) =>
      element("section", {}, element("h2", {}, title), ...cards[i].map((card) => card.element)),
    );
    const files = page.live
      ? ""
      : " Each figure's data and gnuplot script are in figures/, beside this file.";
    this.root.replaceChildren(
      this.header,
      ...sections,
      element("footer", {}, `Made by dve ${page.version}.${files}`),
    );
  }
}
