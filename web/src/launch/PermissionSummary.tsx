import { getAgentLabel } from "../sessions/messages";
import { buildAgentSelection, type LaunchForm } from "./draft";
import { messages } from "./messages";

/** Each mode and extra argument that Start will apply. It stays beside the button when their fields scroll away. */
export function PermissionSummary({ form }: { form: LaunchForm }) {
  const agentSelections = [form.agentInfo.name, ...form.also]
    .map((agent) => buildAgentSelection(form, agent))
    .filter(({ permission_mode, args }) => permission_mode || args);
  const getLabel = (agent: string) =>
    getAgentLabel(form.otherAgents.find(({ name }) => name === agent) ?? form.agentInfo);
  return (
    agentSelections.length > 0 && (
      <ul class="launch-permissions" aria-label={messages.permissions}>
        {agentSelections.map(({ agent, permission_mode, args }) => (
          <li key={agent}>
            {getLabel(agent)}: <code>{[permission_mode, args].filter(Boolean).join(" ")}</code>
          </li>
        ))}
      </ul>
    )
  );
}
