// Teaches a linear policy to cross the wake by the cross-entropy method, then scores it on the test episodes.

import { connect, rowSize } from "./wakegym.js";

const ENV = "Vortex-v0";
const GENERATIONS = 25;
const CANDIDATES = 64;
const ELITE = 10;
const EPISODES = 8; // per candidate and generation
const SLOTS = CANDIDATES * EPISODES;
const MIN_SPREAD = 0.1;

/** @type {(length: number) => number[]} */
const range = (length) => Array.from({ length }, (_, i) => i);
/** @type {(values: number[]) => number} */
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

// Math.random takes no seed, so a Lehmer generator makes each run the same.
let state = 1;
const uniform = () => (state = (state * 48271) % 2147483647) / 2147483647;
const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());

/**
 * Swims along a vector whose x and y are affine in the observation.
 * @param {number[]} weights an x and a y for the bias, then for each element of the observation
 * @param {Float32Array} obs
 */
function act(weights, obs) {
  let [x, y] = weights;
  obs.forEach((value, i) => {
    x += weights[2 * i + 2] * value;
    y += weights[2 * i + 3] * value;
  });
  return Math.atan2(-y, -x) / Math.PI; // The action 0 points upstream, along -x.
}

/**
 * Steps until no slot is active, and returns each slot's sum of rewards.
 * @param {import("./wakegym.js").Session} session
 * @param {import("./wakegym.js").Batch} batch
 * @param {(slot: number) => number[]} weightsOf
 */
async function play(session, batch, weightsOf) {
  const size = batch.obs.length / SLOTS;
  const returns = Array(SLOTS).fill(0);
  while (batch.active.includes(1)) {
    const { obs, active } = batch;
    const actions = new Float32Array(SLOTS).map((_, slot) =>
      active[slot] ? act(weightsOf(slot), obs.subarray(slot * size, (slot + 1) * size)) : 0,
    );
    batch = await session.step(actions, active);
    batch.reward.forEach((reward, slot) => (returns[slot] += reward));
  }
  return returns;
}

/** @param {import("./wakegym.js").Session} session */
async function train(session) {
  const spec = await session.make(ENV, { num_envs: SLOTS, autoreset: false });
  let centre = Array(2 * (rowSize(spec.observation) + 1)).fill(0);
  let spread = centre.map(() => 1);
  for (const generation of range(GENERATIONS)) {
    const candidates = range(CANDIDATES).map(() => centre.map((weight, i) => weight + spread[i] * normal()));
    // All candidates play the same training seeds, so that luck does not rank them.
    const seeds = range(SLOTS).map((slot) => generation * EPISODES + (slot % EPISODES));
    const returns = await play(session, await session.reset({ seeds }), (s) => candidates[Math.floor(s / EPISODES)]);
    const elite = candidates
      .map((weights, i) => ({ weights, fitness: mean(returns.slice(i * EPISODES, (i + 1) * EPISODES)) }))
      .sort((a, b) => b.fitness - a.fitness)
      .slice(0, ELITE);
    centre = centre.map((_, i) => mean(elite.map(({ weights }) => weights[i])));
    spread = centre.map((c, i) => MIN_SPREAD + Math.sqrt(mean(elite.map(({ weights }) => (weights[i] - c) ** 2))));
    console.log(`generation ${generation}: mean return ${mean(returns).toFixed(1)}`);
  }
  await session.close();
  return centre;
}

if (process.argv.length !== 3) {
  console.error("usage: node example.js URL");
  process.exit(2);
}
const session = await connect(process.argv[2]);
const weights = await train(session);
await session.make(ENV, { num_envs: SLOTS, evaluate: {} });
await play(session, await session.reset(), () => weights);
const { episodes, mean_return, success_rate } = await session.score();
console.log(`${episodes} test episodes: mean return ${mean_return.toFixed(1)}, success rate ${success_rate}`);
session.disconnect();
