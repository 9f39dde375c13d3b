// A client of the wakegym protocol, version 1. Requests and replies have the keys that SPEC.md gives them.

import { lookup } from "node:dns/promises";
import { readFile } from "node:fs/promises";
import { BlockList } from "node:net";
import { endianness } from "node:os";
import { rootCertificates } from "node:tls";
import { decode, encode } from "@msgpack/msgpack";
import WebSocket from "ws";

/**
 * @typedef {boolean | number | string | number[]} Value
 * @typedef {Record<string, Value | Record<string, Value[]>>} Options
 * @typedef {Uint8Array | (boolean | number)[]} Mask
 * @typedef {(Uint8Array | null)[]} Snapshots
 * @typedef {{name: string, help: string, type: string, default: Value | null, min: number, max: number,
 *   choices?: string[], length?: number, when?: string[], observes?: boolean}} Declaration
 * @typedef {{id: string, summary: string, options: Declaration[], test_episodes?: number, test_slots?: number}} Listing
 * @typedef {{server: string, build?: string, envs: Listing[], limits: Record<string, number>}} Catalogue
 * @typedef {{from: number, to: number}} Stretch
 * @typedef {{slot: number, message: string}} Failure
 * @typedef {{name: string, help: string, type: string, shape: number[], low: number, high: number}} Field
 * @typedef {{id: string, num_envs: number, options: Options, fingerprint: string, observation: Field[],
 *   action: Field[], info: Field[], max_steps: number, reset_options: Declaration[],
 *   metrics?: {name: string, info: string, percent?: boolean}[], in_sample?: boolean, caveats?: string[],
 *   record?: {digest: string, training: Stretch, validation: Stretch, test: Stretch, unsplit_fingerprint: string},
 *   encoder?: {digest: string, builtin: boolean}, inexact?: boolean}} Spec
 * @typedef {{obs: Float32Array, reward: Float32Array, terminated: Uint8Array, truncated: Uint8Array,
 *   active: Uint8Array, info: Float64Array, final_obs: Float32Array, final_info: Float64Array,
 *   failures?: Failure[]}} Batch
 * @typedef {{episodes: number, first_seed: number, returns: number[], steps: number[], successes?: boolean[],
 *   mean_return: number, mean_steps: number, success_rate?: number, metrics?: Record<string, number>,
 *   episode_metrics?: Record<string, number[]>, drawn?: Record<string, number[]>}} Score
 * @typedef {{width: number, height: number, image: Uint8Array}} Picture
 */

const HANDSHAKE_MS = 10_000;
const KEEPALIVE_MS = 25_000;
/** How long the body of a refused handshake is awaited. */
const REASON_MS = 500;
/** A server is lost after this many ticks of a 15th of its heartbeat. Suspending this process uses up only one. */
const SILENT_TICKS = 35;
/** What msgpack adds to the snapshots of a restore: at most this much for its keys, and for each snapshot. */
const [KEY_BYTES, BIN_HEADER_BYTES] = [64, 5];

/** The addresses at which a connection stays on loopback. */
const LOCAL = new BlockList();
LOCAL.addSubnet("127.0.0.0", 8);
LOCAL.addAddress("0.0.0.0");
LOCAL.addSubnet("::", 127, "ipv6");

/** The server refused a request. */
export class ServerError extends Error {
  name = "ServerError";

  /** @param {{code: string, message: string}} refusal */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/** A task failed in a reset or a step. Its slot needs a reset or a restore; the other slots have gone on. */
export class SlotError extends Error {
  name = "SlotError";

  /**
   * @param {Failure} failure
   * @param {Batch} batch
   */
  constructor({ slot, message }, batch) {
    super(`the task of slot ${slot} failed: ${message}`);
    /** The whole reply, with every failed slot in its `failures`. */
    this.batch = batch;
  }
}

/** The session could not begin, or has ended. */
export class ConnectionError extends Error {
  name = "ConnectionError";

