// Lists the server's runs, and shows the chosen one. The choice is kept in the address, so that it survives a reload.

import { drawCurves } from "./charts.js";
import { Refusal, capitalised, credentials, duration, element, get, say, score, short, sleep } from "./common.js";
import { forgetAllBut, play } from "./player.js";

/**
 * @typedef {import("./common.js").Run} Run
 * @typedef {{runs: Run[], waiting: string[], private: boolean}} Listing
 */

const [POLL_MS, PATIENCE_MS] = [1000, 5000];
const UNAUTHORIZED = 401;
/** As many runs can be compared as there are colours that can be told apart. */
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#111111", "#e69f00", "#56b4e9", "#8e24aa"];
/** Each poll also fetches this many other runs' curves, so that the page has them if the server goes. */
const SPARE_CURVES = 4;
const OPEN = ["training", "evaluating", "paused"];
/** @type {Record<string, string>} */
const STATES = { paused: "paused or stalled", lost: "client lost", gone: "server gone" };
/** @type {Record<string, string>} */
const CAUSES = {
  lost: "The connection ended without a close: the agent was killed, exited without closing, or lost the network.",
  failed: "The environment failed. The server's log has the cause.",
};

const unlock = element("unlock", HTMLFormElement);

/** @type {Map<number, Run>} Each has the version of the curves that it holds. */
let runs = new Map();
let answers = false;
/** The token has been typed, and the server has not yet accepted it. */
let untried = false;

function readChoice() {
  const query = new URLSearchParams(location.hash.slice(1));
  const compared = query.get("compare")?.split(",").map(Number);
  return { chosen: Number(query.get("run")), compared: compared?.filter((number) => runs.has(number)) };
}

/**
 * @param {number} chosen
 * @param {number[]} compared
 */
function choose(chosen, compared) {
  const hash = `#run=${chosen}&compare=${compared.join()}`;
  if (location.hash !== hash) history.replaceState(null, "", hash);
}

/**
 * Returns the chosen run, and then those that it is compared with. At first, that is the newest live run, or the
 * first saved one beside the others of its environment.
 */
function shownRuns() {
  const all = [...runs.values()];
  const choice = readChoice();
  const live = all.filter(({ state }) => OPEN.includes(state)).pop();
  const chosen = runs.get(choice.chosen) ?? live ?? (all[0]?.saved ? all[0] : all.at(-1));
  if (!chosen) return [];
  const alike = all.filter(({ saved, env }) => saved && env === chosen.env).map(({ number }) => number);
  const compared = (choice.compared ?? alike).filter((number) => number !== chosen.number).slice(0, COLOURS.length - 1);
  choose(chosen.number, compared);
  return [chosen, ...compared.flatMap((number) => runs.get(number) ?? [])];
}

/**
 * Gives a list one child for each run. It keeps those that stay, so that none loses a click or the focus.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {Run[]} listed in the order of their numbers
 * @param {(number: number) => T} create
 * @returns {[Run, T][]}
 */
function fill(id, listed, create) {
  const list = element(id, HTMLElement);
  const children = /** @type {T[]} */ ([...list.children]);
  const before = new Map(children.map((child) => [Number(child.dataset.run), child]));
  for (const [number, child] of before) if (!listed.some((run) => run.number === number)) child.remove();
  return listed.map((run, i) => {
    const child = before.get(run.number) ?? list.insertBefore(create(run.number), list.children[i] ?? null);
    child.dataset.run = String(run.number);
    return [run, child];
  });
}

/** @param {number} number */
function newEntry(number) {
  const button = document.createElement("button");
  button.append(...["b", "small", "small", "small"].map((tag) => document.createElement(tag)));
  button.addEventListener("click", () => {
    const [chosen, ...compared] = shownRuns().map((run) => run.number);
    if (compared.includes(number)) choose(number, [chosen, ...compared]);
    else if (runs.get(number)?.env === runs.get(chosen)?.env) choose(number, compared);
    else history.replaceState(null, "", `#run=${number}`);
    void refresh();
  });
  return button;
}

