import { computed, effect } from "@preact/signals";
import { stateLabels } from "../sessions/messages";
import { countSessionsInState, sessions } from "../sessions/store";

const ICON_COLORS = { waiting: "#f7b32f", failed: "#ff7a7a", done: "#58cc8a" };

/** The counts of sessions that need attention, most urgent first. A `done` session counts while it is unread. */
const attentionCounts = computed(() => {
  const unreadCount = sessions.value.filter(({ state, unread }) => state === "done" && unread).length;
  return [
    { state: "waiting" as const, count: countSessionsInState("waiting") },
    { state: "failed" as const, count: countSessionsInState("failed") },
    { state: "done" as const, count: unreadCount },
  ].filter(({ count }) => count > 0);
});

const tabTitle = computed(() =>
  [
    ...attentionCounts.value.map(({ state, count }) => `${count} ${stateLabels[state].toLowerCase()}`),
    "agentgrid",
  ].join(" · "),
);

const tabIconUrl = computed(() => {
  const [mostUrgent] = attentionCounts.value;
  const shapes = mostUrgent
    ? `<rect width="16" height="16" rx="4" fill="${ICON_COLORS[mostUrgent.state]}"/>
       <text x="8" y="12.3" font-family="sans-serif" font-size="12" font-weight="700" text-anchor="middle"
         >${mostUrgent.count > 9 ? "9+" : mostUrgent.count}</text>`
    : [0, 9]
        .flatMap((x) => [0, 9].map((y) => `<rect x="${x}" y="${y}" width="7" height="7" rx="2" fill="#858b99"/>`))
        .join("");
  return `data:image/svg+xml,${encodeURIComponent(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">${shapes}</svg>`)}`;
});

/** Keeps the counts in the tab's title and icon. */
export function showCountsInTab() {
  effect(() => {
    document.title = tabTitle.value;
  });
  effect(() => document.querySelector("link[rel=icon]")?.setAttribute("href", tabIconUrl.value));
}
