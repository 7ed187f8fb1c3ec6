import type { AgentInfo } from "../api/types";
import { getAgentLabel } from "../sessions/messages";
import { type LaunchForm, updateDraft } from "./draft";
import { messages } from "./messages";

/** A checkbox for each further agent that can get the same prompt. */
export function OtherAgents({ form }: { form: LaunchForm }) {
  const toggleAgent = (name: string) =>
    updateDraft({
      also: form.also.includes(name) ? form.also.filter((other) => other !== name) : [...form.also, name],
    });
  return form.otherAgents.map((agentInfo) => (
    <div key={agentInfo.name}>
      <div class="check">
        <label>
          <input
            type="checkbox"
            disabled={!form.canCompare}
            checked={form.also.includes(agentInfo.name)}
            onChange={() => toggleAgent(agentInfo.name)}
          />
          {messages.also(getAgentLabel(agentInfo))}
        </label>
        <span class="muted">{messages.alsoHint}</span>
      </div>
      {form.also.includes(agentInfo.name) && <PermissionFields form={form} agentInfo={agentInfo} />}
    </div>
  ));
}

/** The stored choices of one agent that can widen its permissions. */
function PermissionFields({ form, agentInfo }: { form: LaunchForm; agentInfo: AgentInfo }) {
  const { permission_mode, args } = form.getChoices(agentInfo.name);
  const idPrefix = `launch-also-${encodeURIComponent(agentInfo.name)}`;
  return (
    <div class="field-row launch-other-agent" ref={scrollIntoView}>
      {agentInfo.permission_modes.length > 0 && (
        <div class="field">
          <label for={`${idPrefix}-mode`}>{messages.otherMode(getAgentLabel(agentInfo))}</label>
          <select
            id={`${idPrefix}-mode`}
            value={permission_mode}
            onChange={(event) => form.updateChoices({ permission_mode: event.currentTarget.value }, agentInfo.name)}
          >
            <option value="">{messages.default}</option>
            {agentInfo.permission_modes.map((mode) => (
              <option key={mode}>{mode}</option>
            ))}
          </select>
        </div>
      )}
      <div class="field">
        <label for={`${idPrefix}-args`}>{messages.otherArgs(getAgentLabel(agentInfo))}</label>
        <input
          id={`${idPrefix}-args`}
          type="text"
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          value={args}
          onInput={(event) => form.updateChoices({ args: event.currentTarget.value }, agentInfo.name)}
        />
      </div>
    </div>
  );
}

/** The fields appear at the end of the form, which can be outside the scroll viewport. */
function scrollIntoView(element: HTMLElement | null) {
  element?.scrollIntoView({ block: "nearest" });
}
