import { useEffect, useState } from "preact/hooks";
import { defineMessages } from "../browser/i18n";

const messages = defineMessages({
  en: { underMinute: "<1m", second: "s", minute: "m", hour: "h", day: "d" },
  ja: { underMinute: "<1分", second: "秒", minute: "分", hour: "時間", day: "日" },
});

const SECOND = { ms: 1000, name: messages.second };
const MINUTE = { ms: 60_000, name: messages.minute };
const UNITS = [{ ms: 86_400_000, name: messages.day }, { ms: 3_600_000, name: messages.hour }, MINUTE];

/**
 * Shows the time elapsed since `since`, a Unix time in milliseconds. Re-renders only when its text changes, and counts
 * seconds only if `showSeconds`.
 */
export function Elapsed({ since, showSeconds }: { since: number; showSeconds?: boolean }) {
  const [, setRenderCount] = useState(0);
  const elapsedMs = Math.max(0, Date.now() - since);
  const unit = UNITS.find(({ ms }) => elapsedMs >= ms) ?? (showSeconds ? SECOND : MINUTE);
  useEffect(() => {
    const timer = setTimeout(() => setRenderCount((count) => count + 1), unit.ms - (elapsedMs % unit.ms));
    return () => clearTimeout(timer);
  });
  const count = Math.floor(elapsedMs / unit.ms);
  return (
    <time class="elapsed" dateTime={new Date(since).toISOString()}>
      {count === 0 && !showSeconds ? messages.underMinute : count + unit.name}
    </time>
  );
}
