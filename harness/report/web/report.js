// Draws the charts that charts.py describes, each when it first comes near the screen.
"use strict";
const shared = JSON.parse(document.getElementById("shared").textContent);
const looks = new Map(shared.looks);
const palette = [...new Set(shared.looks.map(([, look]) => look.colour))];
const hidden = new Set();
const nearby = new Set();
let againstWork = false;
let version = 0;

const CONFIG = {
  displaylogo: false,
  responsive: true,
  typesetMath: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
  toImageButtonOptions: { format: "svg" },
};

const NOTHING = { text: "No solver shown has this.", xref: "paper", yref: "paper", showarrow: false };

// Plotly reads a subset of HTML in every label.
const asText = (text) => text.replace(/[&<>]/g, (c) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[c]);

function placed(values, axis) {
  return values.map((value) => {
    if (value === null) return null;
    const raised = Math.max(value, axis.floor ?? -Infinity);
    return axis.scale === "log" && raised <= 0 ? null : raised;
  });
}

function trace(chart, x, series, index) {
  const values = series.columns[chart.y.column];
  const look = looks.get(series.name);
  const name = asText(series.name);
  const format = (axis) => (axis.unit ? `:.3~s}${axis.unit}` : ":.4~g}");
  const reading = `${chart.y.label}: %{customdata${format(chart.y)}<extra></extra>`;
  const common = { name, customdata: values, y: placed(values, chart.y) };
  if (chart.style === "bars") {
    const bar = { type: "bar", orientation: "h", x: values, y: [name], marker: { color: look.colour } };
    return { ...common, ...bar, hovertemplate: `%{fullData.name}<br>${reading}` };
  }
  Object.assign(common, {
    x: placed(series.columns[x.column] ?? [], x),
    hovertemplate: `<b>%{fullData.name}</b><br>${x.label}: %{x${format(x)}<br>${reading}`,
  });
  if (chart.style === "coefficients") {
    return { ...common, mode: "lines", line: { color: palette[index % palette.length], width: 1.4 } };
  }
  const { low, high } = series.columns;
  const from = (ends) => values.map((value, i) => (value === null || ends[i] == null ? 0 : Math.abs(ends[i] - value)));
  const every = Math.max(1, Math.floor(values.length / 6));
  return {
    ...common,
    mode: !series.faint ? "lines+markers" : values.length > 2 ? "lines" : "markers",
    opacity: series.faint ? 0.25 : 1,
    line: { color: look.colour, dash: look.dashes, width: 1.8, shape: chart.style === "steps" ? "hv" : "linear" },
    marker: {
      symbol: look.symbol,
      opacity: 1,
      line: { width: 0 },
      size: values.map((_, i) => ((values.length - 1 - i) % every ? 0 : 8)),
    },
    error_y: low && high && { array: from(high), arrayminus: from(low), symmetric: false, thickness: 1, width: 3 },
  };
}

function axisLayout(axis, values) {
  const [low, high] = extent(values);
  return {
    type: axis.scale,
    title: { text: axis.label, standoff: 6 },
    autorange: axis.reverse ? "reversed" : true,
    exponentformat: axis.unit ? "SI" : low < 0.001 || high > 1e5 ? "power" : "none",
    tickformat: axis.unit ? "~s" : undefined,
    minorloglabels: "complete",
    ticksuffix: axis.unit ?? "",
    ...(axis.scale === "log" && high > 4 * low ? logTicks(low, high) : {}),
    rangemode: axis.scale === "linear" && axis.mark ? "tozero" : "normal",
    gridcolor: "#ebebeb",
    zeroline: false,
    automargin: true,
  };
}

// Plotly's own minor labels drop the unit, so that 5 ms would read "5m".
function logTicks(low, high) {
  const decades = Math.log10(high / low);
  if (decades > 1.6) return { tickmode: "linear", dtick: Math.ceil(decades / 6) };
  const first = Math.floor(Math.log10(low));
  return { tickmode: "array", tickvals: [1, 2, 5, 10, 20, 50, 100, 200, 500].map((step) => step * 10 ** first) };
}

