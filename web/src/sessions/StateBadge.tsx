import { Circle, CircleCheck, CircleDashed, CirclePlay, CircleStop, CircleX, Hand, Moon, Unplug } from "lucide-preact";
import type { Session, State } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { Elapsed } from "./Elapsed";
import { stateLabels } from "./messages";

const messages = defineMessages({
  en: { unread: "Unread", asleep: "Asleep" },
  ja: { unread: "未読", asleep: "スリープ" },
});

export const stateIcons = {
  starting: CircleDashed,
  running: CirclePlay,
  waiting: Hand,
  done: CircleCheck,
  idle: Circle,
  failed: CircleX,
  stopped: CircleStop,
  unreachable: Unplug,
} satisfies Record<State, unknown>;

/** State as icon, word and colour, with the time spent in it. */
export function StateBadge({ session: { state, cause, since, unread } }: { session: Session }) {
  const [Icon, name] = cause === "asleep" ? [Moon, messages.asleep] : [stateIcons[state], stateLabels[state]];
  return (
    <span class={`badge state-${state}`}>
      {unread && <span class="unread" role="img" aria-label={messages.unread} title={messages.unread} />}
      <Icon />
      <span>{name}</span>
      <Elapsed since={since} showSeconds={state === "waiting"} />
    </span>
  );
}
