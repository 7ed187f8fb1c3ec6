/**
 * Schedules the rendering of unfocused tiles in batches. The cooldown between batches is proportional to the measured
 * duration of the last one, so that they do not delay the focused tile on any machine.
 */

/** A batch that takes longer than this, half a frame, halves the next batch's size. */
const BATCH_BUDGET_MS = 8;
/** The delay after a batch, as a multiple of its duration. */
const COOLDOWN = { typingFactor: 8, idleFactor: 1, maxMs: 400 };
/** A key is likely to follow another within this time. */
const TYPING_WINDOW_MS = 400;
/**
 * Under load every frame exceeds the budget. Unless the user is typing, a task this old joins the next batch anyway.
 */
const MAX_WAIT_MS = 600;

/** Writes a tile's queued frames to its terminal. */
type RenderTask = () => void;

/** Maps each task to the time at which it was queued. */
const pendingTasks = new Map<RenderTask, number>();
let isRunning = false;
let batchSize = 1;
let lastKeyAt = Number.NEGATIVE_INFINITY;
let onEcho: (() => void) | undefined;

export function recordKeyPress(): void {
  lastKeyAt = performance.now();
}

/** Called when output of the focused tile has been parsed. */
export function recordEcho(): void {
  onEcho?.();
}

export function scheduleRender(task: RenderTask): void {
  if (!pendingTasks.has(task)) pendingTasks.set(task, performance.now());
  if (!isRunning) void runScheduler();
}

const getMsSinceKeyPress = () => performance.now() - lastKeyAt;
const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

async function measureNextFrameMs(): Promise<number> {
  const start = await new Promise(requestAnimationFrame);
  await sleep(0);
  return performance.now() - start;
}

/** Waits until the last key's echo is painted, when the time until the next key is longest. */
async function waitForEchoFrame(): Promise<void> {
  await Promise.race([
    new Promise<void>((resolve) => (onEcho = resolve)),
    sleep(TYPING_WINDOW_MS - getMsSinceKeyPress()),
  ]);
  await measureNextFrameMs();
}

async function runScheduler(): Promise<void> {
  isRunning = true;
  while (pendingTasks.size > 0) {
    if (getMsSinceKeyPress() < TYPING_WINDOW_MS) await waitForEchoFrame();
    const isOverdue = (queuedAt: number) =>
      getMsSinceKeyPress() >= TYPING_WINDOW_MS && performance.now() - queuedAt > MAX_WAIT_MS;
    const batch = [...pendingTasks].filter(([, queuedAt], index) => index < batchSize || isOverdue(queuedAt));
    for (const [task] of batch) {
      pendingTasks.delete(task);
      task();
    }
    // xterm.js parses in a timer that it has just set.
    await sleep(0);
    const frameMs = await measureNextFrameMs();
    batchSize = frameMs > BATCH_BUDGET_MS ? Math.ceil(batch.length / 2) : batch.length + 1;
    const factor = getMsSinceKeyPress() < TYPING_WINDOW_MS ? COOLDOWN.typingFactor : COOLDOWN.idleFactor;
    await sleep(Math.min(frameMs * factor, COOLDOWN.maxMs));
  }
  isRunning = false;
}