/** @param {number} number */
function newCheckbox(number) {
  const label = document.createElement("label");
  const box = Object.assign(document.createElement("input"), { type: "checkbox" });
  label.append(box, document.createElement("span"));
  box.addEventListener("change", () => {
    const [chosen, ...compared] = shownRuns().map((run) => run.number);
    choose(chosen, box.checked ? [...compared, number] : compared.filter((other) => other !== number));
    void refresh();
  });
  return label;
}

/**
 * @param {Element} target
 * @param {Run} run
 */
function showState(target, run) {
  const state = !answers && OPEN.includes(run.state) ? "gone" : run.state;
  target.className = `state ${state}`;
  say(target, (STATES[state] ?? state) + (state === "paused" ? ` for ${duration(run.idle_seconds)}` : ""));
}

/**
 * Words the last point of one of a run's curves, in so many columns.
 * @param {Run} run
 * @param {"training" | "validation" | "test"} kind
 */
function latest(run, kind, count = Infinity) {
  const [, ...means] = run.curves?.[kind]?.at(-1) ?? [];
  const words = run.columns.flatMap((column, i) => {
    const mean = means[i];
    return typeof mean === "number" ? [`${column.label} ${score(column, mean)}`] : [];
  });
  return words.slice(0, count).join(", ");
}

/** @param {Run} run */
const stepsOf = (run) => (run.steps === 1 ? "step" : "steps");

/** @param {Run} run */
function showSummary(run) {
  say("name", run.name);
  say("setup", [`${run.env} ${run.options}`.trim(), run.detail].filter(Boolean).join("; "));
  showState(element("state", HTMLElement), run);
  const moving = run.steps_per_second > 0 && run.state !== "paused";
  const speed = moving ? `, ${short(run.steps_per_second)} steps/s` : "";
  say("progress", `${run.steps.toLocaleString("en")} ${stepsOf(run)} in ${duration(run.seconds)}${speed}`);
  const scores = [
    ["Test", latest(run, "test")],
    ["Latest validation", latest(run, "validation")],
    [run.evaluation ? "Latest episodes" : "Latest training episodes", latest(run, "training")],
  ];
  say("scores", scores.flatMap(([title, text]) => (text ? [`${title}: ${text}`] : [])).join("\n"));
  say("note", run.note || (CAUSES[run.state] ?? ""));
}

function render() {
  const shown = shownRuns();
  const [chosen] = shown;
  element("board", HTMLElement).hidden = !chosen;
  play(chosen, answers);
  if (!chosen) return;
  for (const [run, button] of fill("runs", [...runs.values()], newEntry)) {
    const [name, setup, state, progress] = button.children;
    button.setAttribute("aria-pressed", String(run === chosen));
    say(name, run.name);
    say(setup, `${run.env} ${run.options}`);
    showState(state, run);
    const headline = latest(run, "test", 1) || latest(run, "validation", 1) || latest(run, "training", 1);
    say(progress, [`${short(run.steps)} ${stepsOf(run)}`, headline].filter(Boolean).join(", "));
  }
  const inOrder = [...runs.values()].filter((run) => shown.includes(run));
  /** @param {Run} run */
  const colourOf = (run) => COLOURS[inOrder.indexOf(run)];
  const others = [...runs.values()].filter((run) => run !== chosen);
  for (const [run, label] of fill("others", others, newCheckbox)) {
    const checked = shown.includes(run);
    Object.assign(label.children[0], { checked, disabled: !checked && shown.length === COLOURS.length });
    say(label.children[1], ` ${run.name}`);
  }
  element("comparison", HTMLElement).hidden = others.length === 0;
  for (const [run, key] of fill("colours", shown.length > 1 ? inOrder : [], () => document.createElement("span"))) {
    say(key, run.name);
    key.style.borderColor = colourOf(run);
  }
  showSummary(chosen);
  drawCurves(shown.map((run) => ({ run, colour: colourOf(run) })));
}

