// What every page needs from the browser: charts as SVG, and a presenter's remote for the tour.

// An exported chart is dark on white whatever the page's theme, as a paper wants it.
const AXIS = { automargin: true, gridcolor: "#e3e3e8", zerolinecolor: "#b5b5bd" };
const PRINT = {
  paper_bgcolor: "white",
  plot_bgcolor: "white",
  font: { family: "Helvetica, Arial, sans-serif", size: 12, color: "#222" },
  template: { layout: { title: { x: 0.01 }, xaxis: { ...AXIS, showgrid: false }, yaxis: AXIS } },
};

function saveChart(event) {
  const button = event.target.closest("button.save-svg");
  if (!button) return;
  const charts = button.closest("[class*='st-key-figure-']").querySelectorAll(".js-plotly-plot");
  const chart = [...charts].find((each) => each.checkVisibility({ visibilityProperty: true }));
  if (!chart) return;
  const size = { width: chart.offsetWidth, height: chart.offsetHeight };
  const figure = { data: chart.data, layout: { ...chart.layout, ...PRINT } };
  window.Plotly.downloadImage(figure, { format: "svg", filename: button.value, ...size });
}

function turnSlide(event) {
  const key = { PageDown: "next", PageUp: "back" }[event.key];
  const button = key && !event.ctrlKey && document.querySelector(`.st-key-tour-${key} button`);
  if (!button) return;
  event.preventDefault();
  button.click();
}

if (!window.capListening) {
  window.capListening = true;
  document.addEventListener("click", saveChart);
  document.addEventListener("keydown", turnSlide);
}
