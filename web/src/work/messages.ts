import { defineMessages } from "../browser/i18n";

export const CHANGES_PANEL_KEY = "d";

/** Both languages group digits like this, and the first use of `Intl` would delay the first screen. */
export const groupDigits = (number: number) => String(number).replace(/\B(?=(\d{3})+$)/g, ",");

export const formatCount = (number: number, noun: string) => `${groupDigits(number)} ${noun}${number === 1 ? "" : "s"}`;

export const workLabels = defineMessages({
  en: {
    changes: "Changes",
    shell: "Open a shell here",
    disk: "Disk use and removed sessions",
    merged: "Merged",
    merging: "Merging",
    conflict: "Conflict",
    conflictWith: (other: string) => `Will conflict with ${other}`,
    stashed: (entries: number) =>
      `${formatCount(entries, "stashed change")}. All worktrees share the stash, so another session may pop them.`,
  },
  ja: {
    changes: "変更",
    shell: "ここでシェルを開く",
    disk: "ディスク使用量と削除済みセッション",
    merged: "マージ済み",
    merging: "マージ中",
    conflict: "競合",
    conflictWith: (other) => `${other} と競合します`,
    stashed: (entries) =>
      `スタッシュが ${entries} 件あります。スタッシュは全ワークツリーで共有されるため、別のセッションが取り出すおそれがあります。`,
  },
});
