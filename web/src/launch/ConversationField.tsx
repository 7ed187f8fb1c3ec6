import { useEffect, useState } from "preact/hooks";
import { callApi } from "../api/http";
import type { Conversation } from "../api/types";
import { formatDateTime } from "../browser/i18n";
import { conversationId, type LaunchForm } from "./draft";
import { messages } from "./messages";

/** Lists the agent's previous conversations in the directory, if there are any. */
export function ConversationField({ form, directoryExists }: { form: LaunchForm; directoryExists: boolean }) {
  const agent = form.agentInfo.name;
  const path = form.repo;
  const [conversations, setConversations] = useState<Conversation[]>([]);
  useEffect(() => {
    let isCurrent = directoryExists;
    if (directoryExists) {
      callApi("GET /conversations", { query: { agent, path }, host: form.host })
        .catch(() => [])
        .then((result) => isCurrent && setConversations(result));
    }
    return () => {
      isCurrent = false;
      setConversations([]);
      conversationId.value = "";
    };
  }, [agent, path, directoryExists, form.host]);

  return (
    conversations.length > 0 && (
      <div class="field">
        <label for="launch-conversation">{messages.conversation}</label>
        <select
          id="launch-conversation"
          value={conversationId.value}
          onChange={(event) => {
            conversationId.value = event.currentTarget.value;
          }}
        >
          <option value="">{messages.newConversation}</option>
          {conversations.map(({ id, title, at }) => (
            <option key={id} value={id}>{`${formatDateTime(at)} · ${title || id}`}</option>
          ))}
        </select>
        {conversationId.value && <p class="muted">{messages.continues}</p>}
      </div>
    )
  );
}
