// @ts-check
// A click on a column's heading sorts the table by that column.
const table = /** @type {HTMLTableElement} */ (document.querySelector("table"));
const headings = [...table.rows[0].cells];

/** @type {(a: HTMLElement, b: HTMLElement) => number} */
const compareCells = (a, b) =>
  a.dataset.value ? Number(a.dataset.value) - Number(b.dataset.value) : (a.textContent ?? "").localeCompare(b.textContent ?? "");

for (const [column, heading] of headings.entries()) {
  heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const body = table.tBodies[0];
    const rows = [...body.rows].sort((a, b) => sign * compareCells(a.cells[column], b.cells[column]));
    body.replaceChildren();
    for (const row of rows) body.append(row);
  });
}
