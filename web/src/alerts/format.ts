// The service worker uses this too, so nothing here may need a document.

import type { Alert, Status } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { describeStatus, stateLabels } from "../sessions/messages";
import { formatQuestion } from "../sessions/Question";

const messages = defineMessages({ en: { reminder: "Still waiting" }, ja: { reminder: "まだ回答待ちです" } });

export function formatAlert({ kind, reminder }: Omit<Alert, "session">, name: string, status: Status) {
  return {
    title: `${name}: ${reminder ? messages.reminder : stateLabels[kind]}`,
    body: status.request ? formatQuestion(status.request) : describeStatus(status) || (status.last_reply ?? ""),
  };
}
