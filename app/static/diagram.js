// Draws what parts/diagram.py sends. Text only ever goes in as text nodes.

const PIECE_COLOURS = ["#3d9fdb", "#e69f00", "#cc79a7"];
const GLIDE_MS = 220;
const STEP_MS = 650;
const SAMPLES_A_LAYER = 8;

function shape(name, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  return node;
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const ease = (share) => share * share * (3 - 2 * share);
const verdict = (run) => (run.survives ? "kept" : "lost");
const answer = (run) => `${run.survives ? "✓" : "✗"} ${run.words[0].text}`;

// The prompt, a row for each layer, and the slider. Grid rows count from the top, and layers from below.
function buildStage({ spans, pooled, reveal }) {
  const groups = spans.map((pieces) => {
    const chips = pieces.map((piece) => element("span", { className: "piece" }, piece));
    const group = element("span", { className: pieces.length > 1 ? "word merged" : "word" }, ...chips);
    group.style.flexGrow = pieces.length > 1 ? pieces.length * 1.3 : 1;
    if (pieces.length > 1) {
      chips.forEach((chip, n) => chip.style.setProperty("--piece", PIECE_COLOURS[n % PIECE_COLOURS.length]));
      group.append(element("span", { className: "brace" }, `${pieces.length} tokens`));
    }
    return { chips, group, label: pieces.length > 1 && element("span", { className: "joined" }, element("b", {}, pieces.join("")), " 1 vector") };
  });
  const rows = pooled.map((run, layer) => {
    const said = reveal ? element("span", { className: `said ${verdict(run)}` }, answer(run)) : element("span", { className: "said" }, "?");
    const row = element("div", { className: "layer" }, element("span", { className: "number" }, layer), element("span", { className: "slab" }), said);
    row.style.gridRow = pooled.length - layer + 1;
    return row;
  });
  const slider = Object.assign(element("input", {}), { type: "range", min: 0, max: pooled.length - 1 });
  slider.setAttribute("aria-label", "Layer at which tokens are merged");
  const strands = shape("svg", { "aria-hidden": "true" });
  const next = element("span", { className: "next" });
  const prompt = element("div", { className: "tokens" }, ...groups.map(({ group }) => group));
  prompt.translate = false;
  const stage = element(
    "div",
    { className: "stage" },
    element("span", { className: "axis" }, "Layer"),
    element("div", { className: "top" }, ...groups.flatMap(({ label }) => label || []), next),
    element("span", { className: "axis answers" }, "Answer if merged here"),
    ...rows,
    strands,
    slider,
    prompt,
  );
  return { stage, groups, rows, slider, strands, next };
}

// `at` is the layer of the merge. It lies between two layers while the merge glides.
function drawStrands({ stage, groups, rows, strands, next }, at) {
  const origin = stage.getBoundingClientRect();
  if (!origin.width) return;
  const centre = (node) => {
    const box = node.getBoundingClientRect();
    return { x: box.x + box.width / 2 - origin.x, y: box.y + box.height / 2 - origin.y, half: box.height / 2 };
  };
  const [last, bottom, chip] = [rows.length - 1, centre(rows[0]).y, centre(groups[0].chips[0])];
  const step = bottom - centre(rows[1]).y;
  const y = (layer) => (layer < 0 ? bottom - layer * (chip.y - chip.half - bottom) : bottom - layer * step);
  const radius = clamp(Math.min(step / 5.5, origin.width / 90), 3, 7);
  const [lines, dots] = [[], []];
  const line = (points, className, colour = "") =>
    lines.push(shape("polyline", { points: points.join(" "), class: className, style: `color:${colour}` }));
  const dot = (cx, layer, r, className, colour = "") =>
    dots.push(shape("circle", { cx, cy: y(layer), r, class: className, style: `color:${colour}` }));

  let end;
  for (const { chips, label } of groups) {
    const xs = chips.map((each) => centre(each).x);
    end = (xs[0] + xs.at(-1)) / 2;
    if (!label) {
      line([end, y(-1), end, y(last)], "plain");
      rows.forEach((_, layer) => dot(end, layer, radius, "plain"));
      continue;
    }
    xs.forEach((from, n) => {
      const colour = chips[n].style.getPropertyValue("--piece");
      const x = (layer) => from + (end - from) * ease(clamp(layer - at + 1, 0, 1));
      const bend = Array.from({ length: SAMPLES_A_LAYER + 1 }, (_, k) => at - 1 + k / SAMPLES_A_LAYER);
      line([-1, ...bend].flatMap((layer) => [x(layer), y(layer)]), "piece", colour);
      rows.forEach((_, layer) => layer < at && dot(x(layer), layer, radius * 1.15, "piece", colour));
    });
    line([end, y(at), end, y(last + 0.7)], "one");
    rows.forEach((_, layer) => layer >= at && dot(end, layer, radius * (layer - at < 1 ? 1.9 : 1.45), "one"));
    label.style.left = `${end - label.parentElement.offsetLeft}px`;
  }
  // The answer is read from the last vector of the last layer.
  const tip = centre(next).y + centre(next).half + 3;
  line([end, y(last), end, tip], "out");
  line([end - 5, tip + 6, end, tip, end + 5, tip + 6], "out");
  strands.replaceChildren(...lines, ...dots);
}

function bars(title, run, scale) {
  const items = run.words.map((word) => {
    const item = element("li", { className: word.isAnswer ? "is-answer" : "" }, element("span", {}, word.text), element("i", {}), element("small", {}, word.percent));
    item.style.setProperty("--share", word.share / scale);
    return item;
  });
  const list = element("ol", {}, ...items);
  list.translate = false;
  return element("div", { className: "run" }, element("div", { className: "title" }, title), list);
}

export default function ({ parentElement, data }) {
  const { pooled, unpooled, reveal } = data;
  const parts = buildStage(data);
  const { stage, rows, slider, next } = parts;
  const scale = Math.max(...[unpooled, ...pooled].flatMap((run) => run.words.map((word) => word.share)));
  const [outcome, after] = [element("div", {}), element("div", {})];
  const play = element("button", { className: "play" });
  const before = bars("Never merged", unpooled, scale);
  const side = element("div", { className: "side" }, outcome, after, before, play);
  const root = element("div", { className: "diagram" }, stage, side);
  root.style.setProperty("--layers", pooled.length);
  root.setAttribute("role", "group");
  root.setAttribute("aria-label", `A prompt’s tokens rise through the layers of ${data.model}, and merge at the chosen one`);
  // The server never hears of the Overview's layer, so the window keeps it while other pages are open.
  const opening = (data.inUrl ? window.capOverviewLayer : null) ?? data.layer;
  let [layer, at, frame, playing, saving] = [opening, opening];

  function describe() {
    const run = pooled[layer];
    const known = run.survives ? "The answer survives" : run.grows ? "The word changes" : "The answer changes";
    const said = reveal ? known : "Will the answer survive?";
    slider.value = layer;
    slider.setAttribute("aria-valuetext", `Layer ${layer}. ${said}${reveal ? `: ${run.words[0].text}` : ""}`);
    rows.forEach((row, each) => row.classList.toggle("chosen", each === layer));
    next.textContent = reveal ? run.words[0].text : "?";
    next.className = `next ${reveal ? verdict(run) : ""}`;
    outcome.textContent = said;
    outcome.className = `outcome-line ${reveal ? verdict(run) : ""}`;
    if (reveal) after.replaceChildren(bars(`Merged at layer ${layer}`, run, scale));
  }

  function glide() {
    const [from, start] = [at, performance.now()];
    const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
    cancelAnimationFrame(frame);
    (function step() {
      const share = still ? 1 : Math.min((performance.now() - start) / GLIDE_MS, 1);
      at = share < 1 ? from + (layer - from) * ease(share) : layer;
      drawStrands(parts, at);
      if (share < 1) frame = requestAnimationFrame(step);
    })();
  }

  // Only once the slider rests, as browsers limit how often an address may change.
  function remember() {
    window.capOverviewLayer = layer;
    const address = new URL(location.href);
    address.searchParams.set("layer", layer);
    clearTimeout(saving);
    saving = setTimeout(() => address.pathname === location.pathname && history.replaceState(history.state, "", address), 150);
  }

  function choose(wanted) {
    if (wanted === layer) return;
    layer = wanted;
    describe();
    glide();
    if (data.inUrl) remember();
  }

  function stop() {
    playing = clearInterval(playing);
    play.textContent = "Play every layer";
    play.classList.remove("playing");
  }

  play.onclick = () => {
    if (playing) return stop();
    play.textContent = "Stop";
    play.classList.add("playing");
    choose(0);
    playing = setInterval(() => (layer < pooled.length - 1 ? choose(layer + 1) : stop()), STEP_MS);
  };
  slider.oninput = () => (stop(), choose(slider.valueAsNumber));
  // In the tour, the arrow keys go back to turning slides once the mouse lets go.
  slider.onpointerup = () => slider.closest(".st-key-slide-body") && slider.blur();
  rows.forEach((row, each) => {
    // A finger that moves is scrolling the page, so only a mouse drags across the rows.
    row.onclick = () => (stop(), choose(each));
    row.onpointermove = (event) => event.pointerType === "mouse" && event.buttons === 1 && row.onclick();
  });

  parentElement.querySelector(".diagram")?.remove();
  parentElement.append(root);
  stop();
  describe();
  if (layer !== data.layer) remember();
  const resizing = new ResizeObserver(() => drawStrands(parts, at));
  [stage, ...parts.groups.map(({ group }) => group)].forEach((node) => resizing.observe(node));
  return () => {
    stop();
    clearTimeout(saving);
    cancelAnimationFrame(frame);
    resizing.disconnect();
  };
}
