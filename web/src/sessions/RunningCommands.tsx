import type { SessionId } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { escapeControlCharacters } from "../ui/escapeControlCharacters";
import { useFetch } from "../ui/requests";
import "./commands.css";

const messages = defineMessages({
  en: { heading: "These processes end with it" },
  ja: { heading: "次のプロセスも終了します" },
});

/** The commands and detached processes that stopping the session ends. */
export function RunningCommands({ id }: { id: SessionId }) {
  const { result: commands } = useFetch("GET /sessions/{id}/commands", { id });
  if (!commands?.length) return null;
  return (
    <table class="running-commands">
      <caption>{messages.heading}</caption>
      <tbody>
        {commands.map(({ pid, command }) => (
          <tr key={pid}>
            <td>{pid}</td>
            <td>
              <code>{escapeControlCharacters(command)}</code>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
