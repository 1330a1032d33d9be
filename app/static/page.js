// What every page needs from the browser: charts as SVG and PDF, a presenter's remote, and a true history.

// A saved chart is the figure as the library drew it, under what the page's controls say of it.
function saveChart(event) {
  const button = event.target.closest("button.save-svg");
  if (!button) return;
  const charts = button.closest("[class*='st-key-figure-']").querySelectorAll(".js-plotly-plot");
  const chart = [...charts].find((each) => each.checkVisibility({ visibilityProperty: true }));
  if (!chart) return;
  const { title = {}, margin, shapes = [] } = chart.layout;
  const lines = [title.text && `<b>${title.text.replaceAll("<br>", " ")}</b>`, ...button.dataset.about.split("\n"), title.subtitle?.text].filter(Boolean);
  const top = 17 * lines.length + 24 + (title.text ? 0 : margin.t);
  const size = { width: Math.max(chart.offsetWidth, 620), height: chart.offsetHeight + top - margin.t };
  const layout = {
    ...chart.layout,
    font: { ...chart.layout.font, family: "Helvetica, Arial, sans-serif", color: "#222" },
    title: { text: lines.join("<br>"), font: { size: 13, weight: 400 }, x: 0.01, y: 1 - 18 / size.height, yanchor: "top" },
    margin: { ...margin, t: top },
    shapes: shapes.filter((shape) => shape.name !== "chosen"),
  };
  const figure = { data: chart.data.filter((trace) => trace.visible !== "legendonly"), layout };
  const options = { format: "svg", filename: button.value, ...size };
  if (button.matches(".as-pdf")) printChart(figure, options);
  else window.Plotly.downloadImage(figure, options);
}

// The browser's own printing makes a PDF of vectors with its fonts, on a page of the chart's size.
async function printChart(figure, options) {
  const svg = await window.Plotly.toImage(figure, { ...options, imageDataOnly: true });
  document.querySelector("iframe.printed")?.remove();
  const frame = Object.assign(document.createElement("iframe"), { className: "printed", inert: true });
  frame.style = "position: fixed; width: 0; height: 0; border: 0";
  document.body.append(frame);
  const sheet = frame.contentDocument;
  const style = sheet.createElement("style");
  style.textContent = `@page { size: ${options.width}px ${options.height + 1}px; margin: 0 } body { margin: 0 } svg { display: block }`;
  sheet.title = options.filename;
  sheet.head.append(style);
  sheet.body.append(new DOMParser().parseFromString(svg, "image/svg+xml").documentElement);
  frame.contentWindow.print();
}

function turnSlide(event) {
  const key = { PageDown: "next", PageUp: "back" }[event.key];
  const button = key && !event.ctrlKey && document.querySelector(`.st-key-tour-${key} button`);
  if (!button) return;
  event.preventDefault();
  button.click();
}

// The button of widgets/phone.py stands just before its controls, wherever the stylesheet shows them.
function scrollToControls(event) {
  const button = event.target.closest(".stElementContainer:has(> .stHtml > .to-controls)");
  button?.nextElementSibling.scrollIntoView({ behavior: "smooth" });
}

// One entry for each page visited, with the address that it had when it was left. Streamlit 1.69 adds
// one whenever the server changes the query, and on leaving gives the old path the new page's query.
function mendHistory() {
  const push = history.pushState.bind(history);
  let clickedAt = null;
  document.addEventListener("click", () => (clickedAt = new URL(location.href)), true);
  history.pushState = (state, title, address) => {
    if (new URL(address, location.href).pathname === location.pathname) {
      return history.replaceState(state, title, address);
    }
    if (clickedAt?.pathname === location.pathname) history.replaceState(state, title, clickedAt);
    clickedAt = null;
    push(state, title, address);
  };
}

// On Back and Forward, tell the server that the address is the whole view (see widgets/state.py).
// Streamlit's listener has already sent it unmarked, so the event is repeated.
function markReturn(event) {
  if (!event.isTrusted || location.hash) return;
  const address = new URL(location.href);
  address.searchParams.set("_returned", "");
  history.replaceState(history.state, "", address);
  window.dispatchEvent(new PopStateEvent("popstate", { state: history.state }));
}

// Text is sent when its box is left, and a click on the menu just after would cancel that. So the
// click waits for the address to change, or for a moment, as not all text goes into the address.
function sendTextBeforeLeaving() {
  const PATIENCE_MS = 2000;
  let unsent = null;
  const isWaiting = () => unsent?.address === location.href && performance.now() < unsent.until;
  document.addEventListener("input", (event) => {
    if (!event.target.matches(":is(.stTextInput, .stTextArea, .stNumberInput) *")) return;
    unsent = { address: location.href, until: Infinity };
  });
  document.addEventListener("focusout", () => {
    if (unsent?.until === Infinity) unsent.until = performance.now() + PATIENCE_MS;
  });
  async function hold(event) {
    const link = event.target.closest('a[data-testid$="NavLink"]');
    if (!link || !isWaiting()) return;
    event.preventDefault();
    event.stopPropagation();
    unsent.until = Math.min(unsent.until, performance.now() + PATIENCE_MS);
    while (isWaiting()) await new Promise((resume) => setTimeout(resume, 30));
    link.click();
  }
  document.addEventListener("click", hold, true);
}

if (!window.capListening) {
  window.capListening = true;
  mendHistory();
  sendTextBeforeLeaving();
  window.addEventListener("popstate", markReturn);
  document.addEventListener("click", saveChart);
  document.addEventListener("click", scrollToControls);
  document.addEventListener("keydown", turnSlide);
}
