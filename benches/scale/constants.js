/** Each result is the median of this many runs. */
export const RUN_COUNT = 3;
/** Time for background work to finish. */
export const STABILIZATION_DELAY_MS = 1000;
