// Draws the learning curves: a chart for each of the task's metrics, and one for the return.

import { capitalised, element, say, score, short } from "./common.js";

/**
 * @typedef {import("./common.js").Run} Run
 * @typedef {import("./common.js").Column} Column
 * @typedef {import("./third_party/uplot/uPlot.js")} Plot
 * @typedef {{run: Run, colour: string}} Shown
 * @typedef {{series: import("./third_party/uplot/uPlot.js").Series, table: [number[], (number | null)[]]}} Line
 */

const Plot = globalThis.uPlot;
const HEIGHT = 190;
const KINDS = /** @type {const} */ (["training", "validation", "test"]);
const KEY = {
  training: "thin line: training episodes, with exploration",
  validation: "line with dots: validation",
  test: "ring: test",
};

const tickText = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 5 }).format;

const container = element("charts", HTMLElement);
/** @type {Plot[]} */
let plots = [];
/** What the plots were built for, and what they show. */
let [layout, versions] = ["", ""];

/**
 * Returns each run's curves of a column.
 * @param {Shown[]} shown
 * @param {Column} column
 * @returns {Line[]}
 */
function linesOf(shown, column) {
  return shown.flatMap(({ run, colour }) => {
    const at = run.columns.findIndex(({ label }) => label === column.label) + 1;
    return KINDS.flatMap((kind) => {
      const points = at ? (run.curves?.[kind] ?? []).filter((point) => point[at] !== null) : [];
      if (points.length === 0) return [];
      const pale = kind === "training" && run.curves?.validation ? "70" : "";
      const style = {
        training: { width: 1.25, points: { show: points.length === 1, size: 4, fill: colour } },
        validation: { width: 2, points: { show: points.length < 60, size: 5, fill: colour } },
        test: { width: 0, points: { show: true, size: 11, width: 2 } },
      }[kind];
      const label = shown.length > 1 ? run.name : kind;
      const series = { label, stroke: colour + pale, spanGaps: true, ...style };
      return [{ series, table: [points.map(([steps]) => steps), points.map((point) => point[at])] }];
    });
  });
}

/**
 * Words the value that lies under the pointer.
 * @param {Plot} plot
 * @param {Column} column
 */
function readout(plot, column) {
  const { idx, top = 0 } = plot.cursor;
  if (typeof idx !== "number") return "";
  const pointed = plot.posToVal(top, "y");
  const [nearest] = plot.series
    .flatMap(({ label }, i) => {
      const value = plot.data[i][idx];
      return i > 0 && typeof value === "number" ? [{ label, value }] : [];
    })
    .sort((a, b) => Math.abs(a.value - pointed) - Math.abs(b.value - pointed));
  return nearest ? ` ${score(column, nearest.value)} at ${short(plot.data[0][idx])} steps (${nearest.label})` : "";
}

/**
 * @param {Column} column
 * @param {Line[]} lines
 */
function newPlot(column, lines) {
  const figure = container.appendChild(document.createElement("figure"));
  const [title, pointed] = [document.createElement("h3"), document.createElement("small")];
  title.append(capitalised(column.label), pointed);
  figure.append(title);
  const axis = { font: "13px system-ui, sans-serif", stroke: "#555", grid: { stroke: "#e6e6e6", width: 1 } };
  /** @param {number} value */
  const tick = (value) => (column.percent ? `${tickText(100 * value)} %` : tickText(value));
  /** @type {import("./third_party/uplot/uPlot.js").Options} */
  const options = {
    width: container.clientWidth,
    height: HEIGHT,
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    scales: {
      x: { time: false, range: (_plot, _least, most) => [0, 1.02 * most || 1] },
      y: { range: (_plot, least, most) => (least || most ? Plot.rangeNum(least, most, 0.1, true) : [0, 1]) },
    },
    axes: [
      { ...axis, size: 30, space: 60, values: (_, ticks) => ticks.map((steps) => tickText(steps)) },
      { ...axis, size: 64, values: (_, ticks) => ticks.map(tick) },
    ],
    series: [{}, ...lines.map(({ series }) => series)],
    hooks: { setCursor: [(plot) => say(pointed, readout(plot, column))] },
  };
  return new Plot(options, undefined, figure);
}

/**
 * Shows the curves of some runs, in the columns of the first.
 * @param {Shown[]} shown
 */
export function drawCurves(shown) {
  const charts = shown[0].run.columns
    .map((column) => ({ column, lines: linesOf(shown, column) }))
    .filter(({ lines }) => lines.length > 0);
  const wanted = JSON.stringify(charts.map(({ column, lines }) => [column, lines.map(({ series }) => series)]));
  if (wanted !== layout) {
    for (const plot of plots) plot.destroy();
    container.replaceChildren();
    plots = charts.map(({ column, lines }) => newPlot(column, lines));
    [layout, versions] = [wanted, ""];
  }
  const latest = shown.map(({ run }) => `${run.number} ${run.version}`).join();
  if (latest !== versions) {
    charts.forEach(({ lines }, i) => plots[i].setData(Plot.join(lines.map(({ table }) => table))));
    versions = latest;
  }
  const kinds = KINDS.filter((kind) => shown.some(({ run }) => run.curves?.[kind]));
  const key = `Means against training steps. ${capitalised(kinds.map((kind) => KEY[kind]).join("; "))}.`;
  if (charts.length === 0) say("key", shown[0].run.saved ? "" : "The curves begin when the first episode ends.");
  else say("key", shown[0].run.evaluation ? "Means of the latest held-out episodes, against steps." : key);
}

new ResizeObserver(() => {
  for (const plot of plots) plot.setSize({ width: container.clientWidth, height: HEIGHT });
}).observe(container);
