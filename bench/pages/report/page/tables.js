/** @import { Facts, Listing, Table, Widget } from "./types.js" */
import { element } from "./dom.js";
import { isPrinting, onMediumChange } from "./paper.js";

const LONG_TABLE = 24;

/**
 * @param {Table["rows"][0]["cells"][0]} cell
 * @param {Table["columns"][0]} column
 */
function tableCell(cell, column) {
  const made = element("td", { className: column.unit === null ? "words" : "number" }, cell.text);
  if (cell.detail) made.append(element("small", {}, cell.detail));
  if (cell.tone) made.classList.add(cell.tone);
  if (cell.colour) {
    const dot = element("span", { className: "dot" });
    dot.style.background = cell.colour;
    made.prepend(dot);
  }
  return made;
}

/**
 * @param {Table} block
 * @param {number[]} shown indexes of columns
 */
function tableOf({ columns, rows }, shown) {
  const headings = shown.map((i) =>
    element(
      "th",
      { scope: "col", className: columns[i].unit === null ? "words" : "number" },
      columns[i].title,
      element("small", {}, columns[i].unit ?? ""),
    ),
  );
  const lines = rows.map(({ total, cells }) =>
    element(
      "tr",
      { className: total ? "total" : "" },
      ...shown.map((i) => tableCell(cells[i] ?? { text: "" }, columns[i])),
    ),
  );
  return element(
    "table",
    {},
    element("thead", {}, element("tr", {}, ...headings)),
    element("tbody", {}, ...lines),
  );
}

/**
 * Paper does not scroll, so the columns that do not fit go into further tables, each with the first column again.
 * @param {HTMLElement} holder
 * @param {Table} block
 */
function splitToFit(holder, block) {
  const widths = Array.from(
    holder.querySelectorAll("th"),
    (heading) => heading.getBoundingClientRect().width,
  );
  const parts = [[0]];
  let taken = widths[0];
  for (let i = 1; i < widths.length; i++) {
    if (i > 1 && taken + widths[i] > holder.clientWidth) {
      parts.push([0]);
      taken = widths[0];
    }
    parts[parts.length - 1].push(i);
    taken += widths[i];
  }
  holder.replaceChildren(...parts.map((part) => tableOf(block, part)));
}

/** @returns {Widget<Table>} */
export function tableWidget() {
  const holder = element("div", { className: "scroller", tabIndex: 0 });
  /** @type {Table} */
  let latest;
  /** @param {Table} block */
  function show(block) {
    latest = block;
    holder.classList.toggle("long", block.rows.length > LONG_TABLE);
    holder.replaceChildren(tableOf(block, [...block.columns.keys()]));
    if (isPrinting() && holder.scrollWidth > holder.clientWidth) splitToFit(holder, block);
  }
  onMediumChange(() => show(latest));
  return { element: holder, show };
}

/** @returns {Widget<Facts>} */
export function factsWidget() {
  const list = element("dl", {});
  return {
    element: list,
    show({ items }) {
      list.replaceChildren(
        ...items.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]),
      );
    },
  };
}

/** @returns {Widget<Listing>} */
export function listingWidget() {
  const listing = element("pre", {});
  return {
    element: listing,
    show({ text }) {
      listing.textContent = text;
    },
  };
}
