// Plays the episodes of one run. The server draws the frames and sends them at the pace of a film.

import { Refusal, capitalised, duration, element, get, say, sleep } from "./common.js";

/**
 * @typedef {import("./common.js").Run} Run
 * @typedef {{seed: number, step: number, return: string, ending: string, previous: string, age_seconds: number,
 *   png: string, arrived: number}} Frame
 * @typedef {{over: true, reason: string}} LastLine
 */

const [FRAME_MS, END_MS, RETRY_MS] = [100, 1500, 1000];
/** A stream that is this many frames ahead of the picture is cut at the end of its episode, or else at once. */
const [BEHIND, FAR_BEHIND] = [3, 100];
const CANNOT_BE_DRAWN = 422;
const FIRST_TEST_SEED = 2 ** 52 + 2 ** 51;

const figure = element("screen", HTMLElement);
const canvas = element("frame", HTMLCanvasElement);
const pause = element("pause", HTMLButtonElement);
const next = element("next", HTMLButtonElement);

/** @type {Run | undefined} */
let run;
/** @type {AbortController | undefined} */
let stream;
/** @type {Frame[]} Those that have arrived and have not been shown. */
let queue = [];
/** @type {Map<number, Frame>} The last frame of each run, which stays when the server has gone. */
const lastFrames = new Map();
/** The test episode that a saved run plays. It stays when another run is chosen, so that the two can be compared. */
let episode = 0;
let paused = false;
let reachable = false;
/** The run had no more to show when it had taken this many steps, or else -1. */
let overAt = -1;
/** When the next frame may be shown, and when the next stream may be opened. */
let [frameDue, streamDue] = [0, 0];

/** @param {ReadableStream<BufferSource>} body */
async function* lines(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const parts = (rest + chunk.value).split("\n");
    rest = parts.pop() ?? "";
    yield* parts;
  }
}

/** @param {string} reason */
const explain = (reason) => say("notice", reason && `No picture: ${reason.trim()}.`);

/**
 * Fills the queue until the stream ends.
 * @param {Run} watched
 */
async function receive(watched) {
  const controller = (stream = new AbortController());
  if (figure.hidden) say("notice", "Waiting for the first picture.");
  try {
    const { body } = await get(`frames?run=${watched.number}&episode=${episode}`, controller.signal);
    for await (const text of body ? lines(body) : []) {
      /** @type {Frame | LastLine} */
      const line = JSON.parse(text);
      if (controller.signal.aborted) break;
      if ("over" in line) {
        overAt = run?.steps ?? 0;
        explain(line.reason || (figure.hidden && queue.length === 0 ? "no episode of this run was kept" : ""));
        if (line.reason) streamDue = Infinity;
      } else if (queue.push({ ...line, arrived: performance.now() }) > (line.ending ? BEHIND : FAR_BEHIND)) {
        break;
      }
    }
  } catch (error) {
    if (stream === controller && error instanceof Refusal) explain(error.message);
    const never = error instanceof Refusal && error.status === CANNOT_BE_DRAWN;
    if (stream === controller) streamDue = never ? Infinity : performance.now() + RETRY_MS;
  }
  controller.abort();
  if (stream === controller) stream = undefined;
}

/**
 * @param {Run} shown
 * @param {Frame} frame
 */
function sayOrigin(shown, frame) {
  const age = frame.age_seconds + (performance.now() - frame.arrived) / 1000;
  const live = `Seed ${frame.seed}${age >= 1 ? `, played ${duration(age)} ago` : ""}`;
  say("origin", shown.saved ? `Test episode ${frame.seed - FIRST_TEST_SEED}, by the saved policy` : live);
}

/**
 * @param {Run} shown
 * @param {Frame} frame
 */
async function show(shown, frame) {
  const image = await createImageBitmap(new Blob([Uint8Array.from(atob(frame.png), (byte) => byte.charCodeAt(0))]));
  if (run?.number === shown.number) {
    lastFrames.set(shown.number, frame);
    [canvas.width, canvas.height] = [image.width, image.height];
    canvas.getContext("2d")?.drawImage(image, 0, 0);
    say("moment", `Step ${frame.step}, return ${frame.return}`);
    say("ending", capitalised(frame.ending) || (frame.previous && `The episode before: ${frame.previous}`));
    if (shown.saved) episode = frame.seed - FIRST_TEST_SEED;
    sayOrigin(shown, frame);
    if (streamDue !== Infinity) say("notice", "");
    figure.hidden = false;
  }
  image.close();
}

function stop() {
  stream?.abort();
  [stream, queue, overAt, frameDue, streamDue] = [undefined, [], -1, 0, 0];
}

/**
 * Says which run to play, and whether the server answers.
 * @param {Run | undefined} chosen
 * @param {boolean} answers
 */
export function play(chosen, answers) {
  const changed = chosen?.number !== run?.number;
  [run, reachable] = [chosen, answers];
  const kept = chosen && lastFrames.get(chosen.number);
  if (changed) {
    stop();
    [paused, figure.hidden] = [false, true];
    say("notice", "");
    if (kept && !answers) void show(chosen, kept);
  } else if (kept) {
    sayOrigin(chosen, kept);
  }
  if (!answers && figure.hidden) say("notice", "");
  next.hidden = !chosen?.saved;
  pause.disabled = next.disabled = !answers;
}

/**
 * Drops the last frames of the runs that are no longer listed.
 * @param {Map<number, Run>} listed
 */
export function forgetAllBut(listed) {
  for (const number of lastFrames.keys()) if (!listed.has(number)) lastFrames.delete(number);
}

const isOver = () => overAt === run?.steps && queue.length === 0;

function labelButton() {
  say(pause, isOver() ? "Play again" : paused ? "Play" : "Pause");
}

pause.addEventListener("click", () => {
  paused = !paused && !isOver();
  if (isOver()) stop();
  labelButton();
});

next.addEventListener("click", () => {
  stop();
  [episode, paused] = [episode + 1, false];
});

// A page that nobody sees asks for nothing.
document.addEventListener("visibilitychange", () => document.hidden && stop());

async function tick() {
  const now = performance.now();
  labelButton();
  if (!run || paused || document.hidden || now < frameDue) return;
  const frame = queue.shift();
  if (frame) {
    // A little faster than the server, so that a queue empties.
    frameDue = now + 0.8 * (frame.ending ? END_MS : FRAME_MS);
    await show(run, frame);
  } else if (!stream && reachable && !isOver() && now >= streamDue) {
    const shown = lastFrames.get(run.number);
    if (run.saved && shown?.ending && shown.seed === FIRST_TEST_SEED + episode && !figure.hidden) episode++;
    void receive(run);
  }
}

void (async () => {
  for (;;) await Promise.all([tick(), sleep(FRAME_MS / 5)]);
})();
