// Lists the server's sessions, and plays one of them. Whatever the server says goes into the page as text.

/**
 * @typedef {{session: number, env: string, options: string, num_envs: number, evaluation: boolean}} Listing
 * @typedef {{seed: number, step: number, return: string, last: boolean, quantity: string, png: string}} Still
 */

const POLL_MS = 1000;
const UNAUTHORIZED = 401;
const CANNOT_BE_DRAWN = 422;

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page lacks #${id}`);
  return found;
}

/**
 * @param {string} id
 * @param {string} text
 */
function say(id, text) {
  const target = element(id, HTMLElement);
  if (target.textContent !== text) target.textContent = text;
}

const unlock = element("unlock", HTMLFormElement);
const list = element("sessions", HTMLElement);
const figure = element("screen", HTMLElement);
const canvas = element("frame", HTMLCanvasElement);

/** It is kept nowhere else, so a reload forgets it. */
let token = "";
/** The session to play, or 0. */
let chosen = 0;
/** @type {AbortController | undefined} */
let playing;
/** @type {Map<string, HTMLButtonElement>} The buttons on show, by the JSON of their listings. */
let buttons = new Map();

/** The server's answer to a request that it would not serve. */
class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} reason
   */
  constructor(status, reason) {
    super(reason);
    this.status = status;
  }
}

/**
 * @param {string} path
 * @param {AbortSignal} [signal]
 */
async function get(path, signal) {
  const response = await fetch(path, { signal, headers: token ? { Authorization: `Bearer ${token}` } : {} });
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response;
}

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

/**
 * @param {Still} still
 * @param {AbortSignal} signal
 */
async function show(still, signal) {
  const image = await createImageBitmap(new Blob([Uint8Array.from(atob(still.png), (byte) => byte.charCodeAt(0))]));
  if (!signal.aborted) {
    [canvas.width, canvas.height] = [image.width, image.height];
    canvas.getContext("2d")?.drawImage(image, 0, 0);
    say("moment", `Seed ${still.seed}, step ${still.step}${still.last ? " (the last)" : ""}, return ${still.return}`);
    say("quantity", still.quantity);
    say("notice", "");
    figure.hidden = false;
  }
  image.close();
}

/** Plays the chosen session. If the stream ends, the next poll begins another. */
async function play() {
  const controller = (playing = new AbortController());
  try {
    const { body } = await get(`frames?session=${chosen}`, controller.signal);
    if (figure.hidden) say("notice", "Waiting for the session’s next step.");
    for await (const line of body ? lines(body) : []) await show(JSON.parse(line), controller.signal);
  } catch (error) {
    if (error instanceof Refusal && playing === controller) say("notice", error.message);
    if (error instanceof Refusal && error.status === CANNOT_BE_DRAWN) return;
  }
  controller.abort();
  if (playing === controller) playing = undefined;
}

function stop() {
  playing?.abort();
  playing = undefined;
}

/** @param {number} session */
function choose(session) {
  if (session !== chosen) {
    stop();
    chosen = session;
    figure.hidden = true;
    say("notice", "");
  }
  for (const button of buttons.values()) button.setAttribute("aria-pressed", String(button.value === String(chosen)));
  if (chosen && !playing && !document.hidden) void play();
}

/** @param {Listing} listing */
function newButton({ session, env, options, num_envs, evaluation }) {
  const button = document.createElement("button");
  button.value = String(session);
  button.append(env);
  const slots = num_envs === 1 ? "1 slot" : `${num_envs} slots`;
  for (const text of [options, `session ${session}, ${slots}${evaluation ? ", evaluation" : ""}`]) {
    button.append(Object.assign(document.createElement("small"), { textContent: text }));
  }
  button.addEventListener("click", () => choose(session));
  return button;
}

/**
 * Keeps the buttons that stay, so that none loses a click or the focus.
 * @param {Listing[]} listings
 */
function offer(listings) {
  const before = buttons;
  buttons = new Map();
  for (const listing of listings) {
    const key = JSON.stringify(listing);
    buttons.set(key, before.get(key) ?? list.appendChild(newButton(listing)));
  }
  const wanted = listings.find(({ session }) => session === chosen) ?? listings.find(({ evaluation }) => !evaluation);
  for (const [key, button] of before) {
    if (buttons.has(key)) continue;
    button.remove();
    if (button.value === String(chosen)) choose(0); // Its session may go on with another batch.
  }
  choose((wanted ?? listings[0])?.session ?? 0);
}

async function poll() {
  if (document.hidden || !unlock.hidden) return;
  try {
    /** @type {Listing[]} */
    const listings = await (await get("sessions")).json();
    say("status", `${listings.length || "No"} live session${listings.length === 1 ? "" : "s"}`);
    offer(listings);
  } catch (error) {
    offer([]);
    if (error instanceof Refusal && error.status === UNAUTHORIZED) {
      say("status", token ? "That token is wrong." : "This server needs its token.");
      unlock.hidden = false;
      element("token", HTMLInputElement).focus();
    } else {
      say("status", error instanceof Refusal ? error.message : "The server does not answer; it may have finished.");
    }
  }
}

unlock.addEventListener("submit", (event) => {
  event.preventDefault();
  const typed = element("token", HTMLInputElement).value.trim();
  unlock.reset();
  if (!/^[!-~]+$/.test(typed)) return say("status", "A token is printable ASCII without spaces.");
  token = typed;
  unlock.hidden = true;
});

// A page that nobody sees asks for nothing.
document.addEventListener("visibilitychange", () => document.hidden && stop());

for (;;) {
  await poll();
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
