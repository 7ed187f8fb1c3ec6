import { Check, ChevronDown, SquareTerminal, X } from "lucide-preact";
import { callApi } from "../api/http";
import type { Choice, Request, SessionId } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { findSession } from "../sessions/store";
import { Menu } from "../ui/Menu";
import { showError, showWarning } from "../ui/toast";
import { useClickGuard } from "../ui/useClickGuard";
import { openTerminal } from "../view/panel";

const messages = defineMessages({
  en: {
    approve: "Approve",
    deny: "Deny",
    choose: "Choose",
    terminal: "Open terminal",
    stale: "That request was already answered. Nothing was sent.",
    repeated: "The second click was ignored. Nothing more was sent.",
    moved: "That request had only just appeared there. Nothing was sent.",
  },
  ja: {
    approve: "承認",
    deny: "拒否",
    choose: "選択",
    terminal: "ターミナルを開く",
    stale: "このリクエストは回答済みです。何も送信していません。",
    repeated: "2回目のクリックは無視しました。追加の送信はしていません。",
    moved: "リクエストが表示された直後のクリックだったため、何も送信していません。",
  },
});

/** Sessions with an answer request in flight, from the tile or from the inbox. */
const pendingAnswerIds = new Set<SessionId>();

interface Props {
  id: SessionId;
  request: Request;
  /** Changes whenever the buttons move on the screen, after which they briefly ignore clicks. */
  layoutKey: string;
  /** A description for each choice, in layouts that have space for it. */
  choiceDescriptions?: string[];
}

/** The buttons that answer one request, and only that one. */
export function Answers({ id, request, layoutKey, choiceDescriptions }: Props) {
  const acceptsClicks = useClickGuard(JSON.stringify([request.id, request.choices, layoutKey]));

  function sendAnswer(choice: Choice, clickCount = 1) {
    if (clickCount > 1 || pendingAnswerIds.has(id)) return showWarning(messages.repeated);
    if (findSession(id)?.request?.id !== request.id) return showWarning(messages.stale);
    if (!acceptsClicks) return showWarning(messages.moved);
    pendingAnswerIds.add(id);
    callApi("POST /sessions/{id}/answer", { id, body: { request: request.id, choice } })
      .catch(showError)
      .finally(() => pendingAnswerIds.delete(id));
  }

  const getLabel = (choice: Choice) => (choice.type === "option" ? choice.label : messages[choice.type]);
  const hasOptions = request.choices.some((choice) => choice.type === "option");
  // `key` remounts the buttons when the request changes, which drops the focus, so a second Enter answers nothing.
  return (
    <div class="answers" key={request.id} data-options={hasOptions}>
      {request.choices.map((choice, index) => (
        <button
          type="button"
          key={getLabel(choice)}
          class={`button answer-${choice.type}`}
          title={getLabel(choice)}
          aria-label={getLabel(choice)}
          aria-description={choiceDescriptions?.[index]}
          aria-disabled={!acceptsClicks}
          onMouseDown={(event) => event.preventDefault()}
          onClick={(event) => sendAnswer(choice, event.detail)}
        >
          {choice.type === "approve" && <Check />}
          {choice.type === "deny" && <X />}
          <span>{getLabel(choice)}</span>
          {choiceDescriptions?.[index] && <small>{choiceDescriptions[index]}</small>}
        </button>
      ))}
      {hasOptions && (
        <Menu
          class="button answer-menu"
          label={messages.choose}
          actions={() => request.choices.map((choice) => ({ label: getLabel(choice), run: () => sendAnswer(choice) }))}
        >
          {messages.choose}
          <ChevronDown />
        </Menu>
      )}
      {request.choices.length === 0 && (
        <button
          type="button"
          class="button answer-terminal"
          title={messages.terminal}
          aria-label={messages.terminal}
          onClick={() => openTerminal(id)}
        >
          <SquareTerminal />
          <span>{messages.terminal}</span>
        </button>
      )}
    </div>
  );
}
