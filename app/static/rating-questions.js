// The questions about one item. widgets/rating_form.py joins this file to the other two.

const SKIPPED = "skip";

// A form's inputs hide its own properties of the same name, so a question called "focus" or
// "append" would break it.
const inputName = (question) => `answer-${question.name}`;

function marked(pieces, properties) {
  const parts = pieces.map((text, at) => (at % 2 ? element("mark", {}, text) : text));
  return element("div", { ...properties, translate: false, dir: "auto" }, ...parts);
}

// A scale whose points all have labels shows those, and any other its numbers.
function buttons(question) {
  const { kind, answers } = question;
  const worded = answers.every(([, label]) => label);
  const keys = answers.map(([value], at) => String(kind === "scale" ? value : at + 1));
  const hasKeys = keys.every((key) => key.length === 1);
  const option = (value, key, text, className = "") => {
    const input = element("input", { type: "radio", name: inputName(question), value, answerKey: key });
    return element("label", { className }, input, key && text !== key ? element("kbd", { ariaHidden: true }, key) : "", text);
  };
  const row = answers.map(([value, label], at) => {
    const made = option(at, hasKeys ? keys[at] : "", worded ? label : String(value));
    if (label && !worded) made.firstChild.ariaLabel = `${value}: ${label}`;
    return made;
  });
  const parts = [element("div", { className: worded ? "worded" : "numbered" }, ...row), worded ? "" : legendOf(question)];
  if (question.skip) parts.push(option(SKIPPED, keys.includes("0") ? "x" : "0", question.skip, "skip"));
  return parts;
}

function legendOf({ labels, range }) {
  const named = labels.map(([point, label]) => element("span", { className: point === range[1] ? "last" : "" }, `${point}: ${label}`));
  return element("small", { className: "ends" }, ...named);
}

function typedAnswer(question, ariaLabel) {
  const [min, max] = question.range;
  const kind = question.kind === "scale" ? { type: "number", min, max, step: 1, placeholder: `${min} – ${max}` } : { type: "text", maxLength: 300, dir: "auto" };
  return [element("input", { ...kind, name: inputName(question), ariaLabel, autocomplete: "off" }), question.labels.length ? legendOf(question) : ""];
}

function fieldset(question, words) {
  const subject = () => element("bdi", { className: `child ${question.part === "left" ? "left" : "right"}` }, question.subject);
  const text = question.text.flatMap((part, at) => (at ? [subject(), part] : [part]));
  const legend = element("legend", {}, ...text, question.required ? "" : element("small", {}, ` ${words.optional}`));
  for (const word of legend.querySelectorAll("bdi")) word.translate = false;
  const inputs = question.answers.length ? buttons(question) : typedAnswer(question, legend.textContent);
  const set = element("fieldset", { question }, legend, ...inputs);
  set.typed = set.querySelector("input:not([type=radio])");
  // undefined while it is open, and null for the answer that ends the item
  set.read = () => {
    if (set.typed) return set.typed.value.trim() ? (question.kind === "scale" ? Number(set.typed.value) : set.typed.value) : undefined;
    const chosen = set.querySelector(":checked")?.value;
    return chosen === SKIPPED ? null : question.answers[chosen]?.[0];
  };
  set.write = (value) => {
    if (set.typed) set.typed.value = value;
    else set.querySelector(`[value="${value === null ? SKIPPED : question.answers.findIndex(([own]) => own === value)}"]`).checked = true;
  };
  set.isOpen = () => !set.disabled && (set.typed?.validity.valid === false || (question.required && set.read() === undefined));
  return set;
}

function itemScreen(screen, { words, frame, complain }) {
  const sets = screen.questions.map((question) => fieldset(question, words));
  const feedback = element("p", { className: "notice", role: "status", hidden: true, translate: false }, screen.feedback);
  const heading = marked(screen.heading, { className: screen.heading.length > 1 ? "phrase sentence" : "phrase" });
  const form = frame([heading, ...sets], screen.feedback ? words.check : words.next);
  form.querySelector("footer").prepend(feedback);
  const started = performance.now() - 1000 * (screen.seconds ?? 0);
  let active;

  function activate(set, byKey) {
    sets.slice(1).forEach((each) => (each.disabled = sets[0].read() === null));
    active = set && !set.disabled ? set : sets.find((each) => each.isOpen());
    sets.forEach((each) => each.classList.toggle("active", each === active));
    if (byKey) (active?.typed ?? form).focus({ preventScroll: true });
    if (form.isConnected) active?.scrollIntoView({ block: "nearest" });
  }
  const after = (set) => sets[sets.indexOf(set) + 1];
  form.addEventListener("input", () => {
    sets.forEach((set) => set.classList.remove("missed"));
    complain("");
  });
  form.addEventListener("click", ({ target, detail }) => {
    if (target.type === "radio") activate(detail ? after(target.closest("fieldset")) : target.closest("fieldset"));
  });
  form.addEventListener("focusin", ({ target }) => target.matches("input:not([type=radio])") && activate(target.closest("fieldset")));
  form.onKey = (key) => {
    const at = active ? sets.indexOf(active) : sets.length;
    if (key === "Backspace") return activate(sets[sets[0].read() === null ? 0 : Math.max(at - 1, 0)], true), true;
    const within = (set) => [...(set?.querySelectorAll("input") ?? [])].find((input) => input.answerKey === key);
    const input = within(active ?? sets.findLast((set) => !set.disabled)) ?? (within(sets[0])?.value === SKIPPED && within(sets[0]));
    if (!input) return false;
    input.checked = true;
    input.dispatchEvent(new Event("input", { bubbles: true }));
    activate(after(input.closest("fieldset")), true);
    return true;
  };
  form.entered = () => {
    const answers = sets.filter((set) => set.read() !== undefined).map((set) => [set.question.name, set.read()]);
    return { given: Object.fromEntries(answers), seconds: (performance.now() - started) / 1000 };
  };
  form.response = () => {
    const open = sets.find((set) => set.isOpen());
    if (open) {
      open.classList.add("missed");
      complain(open.read() === undefined ? words.unanswered : words.not_understood);
      return void activate(open, true);
    }
    if (screen.feedback && feedback.hidden) {
      feedback.hidden = false;
      return void form.relabel(words.next);
    }
    const { given, seconds } = form.entered(); // after an answer that ends the item, the server ignores the rest
    return { ...given, seconds };
  };
  for (const set of sets) if (Object.hasOwn(screen.given, set.question.name)) set.write(screen.given[set.question.name]);
  activate(screen.seconds ? undefined : sets[0]); // an item that was left halfway goes on where it was
  form.first = sets[0].typed;
  return form;
}
