// The steps of a study other than its items. widgets/rater_screens.py describes each.
// frame() gives a form. Its response() is what Enter sends, or undefined to stay.

function guideOf({ text, examples }) {
  const example = ({ heading, answer, reason }) =>
    element("div", { className: "example", translate: false }, marked(heading, { className: heading.length > 1 ? "" : "alone" }), element("small", { className: "badge" }, answer), element("span", { className: "reason" }, reason));
  return [element("p", { className: "prose" }, text), ...examples.map(example)];
}

function idScreen({ returning }, { words, frame, send }) {
  const input = element("input", { type: "text", value: returning, maxLength: 300, autocomplete: "off", autocapitalize: "none", spellcheck: false, dir: "auto" });
  const resume = element("button", { type: "button", onclick: () => send({ typed: returning, sure: true }) }, words.that_was_me);
  const doubt = returning ? [element("p", { className: "notice", role: "status" }, words.began_here), resume] : [];
  const form = frame([element("label", { className: "field" }, words.ask_for_id, input), ...doubt], words.send_id);
  return Object.assign(form, { first: input, response: () => ({ typed: input.value }) });
}

function consentScreen({ text }, { words, frame, complain }) {
  const decline = element("button", { type: "button", onclick: () => complain(words.declined) }, words.decline);
  return Object.assign(frame([element("div", { className: "prose" }, text)], words.agree, decline), { response: () => ({}), deliberate: true });
}

function instructionsScreen({ guide }, { words, frame }) {
  return Object.assign(frame([element("h2", {}, words.instructions), ...guideOf(guide)], words.begin), { response: () => ({}), deliberate: true });
}

function finishScreen({ code, url }, { words, frame, isPreview }) {
  const shown = element("div", { className: "completion", translate: false, dir: "auto" }, code);
  async function copy() {
    getSelection().selectAllChildren(shown);
    // The newer way exists only over https.
    const done = await (navigator.clipboard?.writeText(code).then(() => true, () => false) ?? document.execCommand("copy"));
    if (done) url ? (button.textContent = words.copied) : form.relabel(words.copied);
  }
  const button = element("button", { type: "button", ariaLive: "polite", onclick: copy }, words.copy_code);
  const form = frame([element("p", {}, words.thanks), shown], url ? words.submit : words.copy_code, url ? button : "");
  return Object.assign(form, { response: () => void (url ? open(url, isPreview ? "_blank" : "_self", "noopener") : copy()), deliberate: true });
}

function messageScreen({ text, link, is_error }, { frame }) {
  const notice = element("p", { className: is_error ? "notice error" : "notice", role: is_error ? "alert" : "status" }, text);
  return frame([notice, link.length ? element("a", { href: link[1] }, link[0]) : ""]);
}

const SCREENS = { id: idScreen, consent: consentScreen, instructions: instructionsScreen, item: itemScreen, finish: finishScreen, message: messageScreen };
