// Plays the picture of diagram-drawing.js through the layers, and lets a phrase be chosen in it.

const EVENTFUL_MS = 520; // on a layer where a token merges or a reading changes
const QUIET_MS = 170;
const REST_MS = 300; // the server hears of the slider only once it has rested for so long
const HINT = "Choose a phrase: press a dot of either tree, or a word and then another.";
const NEXT_HINT = "Press a second word to choose all the words between the two.";

const prefersStill = () => matchMedia("(prefers-reduced-motion: reduce)").matches;
const rowsOf = (choice) => choice.dataset.rows.split("-").map(Number);
const bothWords = (one, other) => [Math.min(one[0], other[0]), Math.max(one[1], other[1])];

class Diagram {
  constructor(data) {
    this.data = data;
    this.chosen = data.chosen;
    this.at = data.layer;
    this.toldLayers = []; // which the server has yet to send back
    this.firstWord = null; // of a run whose other end may follow
    this.svg = shape("svg", { role: data.canChoose ? "group" : "img", translate: "no" });
    this.button = element("button", { className: "play", type: "button", onclick: () => this.toggle() });
    this.slider = element("input", { type: "range", min: 0, max: data.nLayers, ariaLabel: "Layer" });
    this.hint = element("small", { className: "hint", role: "status" }, data.canChoose ? HINT : "");
    this.root = element("div", { className: "diagram" }, this.button, this.slider, this.svg, this.hint);
    this.listeners = new AbortController();
    this.listenToSlider();
    if (data.canChoose) this.listenToChoices();
    document.addEventListener("click", (event) => this.saveIfAsked(event), { signal: this.listeners.signal });
    this.resizing = new ResizeObserver(() => this.root.clientWidth !== this.place?.width && this.draw());
    this.resizing.observe(this.root);
    document.fonts.addEventListener("loadingdone", () => this.draw(), { signal: this.listeners.signal });
    this.pause();
  }

  // The server sends the whole picture again whenever a part of it arrives.
  update(data, tell) {
    if (!sameRows(data.chosen, this.data.chosen)) this.chosen = data.chosen;
    if (data.layer !== this.data.layer) {
      const told = this.toldLayers.indexOf(data.layer);
      this.toldLayers.splice(0, told + 1);
      if (told < 0) this.at = data.layer;
    }
    Object.assign(this, { data, tell });
    // Drawing again between a press and its release would lose the click.
    if (!this.svg.matches(":active")) return this.draw();
    for (const name of ["pointerup", "pointercancel"]) {
      document.addEventListener(name, () => setTimeout(() => this.draw(), REST_MS), { once: true, signal: this.listeners.signal });
    }
  }

  remove() {
    this.pause();
    clearTimeout(this.resting);
    this.listeners.abort();
    this.resizing.disconnect();
    this.root.remove();
  }

  draw() {
    if (!this.root.clientWidth) return;
    const focused = this.svg.contains(document.activeElement) && document.activeElement.dataset;
    const place = (this.place = layOut(this.data, this.root.clientWidth, getComputedStyle(this.root).fontFamily));
    this.show = drawDiagram(this.svg, this.data, place, this.chosen);
    this.svg.ariaLabel = `The tokens of “${this.data.text}” merge into a tree, layer by layer`;
    this.root.style.cssText = `--words-left:${place.wordsLeft}px; --words-right:${place.wordsRight}px; --first:${place.x(0)}px; --last:${place.x(this.data.nLayers)}px`;
    this.root.classList.toggle("can-choose", this.data.canChoose);
    for (const group of this.data.canChoose ? ["parsed", "word", "merged"] : []) {
      this.choices(group).forEach((choice, n) => (choice.tabIndex = n ? -1 : 0));
    }
    if (focused) this.choices(focused.group).find((choice) => choice.dataset.rows === focused.rows)?.focus({ preventScroll: true });
    this.moveTo(this.at);
  }

  choices(group) {
    return [...this.svg.querySelectorAll(`[data-group=${group}]`)];
  }

  moveTo(at) {
    const { nLayers, rows } = this.data;
    const layer = Math.floor((this.at = at));
    const last = this.chosen && rows[this.chosen[1] - 1];
    const reading = last?.readings ? `. “${last.text}”: ${last.readings[layer] ?? "no reading"}` : "";
    this.slider.value = layer;
    this.slider.ariaValueText = layer < nLayers ? `Layer ${layer}${reading}` : "After the last layer";
    this.show?.(at);
  }

  isEventful(layer) {
    const changes = ({ readings, until }) => readings && layer < until && readings[layer] !== readings[layer - 1];
    return this.data.rows.some((row) => row.until === layer || changes(row));
  }

