// One item of parts/rating_form.py. Choices stay in the page until the server shows another item,
// so a failed save or a lost connection leaves them on screen. Text only goes in as text nodes.

const RATINGS = ["Not at all", "Somewhat", "Fully"];
const PARTS = ["Not at all", "Somewhat", "A great deal"];
const PATIENCE_MS = 6000;

function element(name, properties, ...children) {
  const node = Object.assign(document.createElement(name), properties);
  node.append(...children);
  return node;
}

function option(name, value, text) {
  const input = element("input", { type: "radio", name, value });
  return element("label", { className: `option-${value}` }, input, element("kbd", {}, value), text);
}

function question(name, words, ...legend) {
  const options = words.map((text, index) => option(name, index + 1, text));
  return element("fieldset", { name: `${name}-set` }, element("legend", {}, ...legend), ...options);
}

function questions(item) {
  const asked = item.expected
    ? `This is an attention check. Please choose “${RATINGS[item.expected - 1]}”.`
    : "How far does its meaning follow from its words?";
  const main = question("rating", RATINGS, asked);
  main.append(option("rating", 0, "Does not make sense"));
  const part = (side) =>
    question(`${side}_rating`, PARTS, "How much does ", element("span", { className: `child ${side}` }, item[side]), " contribute?");
  return item.left ? [main, part("left"), part("right")] : [main];
}

function build(item) {
  const sets = questions(item);
  const feedback = element("p", { className: "notice", role: "status", hidden: true }, item.feedback ?? "");
  const status = element("small", { role: "status" });
  const back = element("button", { type: "button", className: "back", hidden: !item.back }, "Back one ", element("kbd", {}, "B"));
  const next = element("button", { className: "next" });
  const heading = element("div", { className: "phrase" }, item.phrase ?? "Attention check");
  const form = element("form", { className: "rating" }, heading, ...sets, feedback, element("footer", {}, back, status, next));
  const started = performance.now();
  const value = (name) => Number(form.elements[name]?.value) || null;
  const open = () => sets.find((set) => !set.disabled && !set.querySelector(":checked"));
  let active, timer;

  function refresh(at = open()) {
    sets.slice(1).forEach((set) => (set.disabled = form.elements.rating.value === "0"));
    active = at && !at.disabled ? at : open();
    sets.forEach((set) => set.classList.toggle("active", set === active));
    next.disabled = Boolean(open());
    next.replaceChildren(item.feedback && feedback.hidden ? "Check " : "Next ", element("kbd", {}, "Enter"));
  }
  form.unlock = (message = "") => {
    clearTimeout(timer);
    form.classList.remove("busy");
    status.textContent = message;
  };
  form.onchange = () => refresh();
  form.onsubmit = (event) => {
    event.preventDefault();
    if (open() || form.classList.contains("busy")) return;
    if (item.feedback && feedback.hidden) {
      feedback.hidden = false;
      return refresh();
    }
    form.classList.add("busy");
    status.textContent = "Saving…";
    timer = setTimeout(form.unlock, PATIENCE_MS, "Not saved yet. Check your connection, and press Next again.");
    const ratings = Object.fromEntries(["rating", "left_rating", "right_rating"].map((name) => [name, value(name)]));
    form.send("answer", { id: item.id, response: { ...ratings, seconds: (performance.now() - started) / 1000 } });
  };
  back.onclick = () => form.send("back", item.id);
  form.onKey = (key) => {
    const at = active ? sets.indexOf(active) : sets.length;
    if (key === "Enter") form.requestSubmit();
    else if (key === "b" && item.back) back.click();
    else if (key === "Backspace") refresh(sets[form.elements.rating.value === "0" ? 0 : Math.max(at - 1, 0)]);
    else if (/^[0-3]$/.test(key)) {
      const set = key === "0" ? sets[0] : (active ?? sets.findLast((each) => !each.disabled));
      set.querySelector(`[value="${key}"]`).checked = true;
      refresh(sets[sets.indexOf(set) + 1]);
    } else return false;
    return true;
  };
  for (const [name, given] of Object.entries(item.given ?? {})) {
    if (form.elements[name] && (given || name === "rating")) form.elements[name].value = given ?? 0;
  }
  refresh(sets[0]);
  return form;
}

function onKey(event) {
  const form = document.querySelector("form.rating");
  const own = event.target.closest?.(event.key === "Enter" ? "button:not(.next), a, summary, input:not([type=radio])" : "input:not([type=radio]), textarea");
  if (!form || own || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (form.classList.contains("busy") || form.onKey(event.key === "B" ? "b" : event.key)) {
    if (event.key !== "Tab" && !/^F\d/.test(event.key)) event.preventDefault();
  }
}

export default function ({ parentElement, data: item, setTriggerValue }) {
  if (!window.capRatingKeys) document.addEventListener("keydown", (window.capRatingKeys = onKey));
  if (item.cookie) document.cookie = item.cookie;
  const identity = JSON.stringify([item.id, item.phrase]);
  let form = parentElement.querySelector("form.rating");
  if (form?.dataset.item !== identity) {
    const fresh = build(item);
    fresh.dataset.item = identity;
    form ? form.replaceWith(fresh) : parentElement.append(fresh);
    if (form && fresh.getBoundingClientRect().top < 60) fresh.scrollIntoView({ block: "start" });
    form = fresh;
  }
  form.send = setTriggerValue;
  form.unlock();
}
