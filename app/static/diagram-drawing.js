// Draws what widgets/diagram.py sends, as one SVG. Text only ever goes in as text nodes.
// Tokens run down the page. The parser's tree is on their left, and the layers are on their right.

const HEAD = 64; // the pixels above the first token, for the titles and the layers' numbers
const FOOT = 22; // and those below the last, for the layers that cannot be read
const ruler = document.createElement("canvas").getContext("2d");

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const range = (start, end) => Array.from({ length: Math.max(end - start, 0) }, (_, n) => start + n);
const sameRows = (one, other) => one?.[0] === other?.[0] && one?.[1] === other?.[1];

function shape(name, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

function curve(x0, y0, x1, y1) {
  const middle = (x0 + x1) / 2;
  return `C${middle},${y0} ${middle},${y1} ${x1},${y1}`;
}

// Where everything goes, in a picture of this width.
function layOut(data, width, fontFamily) {
  const narrow = width < 640;
  const sizes = narrow ? { word: 13, label: 12, chosenLabel: 13 } : { word: 17, label: 14, chosenLabel: 17 };
  function measure(text, size) {
    ruler.font = `600 ${size}px ${fontFamily}`;
    return ruler.measureText(text).width;
  }
  function shorten(text, size, room) {
    if (measure(text, size) <= room) return text;
    const letters = [...text];
    while (letters.length > 1 && measure(`${letters.join("")}…`, size) > room) letters.pop();
    return `${letters.join("").trimEnd()}…`;
  }
  const widest = Math.max(...data.rows.map((row) => measure(row.text, sizes.word)));
  const wordsLeft = narrow ? 52 : clamp(width * 0.15, 110, 180);
  const wordsRight = wordsLeft + (narrow ? clamp(widest + 10, 58, 92) : clamp(widest + 24, 92, 160));
  const first = wordsRight + (narrow ? 12 : 26);
  const step = (width - first - (narrow ? 16 : 20)) / data.nLayers;
  const rowHeight = clamp((innerHeight - 400) / data.rows.length, 40, 52);
  return {
    narrow,
    sizes,
    measure,
    shorten,
    width,
    height: HEAD + data.rows.length * rowHeight + 12 + FOOT,
    wordsLeft,
    wordsRight,
    step,
    rowHeight,
    bend: Math.max(step, 12),
    x: (layer) => first + layer * step,
    y: (row) => HEAD + (row + 0.5) * rowHeight,
  };
}

// Something to choose. `group` is the set that the arrow keys move within.
function choosable(group, rows, label, chosen, ...children) {
  const isChosen = sameRows(rows, chosen);
  const attributes = { class: `choice ${group}`, "data-group": group, "data-rows": rows.join("-") };
  if (isChosen) attributes.class += " chosen";
  return shape("g", { ...attributes, role: "button", "aria-label": label, "aria-pressed": isChosen }, shape("title", {}, label), ...children);
}

function drawSlab(from, to, { step, height }) {
  const reach = step * 0.38;
  return shape("rect", { class: "slab", x: from - reach, y: HEAD, width: to - from + 2 * reach, height: height - HEAD - FOOT, rx: Math.min(reach, 6) });
}

function drawLayers(data, place) {
  const { x, step } = place;
  const every = [1, 2, 5, 10].find((n) => n * step >= (data.nLayers > 16 ? 30 : 18)) ?? 20;
  const slabs = step < 12 ? [drawSlab(x(0), x(data.nLayers - 1), place)] : range(0, data.nLayers).map((layer) => drawSlab(x(layer), x(layer), place));
  const numbers = range(0, data.nLayers)
    .filter((layer) => layer % every === 0 && x(data.nLayers) - x(layer) > 26)
    .map((layer) => shape("text", { class: "number", x: x(layer), y: HEAD - 16 }, layer));
  const unreadable = data.unreadable.flatMap(([first, last]) => {
    const [start, end, top] = [x(first) - step * 0.38, x(last) + step * 0.38, place.height - FOOT + 4];
    const wordings = ["Plain words cannot be read at these layers", "No readings"];
    const said = wordings.find((text) => place.measure(text, 12.5) < end - start + 8) ?? "";
    return [shape("path", { class: "seam", d: `M${start},${top}H${end}` }), shape("text", { class: "number", x: (start + end) / 2, y: top + 11 }, said)];
  });
  return [...slabs, ...numbers, ...unreadable];
}

function drawWords(data, place, chosen) {
  const { wordsLeft, wordsRight, rowHeight, sizes, y } = place;
  const [width, half] = [wordsRight - wordsLeft, rowHeight / 2 - 3];
  return data.words.map(({ rows, text }) => {
    const [start, end] = rows;
    const box = { x: wordsLeft, y: y(start) - half, width, height: y(end - 1) - y(start) + 2 * half, rx: 7 };
    const pieces = range(start, end).map((row) => {
      const top = row === start ? box.y : y(row) - rowHeight / 2;
      const bottom = row === end - 1 ? box.y + box.height : y(row) + rowHeight / 2;
      const shown = place.shorten(data.rows[row].text || "␣", sizes.word, width - 8);
      return shape(
        "g",
        { class: colourOf(row, chosen) },
        shape("rect", { class: "fill", x: wordsLeft, y: top, width, height: bottom - top, rx: 7 }),
        row > start ? shape("path", { class: "seam", d: `M${wordsLeft + 6},${top}H${wordsRight - 6}` }) : "",
        shape("text", { x: wordsLeft + width / 2, y: y(row), "font-size": sizes.word }, shown),
      );
    });
    return choosable("word", rows, text, chosen, ...pieces, shape("rect", { class: "outline", ...box }));
  });
}

// The chosen phrase's last token is violet, and its others are pink. Blue and orange would be
// taken for the mean and the last token of the charts below.
function colourOf(row, chosen) {
  if (!chosen || row < chosen[0] || row >= chosen[1]) return "plain";
  return row === chosen[1] - 1 ? "last" : "piece";
}

function drawParse(data, place, chosen) {
  const size = (phrase) => phrase.rows[1] - phrase.rows[0];
  const tops = data.rows.map((_, row) => ({ level: 0, y: place.y(row) }));
  const nodes = data.parsed.filter((phrase) => size(phrase) > 1).toSorted((a, b) => size(a) - size(b)).map((phrase) => {
    const children = [...new Set(tops.slice(...phrase.rows))];
    const level = 1 + Math.max(...children.map((child) => child.level));
    const node = { phrase, children, level, y: (children[0].y + children.at(-1).y) / 2 };
    for (const child of children) child.parentY = node.y;
    tops.fill(node, ...phrase.rows);
    return node;
  });
  const step = Math.min((place.wordsLeft - (place.narrow ? 7 : 18)) / Math.max(1, ...nodes.map((node) => node.level)), 52);
  const x = (node) => place.wordsLeft - node.level * step;
  const isInside = ({ rows }) => chosen && chosen[0] <= rows[0] && rows[1] <= chosen[1];
  const branches = nodes.flatMap((node) =>
    node.children.map((child) => {
      const turn = x(node) + step;
      const d = `M${x(child)},${child.y}H${turn}${curve(turn, child.y, x(node), node.y)}`;
      return shape("path", { class: isInside(node.phrase) ? "branch inside" : "branch", d });
    }),
  );
  const dots = nodes.toSorted((a, b) => a.y - b.y).map((node) => {
    const name = step >= 24 ? shape("text", { class: "tag", x: x(node) - 7, y: node.y + (node.y > node.parentY ? 12 : -12) }, node.phrase.tag) : "";
    return drawDot("parsed", node.phrase, x(node), node.y, place, chosen, name);
  });
  return [...branches, ...dots];
}

function drawDot(group, phrase, cx, cy, place, chosen, ...more) {
  const dot = shape("circle", { class: phrase.inBoth ? "dot both" : "dot", cx, cy, r: place.narrow ? 4.5 : 6.5 });
  return choosable(group, phrase.rows, phrase.label, chosen, shape("circle", { class: "target", cx, cy, r: 12 }), dot, ...more);
}

// Each token's line, with a dot for its vector at each layer, up to where it joins a later token's.
function drawStrands(data, place, chosen) {
  const { x, y, bend, wordsRight } = place;
  const thickness = (nTokens) => Math.min(1.5 + 1.5 * Math.sqrt(nTokens - 1), 7);
  const strands = data.rows.map(({ until, into }, row) => {
    const joins = until < data.nLayers;
    const turn = joins ? Math.max(x(until) - bend, wordsRight) : x(data.nLayers);
    const ending = joins ? curve(turn, y(row), x(until), y(into)) : "";
    const colour = colourOf(row, chosen);
    const line = (from, nTokens) =>
      shape("path", { d: `M${Math.min(from, turn)},${y(row)}H${turn}${ending}`, "stroke-width": thickness(nTokens) + (colour === "plain" ? 0 : 1.2) });
    const gathered = data.merged.filter(({ rows }) => rows[1] === row + 1);
    const vectors = place.step < 12 ? [] : range(0, until).map((layer) => shape("circle", { cx: x(layer), cy: y(row), r: colour === "plain" ? 3 : 4 }));
    const thicker = gathered.map(({ rows, layer }) => line(x(layer), rows[1] - rows[0]));
    return shape("g", { class: `strand ${colour}` }, line(wordsRight, 1), ...thicker, ...vectors);
  });
  return strands.toSorted((a, b) => b.matches(".plain") - a.matches(".plain"));
}

function pill(className, text, size, left, cy, place) {
  const [width, height] = [place.measure(text, size) + size, size + 6];
  return shape(
    "g",
    { class: `pill ${className}` },
    shape("rect", { x: left, y: cy - height / 2, width, height, rx: height / 2 }),
    shape("text", { x: left + width / 2, y: cy, "font-size": size }, text),
  );
}

// Labels in the order of their layers, each as near to its own as the others allow.
// Null if one of them would then lie wholly beside its layers.
function packLabels(labels, leftmost, rightmost) {
  const packed = labels.toSorted((a, b) => a.start - b.start).map((label) => ({ ...label }));
  let edge = leftmost;
  for (const label of packed) {
    label.left = Math.max((label.start + label.end - label.width) / 2, edge);
    edge = label.left + label.width + 3;
  }
  edge = rightmost;
  for (const label of packed.toReversed()) {
    label.left = Math.min(label.left, edge - label.width);
    edge = label.left - 3;
  }
  const fits = ({ left, width, start, end }) => left >= leftmost && left < end - 6 && start + 6 < left + width;
  return packed.every(fits) ? packed : null;
}

// The readings that hold, under their layers. Those that hold longest have the first claim to room.
// Each is shown once the picture has played past the layer `after`.
function drawLabels(data, place, chosen) {
  const { x, y, step, sizes } = place;
  const leftmost = place.wordsRight + 3;
  return data.rows.flatMap(({ readings, held, until }, row) => {
    if (!readings) return [];
    const colour = colourOf(row, chosen);
    const size = colour === "last" ? sizes.chosenLabel : sizes.label;
    const cy = y(row) + size / 2 + 11;
    if (!held.length) {
      const said = readings.slice(0, until).some(Boolean) ? "no steady reading" : "no reading";
      return [{ after: until - 1, node: pill("none", said, size, leftmost, cy, place) }];
    }
    let placed = [];
    for (const run of held) {
      const [start, end] = [x(run.first) - step * 0.42, x(run.last) + step * 0.42];
      const shown = place.shorten(run.text, size, Math.max(end - start + 2 * step, place.narrow ? 110 : 160));
      const label = { run, start, end, shown, width: place.measure(shown, size) + size };
      placed = packLabels([...placed, label], leftmost, place.width) ?? placed;
    }
    return placed.map(({ run, start, end, shown, left }) => {
      const stretch = shape("rect", { class: "stretch", x: start, y: y(row) - 7, width: end - start, height: 14, rx: 7 });
      const said = shape("title", {}, `Layers ${run.first} to ${run.last}: ${run.text}`);
      return { after: run.last, node: shape("g", { class: `reading ${colour}` }, said, stretch, pill(colour, shown, size, left, cy, place)) };
    });
  });
}

// What each phrase reads as at this very layer, at the tip of its line.
function drawTips(data, place, chosen, layer) {
  return data.rows.flatMap(({ readings, until }, row) => {
    if (!readings || layer >= until) return [];
    const colour = colourOf(row, chosen);
    if (!readings[layer] && colour !== "last") return [];
    const size = colour === "last" && readings[layer] ? place.sizes.chosenLabel : place.sizes.label;
    const shown = place.shorten(readings[layer] ?? "no reading", size, place.narrow ? 130 : 340);
    const left = Math.min(place.x(layer) + 9, place.width - place.measure(shown, size) - size - 1);
    return [pill(`tip ${readings[layer] ? colour : "none"}`, shown, size, left, place.y(row), place)];
  });
}

// Fills `svg`, and gives back the function that shows it as far as a layer.
function drawDiagram(svg, data, place, chosen) {
  const { x, y, width, height, narrow } = place;
  const clipId = `reached-${Math.random().toString(36).slice(2)}`;
  const reached = shape("rect", { x: 0, y: 0, height });
  const labels = drawLabels(data, place, chosen);
  const dots = data.merged.map((phrase) => drawDot("merged", phrase, x(phrase.layer), y(phrase.rows[1] - 1), place, chosen));
  const [tips, count] = [shape("g", {}), shape("tspan", { class: "count", dx: 10 })];
  const number = shape("text", { y: HEAD - 16 });
  const marker = shape("g", { class: "marker" }, drawSlab(0, 0, place), shape("rect", { class: "thumb", x: -16, y: HEAD - 27, width: 32, height: 22, rx: 11 }), number);
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.style.height = `${height}px`;
  svg.replaceChildren(
    shape("clipPath", { id: clipId }, reached),
    shape("text", { class: "heading", x: 0, y: 16, "font-size": place.sizes.label + 1 }, narrow ? "Parser" : "The parser’s tree"),
    shape("text", { class: "heading", x: narrow ? place.wordsRight : x(0) - 10, y: 16, "font-size": place.sizes.label + 1 }, narrow ? "Model, by layer" : `${data.model}’s tree, by layer`, count),
    ...drawLayers(data, place),
    marker,
    ...drawParse(data, place, chosen),
    shape("g", { class: "ahead" }, ...drawStrands(data, place, null)),
    shape("g", { "clip-path": `url(#${clipId})` }, ...drawStrands(data, place, chosen)),
    ...drawWords(data, place, chosen),
    ...labels.map(({ node }) => node),
    ...dots,
    tips,
  );

  // `at` lies between two layers while the picture plays.
  return function show(at) {
    const layer = Math.floor(at);
    const isEnd = layer === data.nLayers;
    reached.setAttribute("width", isEnd ? width : x(at) + 4);
    marker.setAttribute("transform", `translate(${x(at)})`);
    marker.classList.toggle("ended", isEnd);
    number.textContent = isEnd ? "end" : layer;
    const needed = data.rows.filter(({ until }) => until > layer).length;
    count.textContent = isEnd ? "" : `${needed} of ${data.rows.length} ${narrow ? "" : "tokens still "}needed`;
    labels.forEach(({ after, node }) => node.classList.toggle("unreached", layer <= after));
    dots.forEach((dot, n) => dot.classList.toggle("unreached", layer < data.merged[n].layer));
    tips.replaceChildren(...drawTips(data, place, chosen, layer));
  };
}

// The picture as a file: dark on white whatever the theme, with its styles written into it.
function diagramAsFile(svg, caption) {
  const STYLES = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-opacity", "stroke-dasharray", "stroke-linecap", "opacity", "font-size", "font-style", "font-weight", "text-anchor", "dominant-baseline"];
  const copy = svg.cloneNode(true);
  const copies = [...copy.querySelectorAll("*")];
  svg.classList.add("saving");
  svg.querySelectorAll("*").forEach((node, n) => {
    const style = getComputedStyle(node);
    if (style.display === "none") return copies[n].remove();
    for (const name of STYLES) copies[n].setAttribute(name, style.getPropertyValue(name));
  });
  svg.classList.remove("saving");
  const { width, height } = svg.viewBox.baseVal;
  const lines = caption.match(new RegExp(`\\S.{0,${Math.floor(width / 6.5)}}(?=\\s|$)`, "g"));
  const size = { width: width + 24, height: height + 34 + 16 * lines.length };
  const file = shape(
    "svg",
    { ...size, viewBox: `-12 -12 ${size.width} ${size.height}`, "font-family": `${getComputedStyle(svg).fontFamily}` },
    shape("rect", { x: -12, y: -12, ...size, fill: "white" }),
    ...copy.children,
    ...lines.map((line, n) => shape("text", { y: height + 22 + 16 * n, "font-size": 12, fill: "#444" }, line)),
  );
  return new Blob([new XMLSerializer().serializeToString(file)], { type: "image/svg+xml" });
}
