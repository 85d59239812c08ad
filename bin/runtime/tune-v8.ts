import { performance } from "node:perf_hooks";
import { getHeapStatistics, setFlagsFromString } from "node:v8";

const lookEveryMs = 5000;
/** The share of the time in which an event loop with nothing to do is still at work. */
const idleUtilization = 0.03;
const worthFreeingBytes = 4 * 2 ** 20;

/** Frees all that can be freed, and shrinks the heap to what is left. It holds up this thread for a moment. */
async function shrinkHeap(): Promise<void> {
  const { Session } = await import("node:inspector/promises");
  // This talks to our own V8, and opens no port.
  const session = new Session();
  session.connect();
  await session.post("HeapProfiler.collectGarbage").finally(() => setImmediate(() => session.disconnect()));
}

/** V8 keeps the room that a start or a campaign took, for minutes or for ever. This returns it once the work is over. */
function shrinkWhenIdle(): void {
  let before = performance.eventLoopUtilization();
  let shrunkTo = 0;
  const size = (): number => getHeapStatistics().total_physical_size;
  const timer = setInterval(() => {
    const { utilization } = performance.eventLoopUtilization(before);
    before = performance.eventLoopUtilization();
    if (utilization > idleUtilization || size() < shrunkTo + worthFreeingBytes) return;
    shrinkHeap().then(
      () => (shrunkTo = size()),
      // Node.js can be built without the inspector.
      () => clearInterval(timer),
    );
  }, lookEveryMs).unref();
}

/** V8 sizes itself for a machine that it has to itself. Belfry shares one with its database and the application. */
export function tuneV8(): void {
  // Left alone, the heap grows to four times what is alive before it is collected.
  setFlagsFromString("--heap-growing-percent=40");
  // Optimising Prisma's WebAssembly query compiler takes 75 MB, and no hot path uses it.
  setFlagsFromString("--no-wasm-dynamic-tiering");
  setFlagsFromString("--no-wasm-tier-up");
  // Sooner or later V8 takes a batch's objects for long-lived, and from then on makes them in the old space.
  setFlagsFromString("--no-allocation-site-pretenuring");
  // V8 forgets the functions that have not run lately, and a code after a quiet hour would wait for the compiler.
  setFlagsFromString("--no-flush-bytecode");
  shrinkWhenIdle();
}

/**
 * For a process that sends campaigns, and can only be set as it starts. The bodies of the batches in flight die young,
 * instead of being copied twice and promoted, which is worth about a fifth of a send's cost.
 */
export const bulkWorkerFlags = ["--max-semi-space-size=40"];

/** glibc gives each of V8's helper threads a heap of its own, and keeps up to 64 MB of each that is no longer used. */
export const bulkWorkerEnv = {
  MALLOC_ARENA_MAX: "2",
  MALLOC_MMAP_THRESHOLD_: String(2 * 2 ** 20),
  MALLOC_TRIM_THRESHOLD_: String(2 * 2 ** 20),
};
