// Shows a step of a study, and sends its answer. An answer stays in the page until the server has
// replied to it, and going back needs no server, so a lost connection loses nothing.

const PATIENCE_MS = 6000;
const RESEND_MS = 300;
const DOUBLE_PRESS_MS = 600; // an Enter meant for the last screen must not give consent
const WATCH_MS = 250;
const DOUBLE_TAP_MS = 400;
const FINGER_PX = 40;

function build(root, screen, wentBack) {
  const { words } = root.data;
  const problem = element("p", { hidden: true });
  const status = element("small", { role: "status" });
  const next = element("button", { className: "next" });
  const back = element("button", { type: "button", className: "back" }, words.back, element("kbd", { ariaHidden: true }, "B"));
  const form = element("form", { className: "rating", noValidate: true, tabIndex: -1, shownAt: performance.now() });
  let timer;

  form.relabel = (text) => next.replaceChildren(text, element("kbd", { ariaHidden: true }, words.enter_key));
  form.complain = (text) => Object.assign(problem, { textContent: text, hidden: !text, className: text && "notice error", role: text ? "alert" : null });
  form.unlock = (text) => {
    clearTimeout(timer);
    form.classList.remove("busy");
    status.textContent = "";
    back.hidden = wentBack || !root.data.previous || Boolean(root.pending);
    if (text && text !== screen.text) form.complain(text);
  };
  function frame(content, action, other = "") {
    const step = screen.step && element("div", { className: "steps" }, element("progress", { max: screen.step.total, value: screen.step.done, ariaHidden: true }), screen.step.text);
    const offline = element("p", { className: "notice warning offline", ariaLive: "assertive" }, words.offline);
    const row = action ? element("div", {}, back, other, status, next) : "";
    form.relabel(action);
    form.append(step ?? "", ...content, element("footer", {}, offline, problem, row));
    return form;
  }
  function send(response) {
    form.classList.add("busy");
    form.complain("");
    back.hidden = true; // until the server replies, or this answer would be left behind
    status.textContent = words.saving;
    timer = setTimeout(form.unlock, isConnected() ? PATIENCE_MS : 0, words.not_saved_yet);
    root.pending = { id: screen.id, back: wentBack, response, ticket: String(Math.random()) };
    root.send("answer", root.pending);
  }
  SCREENS[screen.kind](screen, { words, frame, send, complain: form.complain, isPreview: !root.data.whole_page });
  form.addEventListener("input", () => (root.pending = null)); // what was sent is no longer what is chosen
  back.onclick = () => {
    root.unfinished = { id: screen.id, ...form.entered?.() };
    show(root, root.data.previous, true);
  };
  form.goBack = () => !back.hidden && (back.click(), true);
  form.onsubmit = (event) => {
    event.preventDefault();
    const response = !form.classList.contains("busy") && form.response?.();
    if (response) send(response);
  };
  return form;
}

function show(root, screen, wentBack = false) {
  const { words, title, name, keep_address } = root.data;
  const isFirst = !root.form;
  const resumed = !wentBack && root.unfinished?.id === screen.id ? root.unfinished : {};
  const form = (root.form = build(root, { ...screen, ...resumed }, wentBack));
  const help = screen.kind === "item" && screen.guide ? element("details", {}, element("summary", {}, words.instructions), ...guideOf(screen.guide)) : "";
  const who = words.taking_part.split("{id}").flatMap((part, at) => (at ? [element("bdi", { translate: false }, name), part] : [part]));
  const footnote = name ? element("small", { className: "who" }, ...who, keep_address ? ` ${words.keep_address}` : "") : "";
  root.replaceChildren(title ? element("h1", {}, title) : "", form, help, footnote);
  root.dataset.step = screen.kind;
  form.unlock();
  if (isFirst && !root.data.whole_page) return;
  (form.first ?? form).focus({ preventScroll: true });
  const top = root.closest(".st-key-with-comparison") ?? root;
  if (top.getBoundingClientRect().top < 0 || form.getBoundingClientRect().bottom > innerHeight) top.scrollIntoView({ block: "start" });
}

// An answer scrolls the page or brings the next screen, so the second tap of a double tap would
// land on something that the rater has not seen yet.
function ignoreDoubleTaps(root) {
  let isTouch, last;
  function onClick(event) {
    if (!event.detail || !event.target.closest("button, [type=radio]")) return; // a key gives no detail
    const isSoon = last && event.timeStamp - last.timeStamp < DOUBLE_TAP_MS;
    const isNear = last && Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < FINGER_PX;
    if (isTouch ? isSoon && isNear : event.detail > 1) {
      event.preventDefault();
      event.stopPropagation();
    } else last = event;
  }
  root.addEventListener("pointerdown", (event) => (isTouch = event.pointerType !== "mouse"), true);
  root.addEventListener("click", onClick, true);
}

// Streamlit believes that it is connected for minutes after a phone has lost its network.
function isConnected() {
  return navigator.onLine && Boolean(document.querySelector("[data-test-connection-state=CONNECTED]"));
}

function watchConnection(root) {
  const timer = setInterval(() => {
    if (!root.isConnected) return clearInterval(timer);
    root.classList.toggle("disconnected", !isConnected());
    // Streamlit's own message is hidden from a rater, but would swallow their taps while it is open.
    if (root.matches(".whole")) document.querySelector("[data-testid=stDialog] button[aria-label=Close]")?.click();
  }, WATCH_MS);
}

function newRoot(parent) {
  const root = parent.appendChild(element("div", { className: "rater" }));
  ignoreDoubleTaps(root);
  watchConnection(root);
  return root;
}

function onKey(event) {
  const form = document.querySelector("form.rating");
  const enter = event.key === "Enter";
  const typing = event.target.closest?.("input:not([type=radio]), textarea");
  const own = enter ? event.target.closest?.("button:not(.next), a, summary") || (typing && !form?.contains(typing)) : typing;
  if (!form || own || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!enter && event.key !== "Backspace" && !/^\w$/.test(event.key)) return;
  const key = event.key.length > 1 ? event.key : event.key.toLowerCase();
  const waits = event.repeat || form.classList.contains("busy") || (form.deliberate && performance.now() - form.shownAt < DOUBLE_PRESS_MS);
  if (enter && !waits) form.requestSubmit();
  if (enter || waits || (key === "b" && form.goBack()) || form.onKey?.(key)) event.preventDefault();
}

export default function ({ parentElement, data, setTriggerValue }) {
  document.removeEventListener("keydown", window.capRatingKeys);
  document.addEventListener("keydown", (window.capRatingKeys = onKey));
  if (data.cookie) document.cookie = data.cookie;
  const root = parentElement.querySelector(".rater") ?? newRoot(parentElement);
  root.send = setTriggerValue;
  if (root.pending && root.pending.ticket !== data.ticket) {
    return void setTimeout(() => root.pending && root.send("answer", root.pending), RESEND_MS);
  }
  const corrected = root.pending?.back && data.saved;
  const drawn = JSON.stringify([data.screen, data.words]);
  Object.assign(root, { data, pending: null, lang: data.language, dir: data.direction });
  root.classList.toggle("whole", Boolean(data.whole_page));
  if (data.whole_page) Object.assign(document.documentElement, { lang: data.language, dir: data.direction });
  if (corrected || drawn !== root.drawn) show(root, data.screen);
  root.drawn = drawn;
  root.form.unlock(data.error);
}
