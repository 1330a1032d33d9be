// Draws the units that chips.py sends. Text only ever goes in as text nodes.
// A span is made by dragging from one word to another, or by pressing one and then the other.

const HINT = "Drag or click words to pool them.";
const NEXT = "Now pick the span’s other end, or the same word again.";

function button(className, id, label, ...children) {
  const node = element("button", { className }, ...children);
  Object.assign(node, { type: "button", tabIndex: -1 });
  node.dataset.id = id;
  if (label) node.setAttribute("aria-label", (node.title = label));
  return node;
}

function chip(unit) {
  const parts = unit.text.split(/(\n)/).map((s) => (s === "\n" ? element("span", { className: "newline" }, s) : s));
  const node = button("chip", `chip${unit.start}`, unit.text.trim() ? "" : "White space", ...parts);
  node.classList.toggle("spaced", /^ \S/.test(unit.text));
  node.disabled = unit.fixed;
  if (unit.end - unit.start > 1) {
    node.dataset.tokens = unit.end - unit.start;
    node.title = `${node.dataset.tokens} tokens that share a character`;
  }
  return node;
}

function drawRow(units, edit) {
  const row = element("div", { className: "chips" });
  row.translate = false;
  row.setAttribute("role", "toolbar");
  row.setAttribute("aria-label", "The prompt’s tokens. Arrow keys move, and Enter picks a word");
  let [span, first] = [element("span", { className: "span" }), 0];
  units.forEach((unit, index) => {
    span.append(chip(unit));
    if (unit.closes) {
      const { start } = units[first];
      span.classList.toggle("pooled", unit.end - start > 1);
      if (index > first) {
        const text = units.slice(first, index + 1).map((each) => each.text).join("").trim();
        const undo = button("unpool", `unpool${unit.end}`, `Stop pooling “${text}”`);
        undo.onclick = () => edit("unpool", start, unit.end);
        span.append(undo);
      }
      row.append(span);
      [span, first] = [element("span", { className: "span" }), index + 1];
    }
    const next = units[index + 1];
    if (!next) return;
    const label = `${unit.closes ? "Merge" : "Split"} “${unit.text.trim()}” and “${next.text.trim()}”`;
    const gap = button(`gap ${unit.closes ? "merge" : "split"}`, `gap${unit.end}`, label);
    gap.disabled = unit.fixed || next.fixed;
    gap.onclick = () => edit("gap", unit.end);
    (unit.closes ? row : span).append(gap);
  });
  return row;
}

function letWordsBePicked(row, hint, units, edit) {
  const chips = [...row.querySelectorAll(".chip")];
  let [anchor, pressed, dragged] = [null, null, false];

  const reach = (...ends) => {
    let [first, last] = [Math.min(...ends), Math.max(...ends)];
    while (units[first].joined) first--;
    while (units[last + 1]?.joined) last++;
    return [first, last];
  };
  const mark = (...ends) => {
    const [first, last] = ends.length ? reach(...ends) : [];
    chips.forEach((node, index) => node.classList.toggle("picked", first <= index && index <= last));
    hint.textContent = anchor === null ? HINT : NEXT;
  };
  const cancel = () => {
    anchor = pressed = null;
    mark();
  };
  const finish = (...ends) => {
    const [first, last] = reach(...ends);
    cancel();
    if (units[last].end - units[first].start > 1) edit("pool", units[first].start, units[last].end);
    else hint.textContent = "That word is one token. Pick two or more.";
  };
  const unitOf = (node) => {
    const index = chips.indexOf(node?.closest(".chip:enabled"));
    return index < 0 ? null : index;
  };

  // A finger's events all go to where it came down, so the chip under it is found by position.
  row.onpointerdown = (event) => {
    const index = event.button ? null : unitOf(event.target);
    [pressed, dragged] = [index === null ? null : [index, index], false];
    if (pressed) chips[index].setPointerCapture(event.pointerId);
  };
  row.onpointermove = (event) => {
    const index = unitOf(document.elementFromPoint(event.clientX, event.clientY));
    if (index === null) return;
    if (pressed) mark(pressed[0], (pressed[1] = index));
    else if (anchor !== null) mark(anchor, index);
  };
  row.onpointerup = () => {
    const ends = pressed;
    pressed = null;
    dragged = Boolean(ends) && ends[0] !== ends[1];
    if (dragged) finish(...ends);
  };
  row.onpointercancel = cancel;
  row.onclick = (event) => {
    const index = unitOf(event.target);
    if (index === null || (dragged && event.detail)) return;
    if (anchor === null) mark((anchor = index));
    else finish(anchor, index);
  };
  row.onkeydown = (event) => {
    if (event.key === "Escape") return cancel();
    const stops = [...row.querySelectorAll(anchor === null ? "button:enabled" : ".chip:enabled")];
    const at = stops.indexOf(event.target);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: stops.length - 1 }[event.key];
    if (!stops[to]) return;
    event.preventDefault();
    stops[to].focus();
    if (anchor !== null) mark(anchor, unitOf(stops[to]));
  };
  row.addEventListener("focusin", ({ target }) => {
    row.querySelectorAll("button").forEach((node) => (node.tabIndex = node === target ? 0 : -1));
  });
}

// Streamlit sends a text area on Ctrl+Enter or on leaving it. Here Enter does, and Shift+Enter breaks the line.
function sendOnEnter(event) {
  const plain = event.key === "Enter" && !(event.shiftKey || event.ctrlKey || event.metaKey || event.isComposing);
  if (!plain || !event.target.matches(".st-key-prompt--live textarea")) return;
  event.preventDefault();
  event.target.blur();
  event.target.focus();
}

export default function ({ parentElement, data: units, setTriggerValue }) {
  if (!window.capSendsOnEnter) document.addEventListener("keydown", (window.capSendsOnEnter = sendOnEnter));
  const old = parentElement.querySelector(".picker");
  const drawn = JSON.stringify(units);
  if (old) old.send = setTriggerValue;
  if (old?.drawn === drawn) return;

  const edit = (...change) => picker.send("edit", change);
  const [row, hint] = [drawRow(units, edit), element("small", { className: "hint" }, HINT)];
  const picker = Object.assign(element("div", { className: "picker" }, row, hint), { drawn, send: setTriggerValue });
  hint.setAttribute("aria-live", "polite");
  letWordsBePicked(row, hint, units, edit);

  const focused = old?.contains(document.activeElement) && document.activeElement.dataset.id;
  old ? old.replaceWith(picker) : parentElement.append(picker);
  const stop = row.querySelector(`[data-id="${focused}"]`) ?? row.querySelector("button:enabled");
  if (stop) stop.tabIndex = 0;
  if (focused) stop?.focus();
}
