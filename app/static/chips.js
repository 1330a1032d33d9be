// Draws the units that parts/chips.py sends. Text only ever goes in as text nodes.

function element(name, className, ...children) {
  const node = document.createElement(name);
  node.className = className;
  node.append(...children);
  return node;
}

function chip(unit) {
  const parts = unit.text.split(/(\n)/).map((s) => (s === "\n" ? element("span", "newline", s) : s));
  const node = element("span", "chip", ...parts);
  if (unit.tokens > 1) {
    node.dataset.tokens = unit.tokens;
    node.title = `${unit.tokens} tokens that share a character`;
  }
  return node;
}

export default function ({ parentElement, data: units, setTriggerValue }) {
  const old = parentElement.querySelector(".chips");
  const focused = old?.contains(document.activeElement) && document.activeElement.dataset.gap;
  const row = element("div", "chips");
  let span = element("span", "span");
  let size = 0;

  units.forEach((unit, index) => {
    span.append(chip(unit));
    size += unit.tokens;
    if (unit.closes) {
      span.classList.toggle("pooled", size > 1);
      row.append(span);
      [span, size] = [element("span", "span"), 0];
    }
    const next = units[index + 1];
    if (!next) return;
    const gap = element("button", `gap ${unit.closes ? "merge" : "split"}`);
    gap.title = `${unit.closes ? "Merge" : "Split"} “${unit.text.trim()}” and “${next.text.trim()}”`;
    gap.setAttribute("aria-label", gap.title);
    gap.dataset.gap = unit.end;
    gap.disabled = unit.fixed;
    gap.onclick = () => setTriggerValue("gap", unit.end);
    (unit.closes ? row : span).append(gap);
  });

  old ? old.replaceWith(row) : parentElement.append(row);
  if (focused) row.querySelector(`[data-gap="${focused}"]`)?.focus();
}