function retick(plot) {
  for (const name of ["xaxis", "yaxis"]) {
    const { type, range } = plot.layout[name];
    if (type !== "log") continue;
    const [low, high] = range.map((end) => 10 ** end).sort((a, b) => a - b);
    const ticks = high > 4 * low ? logTicks(low, high) : { tickmode: "auto" };
    if (JSON.stringify({ ...plot.layout[name], ...ticks }) === JSON.stringify(plot.layout[name])) continue;
    Plotly.relayout(plot, Object.fromEntries(Object.entries(ticks).map(([key, value]) => [`${name}.${key}`, value])));
  }
}

function extent(values) {
  const known = values.filter((value) => value !== null);
  return [Math.min(...known), Math.max(...known)];
}

function draw(plot) {
  if (plot.version === version) return;
  const fresh = plot.version === undefined;
  plot.version = version;
  const holder = plot.closest(".sheet");
  holder.data ??= JSON.parse(holder.querySelector("script").textContent);
  const chart = shared.charts[plot.dataset.chart];
  const x = againstWork && chart.x.column === "seconds" ? shared.epochs : chart.x;
  const traces = holder.data[chart.data]
    .filter((series) => series.columns[chart.y.column] && (chart.style === "coefficients" || !hidden.has(series.name)))
    .sort((a, b) => Boolean(b.faint) - Boolean(a.faint))
    .map((series, index) => trace(chart, x, series, index));
  const mark = { type: "line", xref: "paper", x0: 0, x1: 1, y0: chart.y.mark, y1: chart.y.mark };
  const layout = {
    xaxis: axisLayout(x, traces.flatMap((t) => t.x)),
    yaxis: axisLayout(chart.y, traces.flatMap((t) => t.y)),
    shapes: chart.y.mark === undefined ? [] : [{ ...mark, line: { color: "#777", width: 1, dash: "dot" } }],
    margin: { l: 56, r: 12, t: 24, b: 42 },
    font: { family: "system-ui, sans-serif", size: 12 },
    showlegend: false,
    hovermode: "closest",
    // On a touch screen a drag scrolls the page, until the reader picks the zoom tool.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    uirevision: x.column,
    annotations: traces.some((t) => t.x.length) ? [] : [NOTHING],
  };
  if (chart.style === "bars") {
    const names = { type: "category", automargin: true, autorange: "reversed", dtick: 1, tickfont: { size: 10 } };
    Object.assign(layout, { xaxis: axisLayout(chart.y, traces.flatMap((t) => t.x)), yaxis: names });
  }
  Plotly.react(plot, traces, layout, CONFIG);
  if (fresh) plot.on("plotly_relayout", () => retick(plot));
}

function redraw() {
  version += 1;
  nearby.forEach(draw);
}

const watcher = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) {
      if (isIntersecting) nearby.add(target);
      else nearby.delete(target);
    }
    nearby.forEach(draw);
  },
  { rootMargin: "200px" },
);
document.querySelectorAll(".plot").forEach((plot) => watcher.observe(plot));

function readControls() {
  hidden.clear();
  document.querySelectorAll("[name=solver]:not(:checked)").forEach((box) => hidden.add(shared.looks[box.value][0]));
  againstWork = document.querySelector("[name=against]").value === "work";
  const chosen = document.querySelector("[name=view]:checked").value;
  document.querySelectorAll(".view").forEach((view) => (view.hidden = view.dataset.name !== chosen));
  redraw();
}
document.addEventListener("change", readControls);
window.addEventListener("pageshow", readControls); // a browser may restore the controls on reload

document.addEventListener("click", ({ target }) => {
  const link = target.closest("a[href^='#case']");
  if (link) document.querySelector(link.hash).open = true;
});
