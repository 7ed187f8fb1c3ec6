import type { LucideIcon } from "lucide-preact";
import { Activity, FileDiff } from "lucide-preact";
import type { ComponentType } from "preact";
import { ACTIVITY_PANEL_KEY, activityLabels } from "../activity/messages";
import type { Session } from "../api/types";
import { CHANGES_PANEL_KEY, workLabels } from "../work/messages";

export type PanelView = ComponentType<{ session: Session }>;

/** A view of one session, shown beside its zoomed terminal. */
export interface PanelKind {
  /** The key that opens it after the leader, which also identifies it. */
  key: string;
  label: string;
  icon: LucideIcon;
  /** Limits the line length of prose on a large screen. */
  maxWidth?: string;
  isAvailable: (session: Session) => boolean;
  /** A dynamic import, which keeps the view out of the first load. */
  load: () => Promise<PanelView>;
}

/** Each is a tab beside the zoomed terminal, an entry in the tile's menu and the palette, and a shortcut. */
export const panels: PanelKind[] = [
  {
    key: ACTIVITY_PANEL_KEY,
    label: activityLabels.activity,
    icon: Activity,
    maxWidth: "820px",
    isAvailable: (session) => session.capabilities.timeline || session.activity !== null,
    load: () => import("../activity/ActivityPanel").then((module) => module.ActivityPanel),
  },
  {
    key: CHANGES_PANEL_KEY,
    label: workLabels.changes,
    icon: FileDiff,
    isAvailable: (session) => session.repo !== null,
    load: () => import("../changes/ChangesView").then((module) => module.ChangesView),
  },
];
