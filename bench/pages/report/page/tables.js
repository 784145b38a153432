/** @import { Facts, Listing, Table, Widget } from "./types.js" */
import { element } from "./dom.js";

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

/** @returns {Widget<Table>} */
export function tableWidget() {
  const table = element("table", {});
  return {
    element: element("div", { className: "scroller", tabIndex: 0 }, table),
    show({ columns, rows }) {
      const headings = columns.map(({ title, unit }) =>
        element(
          "th",
          { scope: "col", className: unit === null ? "words" : "number" },
          title,
          element("small", {}, unit ?? ""),
        ),
      );
      const lines = rows.map(({ total, cells }) =>
        element(
          "tr",
          { className: total ? "total" : "" },
          ...cells.slice(0, columns.length).map((cell, i) => tableCell(cell, columns[i])),
        ),
      );
      table.parentElement?.classList.toggle("long", rows.length > LONG_TABLE);
      table.replaceChildren(
        element("thead", {}, element("tr", {}, ...headings)),
        element("tbody", {}, ...lines),
      );
    },
  };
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
  const listing = element("pre", { tabIndex: 0 });
  return {
    element: listing,
    show({ text }) {
      listing.textContent = text;
    },
  };
}
