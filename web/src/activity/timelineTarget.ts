/**
 * A position in a timeline. The default is the end of the current conversation. Passing a new object scrolls to the
 * position again, even if its fields are equal.
 */
export interface TimelineTarget {
  /** The id of the main agent's or a sub-agent's thread. */
  thread?: string;
  /** The id of an entry in that thread. */
  entry?: number;
}
