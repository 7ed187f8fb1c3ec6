import "./inbox.css";
import { signal } from "@preact/signals";
import { Bell, Inbox as InboxIcon, X } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { flaggedSessions, InboxFlags } from "../activity/Flags";
import { notificationPermission, toggleNotifications } from "../alerts/notifications";
import type { SessionId } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { type WaitingSession, waitingSessions } from "../sessions/store";
import { IconButton } from "../ui/IconButton";
import { getNextIndex } from "../ui/listKeys";
import { commonMessages } from "../ui/messages";
import { restoreTerminalFocus } from "../view/tiles";
import { RequestCard } from "./RequestCard";

const messages = defineMessages({
  en: { title: "Inbox", empty: "Nobody is waiting for you", notify: "Turn on desktop notifications" },
  ja: { title: "受信箱", empty: "回答待ちはありません", notify: "デスクトップ通知をオンにする" },
});

export const inboxOpen = signal(false);

/** Opens the inbox and focuses a session's request, or the oldest. */
export function openInbox(id?: SessionId) {
  inboxOpen.value = true;
  queueMicrotask(() => {
    const card = document.querySelector<HTMLElement>(id ? `[data-request-session="${id}"]` : "[data-request-session]");
    (card ?? document.querySelector<HTMLElement>(".inbox"))?.focus();
  });
}

export function closeInbox() {
  inboxOpen.value = false;
  restoreTerminalFocus();
}

const getCardKey = (session: WaitingSession) => `${session.id}/${session.request.id}`;

type CardsByKey = Map<string, WaitingSession>;

/** Keeps cards from moving while hovered: new cards are appended, and displayed ones keep their index and buttons. */
function freezeOrder(displayedCards: CardsByKey, currentCards: CardsByKey): CardsByKey {
  const updatableCards = [...currentCards].filter(([key]) => !displayedCards.get(key)?.request.choices.length);
  return new Map([...displayedCards, ...updatableCards]);
}

export function Inbox() {
  const panel = useRef<HTMLElement>(null);
  const [isHovered, setHovered] = useState(false);

  const currentCards = new Map(waitingSessions.value.map((session) => [getCardKey(session), session]));
  const displayedCards = useRef(currentCards);
  displayedCards.current = isHovered ? freezeOrder(displayedCards.current, currentCards) : currentCards;
  // The values that determine each card's height. A card's `layoutKey` joins its own with those of the cards above.
  const cardLayouts = [...displayedCards.current].map(([key, { request }]) => [
    key,
    request.choices.length,
    request.body.length,
    request.note,
  ]);

  // When the focused card is removed, focus moves to the next card and never to one of its buttons.
  const getCardElements = () => [...(panel.current?.querySelectorAll<HTMLElement>("[data-request-session]") ?? [])];
  const getFocusedIndex = () => getCardElements().findIndex((card) => card.contains(document.activeElement));
  const previousFocusedIndex = getFocusedIndex();
  useLayoutEffect(() => {
    if (previousFocusedIndex >= 0 && getFocusedIndex() < 0)
      (getCardElements()[previousFocusedIndex] ?? getCardElements().at(-1) ?? panel.current)?.focus();
  });

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Escape") return closeInbox();
    const nextIndex = getNextIndex(event, getFocusedIndex(), getCardElements().length);
    if (nextIndex !== null) getCardElements()[nextIndex]?.focus();
  }

  return (
    <aside ref={panel} class="inbox" aria-label={messages.title} tabIndex={-1} onKeyDown={onKeyDown}>
      <div class="inbox-title">
        <h2>{messages.title}</h2>
        <IconButton icon={X} label={commonMessages.close} onClick={closeInbox} />
      </div>
      <div class="inbox-list">
        <div onPointerEnter={() => setHovered(true)} onPointerLeave={() => setHovered(false)}>
          {[...displayedCards.current].map(([key, session], index) => (
            <RequestCard
              key={key}
              session={session}
              answered={!currentCards.has(key)}
              layoutKey={cardLayouts.slice(0, index + 1).join()}
            />
          ))}
        </div>
        <InboxFlags />
        {displayedCards.current.size === 0 && flaggedSessions.value.length === 0 && (
          <p class="empty-state inbox-empty">
            <InboxIcon />
            {messages.empty}
          </p>
        )}
      </div>
      {notificationPermission.value === "default" && (
        <button type="button" class="row" onClick={toggleNotifications}>
          <Bell />
          {messages.notify}
        </button>
      )}
    </aside>
  );
}
