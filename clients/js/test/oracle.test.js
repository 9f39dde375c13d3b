import assert from "node:assert/strict";
import { test } from "node:test";
import { open, serve } from "./support.js";

test("field gives the flow that the swimmer feels, and plan a way to its target", async (t) => {
  const session = await open(t, await serve(t));
  await session.make("Vortex-v0", { autoreset: false });
  let batch = await session.reset({ seeds: [1] });
  const [, , x, y, , u] = batch.info;
  for (const points of [Float64Array.of(x, y, 0, 0), Float32Array.of(x, y, 0, 0), [x, y, 0, 0]]) {
    const { channels, bounds, values } = await session.field(points);
    assert.deepEqual([channels, bounds, values.length], [["u", "v", "p"], [1, -2, 8, 2], 6]);
    assert.ok(Math.abs(values[0] - u) < 1e-5 && Number.isNaN(values[3]));
  }
  await assert.rejects(session.field([], { source: "reconstruction" }), { code: "unsupported" });
  await assert.rejects(session.plan(/** @type {object} */ ({ efort: 2 })), { code: "bad_request" });

  const { plans, unreachable } = await session.plan();
  for (const action of plans[0] ?? []) batch = await session.step([action]);
  assert.deepEqual([unreachable[0], batch.terminated[0], batch.info[1]], [0, 1, 1]);
  assert.deepEqual((await session.plan()).plans, [null]);
});