/** @param {Listing} listing */
function showEmpty({ waiting, private: isPrivate }) {
  const address = new URL(".", location.href).href.replace(/^http/, "ws").replace(/\/$/, "");
  let advice = "Nothing has trained on this server yet. This command starts a training:";
  if (credentials.token) advice = advice.replace("This", "With the token in WAKEGYM_TOKEN, this");
  if (isPrivate) advice = "This server belongs to one program. Its runs appear when it steps an environment.";
  if (waiting.length > 0) advice = `An agent has opened ${waiting.join(" and ")}, and is about to start. ${advice}`;
  say("advice", advice);
  say("command", `wakegym train --server ${address}`);
  element("command", HTMLElement).hidden = isPrivate;
}

/** @type {Map<number, string>} The versions of the curves that the server has. */
let versions = new Map();

/** @param {Listing} listing */
function takeIn(listing) {
  const before = runs;
  versions = new Map(listing.runs.map(({ number, version }) => [number, version]));
  runs = new Map();
  for (const run of listing.runs) {
    const known = before.get(run.number);
    runs.set(run.number, run.curves ? run : { ...run, curves: known?.curves, version: known?.version ?? "" });
  }
  forgetAllBut(runs);
  const open = listing.runs.filter(({ state }) => OPEN.includes(state)).length;
  const count = `${runs.size || "No"} run${runs.size === 1 ? "" : "s"}`;
  say("status", open > 0 ? `${count}, ${open} live` : count);
  element("empty", HTMLElement).hidden = runs.size > 0;
  if (runs.size === 0) showEmpty(listing);
}

let turn = 0;

/** Returns the runs whose curves to ask for: those on show, and a few of the others that have changed, in turn. */
function wantedCurves() {
  const shown = shownRuns();
  const stale = [...runs.values()].filter((run) => !shown.includes(run) && run.version !== versions.get(run.number));
  const spare = stale.filter((_, i) => (i + turn) % Math.ceil(stale.length / SPARE_CURVES) === 0);
  turn++;
  return [...shown.filter((run) => !run.saved || !run.curves), ...spare];
}

/** @param {unknown} error */
function explain(error) {
  say("status", "");
  element("empty", HTMLElement).hidden = true;
  if (error instanceof Refusal && error.status === UNAUTHORIZED) {
    const message = untried ? "That token is wrong." : "This server needs its token.";
    [credentials.token, unlock.hidden] = ["", false];
    element("token", HTMLInputElement).focus();
    return message;
  }
  if (error instanceof Refusal && error.status < 500) return `${capitalised(error.message.trim())}.`;
  const kept = runs.size > 0 ? " This is what the page last saw." : "";
  const live = [...runs.values()].some(({ saved }) => !saved);
  const advice = live ? " If wakegym train has finished, wakegym view shows its saved run." : "";
  return `The server is gone, or does not answer.${kept}${advice}`;
}

/** @param {string} text */
function warn(text) {
  say("alert", text);
  element("alert", HTMLElement).hidden = !text;
}

let polling = false;

async function poll() {
  if (polling || document.hidden || !unlock.hidden) return;
  polling = true;
  const query = new URLSearchParams(wantedCurves().map(({ number }) => ["curves", String(number)]));
  try {
    takeIn(await (await get(`sessions?${query}`, AbortSignal.timeout(PATIENCE_MS))).json());
    [answers, untried] = [true, false];
    warn("");
  } catch (error) {
    answers = false;
    warn(explain(error));
  }
  polling = false;
  render();
}

/** Shows a new choice at once, and then with its latest curves. */
async function refresh() {
  render();
  await poll();
}

unlock.addEventListener("submit", (event) => {
  event.preventDefault();
  const typed = element("token", HTMLInputElement).value.trim();
  unlock.reset();
  if (!/^[!-~]+$/.test(typed)) return warn("A token is printable ASCII without spaces.");
  [credentials.token, untried, unlock.hidden] = [typed, true, true];
  warn("");
  void poll();
});

addEventListener("hashchange", () => void refresh());

for (;;) {
  await poll();
  if (answers && shownRuns().some(({ curves }) => !curves)) await poll();
  await sleep(POLL_MS);
}