  /**
   * @param {string} message
   * @param {{status?: number, closeCode?: number, cause?: unknown}} [details]
   */
  constructor(message, details = {}) {
    super(message, details);
    /** The HTTP status of a refused handshake. */
    this.status = details.status;
    /** The WebSocket close code, which is 1006 if the connection broke. */
    this.closeCode = details.closeCode;
  }
}

/**
 * The number of elements in one slot's row.
 * @param {Field[]} fields
 */
export function rowSize(fields) {
  return fields.reduce((sum, { shape }) => sum + shape.reduce((product, n) => product * n, 1), 0);
}

/**
 * Returns the bytes of a bin, which lies at any offset in its frame, in a buffer that is aligned for a typed array.
 * @param {Uint8Array} bin
 */
function copy(bin) {
  return new Uint8Array(bin).buffer;
}

/**
 * @param {Record<Exclude<keyof Batch, "failures">, Uint8Array> & {failures?: Failure[]}} reply
 * @returns {Batch}
 */
function toBatch(reply) {
  return {
    obs: new Float32Array(copy(reply.obs)),
    reward: new Float32Array(copy(reply.reward)),
    terminated: new Uint8Array(reply.terminated),
    truncated: new Uint8Array(reply.truncated),
    active: new Uint8Array(reply.active),
    info: new Float64Array(copy(reply.info)),
    final_obs: new Float32Array(copy(reply.final_obs)),
    final_info: new Float64Array(copy(reply.final_info)),
    ...(reply.failures && { failures: reply.failures }),
  };
}

/**
 * Returns the batch, or throws a SlotError if a slot that the mask selects has failed.
 * @param {Batch} batch
 * @param {Mask} [mask]
 */
function checked(batch, mask) {
  const failure = batch.failures?.find(({ slot }) => !mask || mask[slot]);
  if (failure) throw new SlotError(failure, batch);
  return batch;
}

/**
 * Returns requests that each fit a frame, and that together restore the snapshots.
 * @param {Snapshots} snapshots
 * @param {number} frameBytes
 */
function restoreParts(snapshots, frameBytes) {
  const starts = [0];
  let used = 0;
  snapshots.forEach((snapshot, slot) => {
    if (!snapshot) return;
    const size = snapshot.byteLength + BIN_HEADER_BYTES;
    if (used > 0 && used + size > frameBytes - KEY_BYTES - snapshots.length) {
      starts.push(slot);
      used = 0;
    }
    used += size;
  });
  if (starts.length === 1) return [{ op: "restore", snapshots }];
  return starts.map((start, part) => {
    const end = starts[part + 1] ?? snapshots.length;
    const own = snapshots.map((snapshot, slot) => (start <= slot && slot < end ? snapshot : null));
    return { op: "restore", snapshots: own, part, parts: starts.length };
  });
}

/**
 * Parses a server's URL. Its errors leave out one that could hold a secret.
 * @param {string} url
 */
function parseURL(url) {
  if (String(url).includes("@")) throw new ConnectionError("a server's URL has no user or password; give a token");
  if (!URL.canParse(url)) throw new ConnectionError("a server's URL is like ws://127.0.0.1:8765");
  return new URL(url);
}

/**
 * Returns a resolver that gives only the host's loopback addresses, and refuses a host that has none.
 * @param {string} host
 * @returns {Promise<import("node:net").LookupFunction>}
 */
async function localLookup(host) {
  const found = await lookup(host.replace(/^\[|\]$/g, ""), { all: true }).catch((cause) => {
    throw new ConnectionError(`cannot connect: ${cause.message}`, { cause });
  });
  const local = found.filter(({ address, family }) => LOCAL.check(address, family === 6 ? "ipv6" : "ipv4"));
  if (local.length === 0) {
    throw new ConnectionError(
      `${host} is beyond loopback, so the token would cross the network in the clear; ` +
        "use wss://, or on a network that you trust, allowCleartext or WAKEGYM_ALLOW_CLEARTEXT=1",
    );
  }
  return (_, { all }, done) => (all ? done(null, local) : done(null, local[0].address, local[0].family));
}

/**
 * Returns as much of the body of a refused handshake as comes promptly.
 * @param {import("node:http").IncomingMessage} response
 * @returns {Promise<string>}
 */
function reasonOf(response) {
  return new Promise((resolve) => {
    let reason = "";
    const finish = () => resolve(reason.trim());
    response.setEncoding("utf8").on("data", (text) => (reason = (reason + text).slice(0, 8192)));
    response.on("end", finish).on("error", finish);
    setTimeout(finish, REASON_MS).unref();
  });
}

/**
 * Opens a session.
 * @param {string} url `ws://HOST:PORT` or `wss://HOST:PORT`
 * @param {{token?: string, caFile?: string, allowCleartext?: boolean}} [settings] `caFile` names PEM certificates to
 *   trust beside Node's own. `allowCleartext` lets the token go to a `ws://` URL beyond loopback.
 * @returns {Promise<Session>}
 */
export async function connect(
  url,
  {
    token = process.env.WAKEGYM_TOKEN,
    caFile = process.env.WAKEGYM_CA_FILE,
    allowCleartext = process.env.WAKEGYM_ALLOW_CLEARTEXT === "1",
  } = {},
) {
  if (endianness() !== "LE") throw new Error("this client needs a little-endian processor");
  token = token?.trim();
  const address = parseURL(url);
  const encrypted = ["wss:", "https:"].includes(address.protocol);
  const socket = new WebSocket(address, "wakegym.v1", {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    ca: caFile && encrypted ? [...rootCertificates, await readFile(caFile, "utf8")] : undefined,
    ...(token && !encrypted && allowCleartext !== true && { lookup: await localLookup(address.hostname) }),
    handshakeTimeout: HANDSHAKE_MS,
    maxPayload: 0,
    maxFragments: 0,
    maxBufferedChunks: 0,
    perMessageDeflate: false,
  });
  return new Promise((resolve, reject) => {
    socket.on("upgrade", (response) => {
      response.socket.setKeepAlive(true, KEEPALIVE_MS);
      socket.on("open", () => resolve(new Session(socket, response)));
    });
    socket.on("error", (cause) => reject(new ConnectionError(`cannot connect: ${cause.message}`, { cause })));
    socket.on("unexpected-response", async (_, response) => {
      const status = response.statusCode;
      const body = await reasonOf(response);
      const reason = (token ? body.replaceAll(token, "[token]") : body).slice(0, 200);
      reject(new ConnectionError(`the server refused with HTTP ${status}: ${reason}`, { status }));
      socket.terminate();
    });
  });
}

/** One connection, with at most one batch. A call need not wait for earlier ones: they are performed in order. */
export class Session {
  #socket;
  /** @type {{resolve: (reply: unknown) => void, reject: (error: Error) => void}[]} */
  #pending = [];
  /** @type {ConnectionError | undefined} */
  #ended;
  #frameBytes;

