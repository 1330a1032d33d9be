// One item of parts/rating_form.py. An answer stays in the page until the server has replied to it,
// and going back needs no server, so a lost connection loses nothing. Text goes in as text nodes.

const RATINGS = ["Not at all", "Somewhat", "Fully"];
const PARTS = ["Not at all", "Somewhat", "A great deal"];
const PATIENCE_MS = 6000;
const RESEND_MS = 300;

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
    question(`${side}_rating`, PARTS, "How much does ", element("span", { className: `child ${side}`, translate: false }, item[side]), " contribute?");
  return item.left ? [main, part("left"), part("right")] : [main];
}

function steps([name, number, total]) {
  return element("div", { className: "steps" }, element("progress", { max: total, value: number - 1 }), `${name} ${number} of ${total}`);
}

function build(item, current = item) {
  const sets = questions(item);
  const feedback = element("p", { className: "notice", role: "status", hidden: true, translate: false }, item.feedback ?? "");
  const status = element("small", { role: "status" });
  const back = element("button", { type: "button", className: "back", hidden: !item.previous }, "Back one ", element("kbd", {}, "B"));
  const next = element("button", { className: "next" });
  const heading = element("div", { className: "phrase", translate: false }, item.phrase ?? "Attention check");
  const form = element("form", { className: "rating", current }, heading, ...sets, feedback, element("footer", {}, back, status, next));
  if (item.step) form.prepend(steps(item.step));
  const started = performance.now();
  const value = (name) => Number(form.elements[name]?.value) || null;
  const open = () => sets.find((set) => !set.disabled && !set.querySelector(":checked"));
  let active, timer;

  function refresh(at = open()) {
    form.unanswered = null; // what was sent is no longer what is chosen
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
    back.hidden = !item.previous || Boolean(form.unanswered);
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
    back.hidden = true; // until the server replies, or this answer would be left behind
    status.textContent = "Saving…";
    timer = setTimeout(form.unlock, PATIENCE_MS, "Not saved yet. Check your connection, and press Next again.");
    const ratings = Object.fromEntries(["rating", "left_rating", "right_rating"].map((name) => [name, value(name)]));
    const response = { ...ratings, seconds: (performance.now() - started) / 1000 };
    form.unanswered = { id: item.id, back: item !== current, response, ticket: String(Math.random()) };
    form.send("answer", form.unanswered);
  };
  back.onclick = () => form.replaceWith(Object.assign(build(item.previous, item), { send: form.send }));
  form.onKey = (key) => {
    const at = active ? sets.indexOf(active) : sets.length;
    if (key === "Enter") form.requestSubmit();
    else if (key === "b" && !back.hidden) back.click();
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
  let form = parentElement.querySelector("form.rating");
  if (form?.unanswered && form.unanswered.ticket !== item.ticket) {
    form.send = setTriggerValue;
    return void setTimeout(() => form.unanswered && form.send("answer", form.unanswered), RESEND_MS);
  }
  const corrected = form?.unanswered?.back && item.saved;
  if (form) form.unanswered = null;
  if (!item.id) return void form?.remove();
  if (corrected || form?.current?.id !== item.id || form.current.phrase !== item.phrase) {
    const fresh = build(item);
    form ? form.replaceWith(fresh) : parentElement.append(fresh);
    if (form && fresh.getBoundingClientRect().top < 60) fresh.scrollIntoView({ block: "start" });
    form = fresh;
  }
  form.send = setTriggerValue;
  form.unlock();
}
