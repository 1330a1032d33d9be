// Draws the grid that all_layers.py sends. Text only ever goes in as text nodes.

function draw({ rows, layers, name }, open) {
  const heads = layers.map((text) => element("th", { scope: "col" }, text));
  heads.forEach((head, layer) => head.setAttribute("aria-label", `Layer ${layer}`));
  const head = element("tr", {}, element("th", { scope: "col" }, "Layer"), ...heads);
  const lines = rows.map((row, number) => {
    const cells = row.cells.map(({ colour, mark, says }, layer) => {
      const title = `“${row.text}” at layer ${layer}: ${says}`;
      const cell = element("button", { type: "button", tabIndex: -1, title, className: mark });
      cell.setAttribute("aria-label", title);
      cell.style.backgroundColor = colour;
      Object.assign(cell.dataset, { row: number, layer });
      cell.onclick = () => open(...row.span, layer);
      return element("td", {}, cell);
    });
    const label = element("th", { scope: "row", title: [row.text, ...row.caveats].join("\n") });
    label.append(element("span", { translate: false }, row.label));
    if (row.caveats.length) label.append(element("i", { role: "img", ariaLabel: row.caveats.join(" ") }));
    return element("tr", {}, label, ...cells);
  });
  const table = element("table", { className: "span-map", ariaLabel: name });
  table.append(element("thead", {}, head), element("tbody", {}, ...lines));

  table.onkeydown = (event) => {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    const { row, layer } = event.target.dataset;
    cellOf(table, +row + step[0], +layer + step[1])?.focus();
  };
  table.addEventListener("focusin", ({ target }) => makeTabStop(table, target));
  return table;
}

const cellOf = (table, row, layer) => table.querySelector(`[data-row="${row}"][data-layer="${layer}"]`);

function makeTabStop(table, cell) {
  table.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
  cell.tabIndex = 0;
}

export default function ({ parentElement, data: { map, row, layer }, setTriggerValue }) {
  let table = parentElement.querySelector(".span-map");
  const drawn = JSON.stringify(map);
  if (table?.drawn !== drawn) {
    const fresh = draw(map, (...cell) => fresh.send("cell", cell));
    table ? table.replaceWith(fresh) : parentElement.append(fresh);
    table = Object.assign(fresh, { drawn });
  }
  table.send = setTriggerValue;
  table.querySelector("[aria-current]")?.removeAttribute("aria-current");
  cellOf(table, row, layer)?.setAttribute("aria-current", "true");
  table.querySelectorAll("thead th").forEach((head, n) => head.classList.toggle("chosen", n === layer + 1));
  if (!table.contains(document.activeElement)) makeTabStop(table, cellOf(table, row ?? 0, layer));
}