  /**
   * @param {WebSocket} socket an open one; see {@link connect}
   * @param {import("node:http").IncomingMessage} [handshake] the server's answer, with what it announces
   */
  constructor(socket, handshake) {
    this.#socket = socket;
    this.#frameBytes = Number(handshake?.headers["wakegym-max-frame-bytes"]) || Infinity;
    const heartbeat = Number(handshake?.headers["wakegym-heartbeat"]);
    if (handshake && 0.05 <= heartbeat && heartbeat <= 86_400) this.#watch(handshake.socket, heartbeat);
    socket.on("message", (frame) => this.#receive(/** @type {Buffer} */ (frame)));
    socket.on("error", (cause) => this.#end(`the connection failed: ${cause.message}`, { cause }));
    socket.on("close", (closeCode, reason) =>
      this.#end(`the session has ended: ${String(reason) || "no reason given"} (${closeCode})`, { closeCode }),
    );
  }

  /** @returns {Promise<Catalogue>} */
  list() {
    return this.#ask({ op: "list" });
  }

  /**
   * @param {string} env
   * @param {{num_envs?: number, options?: Options, autoreset?: boolean,
   *   evaluate?: {first_seed?: number, episodes?: number}}} [settings]
   * @returns {Promise<Spec>}
   */
  make(env, settings) {
    return this.#ask({ ...settings, op: "make", env });
  }

  /** @param {{mask?: Mask, seeds?: (number | null)[], options?: (Options | null)[]}} [settings] */
  async reset(settings) {
    const mask = settings?.mask?.slice(); // The caller may change it before the reply comes.
    return checked(toBatch(await this.#ask({ ...settings, op: "reset" })), mask);
  }

  /**
   * @param {Float32Array | number[] | number[][]} actions a row for every slot, selected or not
   * @param {Mask} [mask]
   */
  async step(actions, mask) {
    const selected = mask?.slice();
    return checked(toBatch(await this.#ask({ op: "step", actions, mask })), selected);
  }

  /** @returns {Promise<Score>} */
  score() {
    return this.#ask({ op: "score" });
  }

  /**
   * @param {Mask} [mask]
   * @returns {Promise<Snapshots>}
   */
  async snapshot(mask) {
    return (await this.#ask({ op: "snapshot", mask })).snapshots;
  }

  /** @param {Snapshots} snapshots */
  async restore(snapshots) {
    const replies = await Promise.all(restoreParts(snapshots, this.#frameBytes).map((part) => this.#ask(part)));
    return toBatch(replies.at(-1));
  }

  /**
   * Draws a slot's episode: as rows of red, green and blue bytes, or as a PNG file.
   * @param {{slot?: number, width?: number, format?: "rgb" | "png", legend?: boolean}} [settings]
   * @returns {Promise<Picture>}
   */
  render(settings) {
    return this.#ask({ ...settings, op: "render" });
  }

  /**
   * Reads the present field at points given as x, y, x, y, … or as pairs. `values` has, for each selected slot and
   * each point, a number for each channel, or NaN where there is none.
   * @param {Float64Array | Float32Array | number[] | number[][]} points
   * @param {{source?: "truth" | "reconstruction", mask?: Mask}} [settings]
   * @returns {Promise<{channels: string[], bounds: number[], values: Float32Array}>}
   */
  async field(points, settings) {
    const sent = points instanceof Float32Array ? Float64Array.from(points) : points;
    const { channels, bounds, values } = await this.#askIfKnown({ ...settings, op: "field", points: sent });
    return { channels, bounds, values: new Float32Array(copy(values)) };
  }

  /**
   * Gives the planner's actions for the rest of each active or selected slot's episode, one row per step.
   * @param {{effort?: number, mask?: Mask}} [settings]
   * @returns {Promise<{plans: (Float32Array | null)[], unreachable: Uint8Array}>}
   */
  async plan(settings) {
    const { plans, unreachable } = await this.#askIfKnown({ ...settings, op: "plan" });
    return {
      plans: plans.map((/** @type {Uint8Array | null} */ plan) => plan && new Float32Array(copy(plan))),
      unreachable: new Uint8Array(unreachable),
    };
  }

  /** Discards the batch, and keeps the session for another `make`. */
  async close() {
    await this.#ask({ op: "close" });
  }

  /** Ends the session. Calls that are still pending are rejected. */
  disconnect() {
    const queued = this.#pending.length > 1;
    this.#end("the client has disconnected");
    // The server would read a close frame only after it had performed the requests before it.
    if (queued) this.#socket.terminate();
    else this.#socket.close(1000);
  }

  /**
   * Ends the session when the server leaves a call waiting in silence for too long.
   * @param {import("node:net").Socket} wire
   * @param {number} heartbeat in seconds
   */
  #watch(wire, heartbeat) {
    let [silent, received] = [0, wire.bytesRead];
    const look = () => {
      silent = this.#pending.length > 0 && wire.bytesRead === received ? silent + 1 : 0;
      received = wire.bytesRead;
      if (silent < SILENT_TICKS) return;
      const seconds = Number(((SILENT_TICKS * heartbeat) / 15).toPrecision(3));
      this.#end(`the server has given no sign of life for ${seconds} s`, { closeCode: 1006 });
      this.#socket.terminate();
    };
    const timer = setInterval(look, (1000 * heartbeat) / 15).unref();
    this.#socket.on("close", () => clearInterval(timer));
  }

  /**
   * Asks for something that an older server does not know, and which it refuses in words that do not say so.
   * @param {{op: string} & Record<string, unknown>} request
   */
  async #askIfKnown(request) {
    try {
      return await this.#ask(request);
    } catch (error) {
      if (!(error instanceof ServerError) || error.code !== "bad_request") throw error;
      // The request may instead have had a wrong key, which the bare one has not.
      const bare = await this.#ask({ op: request.op, mask: [] }).catch((refusal) => refusal);
      if (bare.code !== "bad_request") throw error;
      const message = `the server does not know the request ${request.op}, and may be of an older release`;
      throw new ServerError({ code: "unsupported", message });
    }
  }

  /**
   * @param {object} request
   * @returns {Promise<any>}
   */
  #ask(request) {
    return new Promise((resolve, reject) => {
      if (this.#ended) throw this.#ended;
      const frame = encode(request, { ignoreUndefined: true });
      const limit = this.#frameBytes;
      if (frame.length > limit) {
        const message = `a request of ${frame.length} bytes is above the server's limit of ${limit} (max_frame_bytes)`;
        throw new ServerError({ code: "limit_exceeded", message });
      }
      this.#socket.send(frame);
      this.#pending.push({ resolve, reject });
    });
  }

  /** @param {Buffer} frame */
  #receive(frame) {
    if (this.#ended) return;
    try {
      const reply = /** @type {{error?: {code: string, message: string}}} */ (decode(frame));
      const refusal = reply.error && new ServerError(reply.error);
      const call = this.#pending.shift();
      if (!call) throw new Error("a reply came unasked");
      if (refusal) call.reject(refusal);
      else call.resolve(reply);
    } catch (cause) {
      this.#end(`the server broke the protocol: ${cause}`, { cause });
      this.#socket.terminate();
    }
  }

  /** @param {ConstructorParameters<typeof ConnectionError>} reason */
  #end(...reason) {
    this.#ended ??= new ConnectionError(...reason);
    for (const { reject } of this.#pending.splice(0)) reject(this.#ended);
  }
}