  play() {
    let before = performance.now();
    let progress = this.at >= this.data.nLayers ? 0 : this.at;
    const advance = () => {
      const now = performance.now();
      const pace = this.isEventful(Math.floor(progress)) ? EVENTFUL_MS : QUIET_MS;
      progress = Math.min(progress + Math.min(now - before, QUIET_MS) / pace, this.data.nLayers);
      before = now;
      this.moveTo(prefersStill() ? Math.floor(progress) : progress);
      if (progress < this.data.nLayers) this.frame = requestAnimationFrame(advance);
      else this.rest();
    };
    this.button.textContent = "Pause";
    this.button.classList.add("playing");
    advance();
  }

  pause() {
    cancelAnimationFrame(this.frame);
    this.button.textContent = "Play";
    this.button.classList.remove("playing");
  }

  toggle() {
    if (this.button.matches(".playing")) this.rest();
    else this.play();
  }

  // Stop on a whole layer, which the page's address then keeps.
  rest(layer = Math.floor(this.at)) {
    this.pause();
    this.moveTo(layer);
    clearTimeout(this.resting);
    this.resting = setTimeout(() => {
      if (!this.data.canChoose || layer === (this.toldLayers.at(-1) ?? this.data.layer)) return;
      this.toldLayers.push(layer);
      this.tell("layer", layer);
    }, REST_MS);
  }

  listenToSlider() {
    this.slider.oninput = () => this.rest(this.slider.valueAsNumber);
    // In the tour, the arrow keys go back to turning slides once the mouse lets go.
    this.slider.onpointerup = () => this.data.canChoose || this.slider.blur();
  }

  choose(rows, firstWord = null) {
    Object.assign(this, { chosen: rows, firstWord });
    this.hint.textContent = firstWord ? NEXT_HINT : HINT;
    this.draw();
    this.tell("phrase", rows);
  }

  press(choice) {
    const rows = rowsOf(choice);
    if (!choice.matches(".word")) this.choose(rows);
    else if (this.firstWord) this.choose(bothWords(this.firstWord, rows));
    else this.choose(rows, rows);
  }

  listenToChoices() {
    const wordAt = (event) => event.target.closest(".word") && rowsOf(event.target.closest(".word"));
    let dragged = null; // the word at which the mouse went down. A finger that moves is scrolling.
    const markDragged = (rows) => {
      for (const word of this.choices("word")) word.classList.toggle("dragged", Boolean(rows) && rows[0] <= rowsOf(word)[0] && rowsOf(word)[1] <= rows[1]);
    };
    this.svg.onclick = (event) => event.target.closest(".choice") && this.press(event.target.closest(".choice"));
    this.svg.onpointerdown = (event) => (dragged = event.pointerType === "mouse" ? wordAt(event) : null);
    this.svg.onpointerover = (event) => markDragged(event.buttons === 1 && dragged && wordAt(event) && bothWords(dragged, wordAt(event)));
    this.svg.onpointerup = (event) => {
      const word = wordAt(event);
      if (dragged && word && !sameRows(dragged, word)) this.choose(bothWords(dragged, word));
      dragged = null;
    };
    this.svg.onkeydown = (event) => {
      const move = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
      const alike = this.choices(event.target.dataset.group);
      if (move) alike[alike.indexOf(event.target) + move]?.focus();
      else if (event.key === "Enter" || event.key === " ") this.press(event.target);
      else return;
      event.preventDefault();
    };
    // Tab leaves a group at once, and comes back to the same place in it.
    this.svg.addEventListener("focusin", ({ target }) => {
      for (const choice of this.choices(target.dataset.group)) choice.tabIndex = choice === target ? 0 : -1;
    });
  }

  // The button stands with the page's other downloads. See save_button in widgets/diagram.py.
  saveIfAsked(event) {
    const button = event.target.closest("button.save-diagram");
    if (!button) return;
    const href = URL.createObjectURL(diagramAsFile(this.svg, button.value));
    element("a", { href, download: "tree.svg" }).click();
    URL.revokeObjectURL(href);
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  let diagram = parentElement.diagram;
  const isNew = !diagram?.root.isConnected || diagram.data.text !== data.text || diagram.data.model !== data.model;
  if (isNew) {
    diagram?.remove();
    diagram = parentElement.diagram = new Diagram(data);
    parentElement.append(diagram.root);
  }
  diagram.update(data, setTriggerValue);
  if (isNew && data.plays && !prefersStill()) diagram.play();
  return () => diagram.remove();
}
