import type { ComponentChildren, TargetedEvent } from "preact";
import type { ApiCallError } from "../api/http";
import type { LaunchOptions } from "../api/types";
import { getAgentLabel } from "../sessions/messages";
import { Combobox } from "../ui/Combobox";
import { ErrorMessage, ErrorText } from "../ui/ErrorMessage";
import { ShellCommand } from "../ui/ShellCommand";
import { ConversationField } from "./ConversationField";
import { conversationId, type LaunchForm, updateDraft } from "./draft";
import { HostAndRepositoryFields } from "./HostAndRepositoryFields";
import { messages } from "./messages";
import { OtherAgents } from "./OtherAgents";
import { abbreviateHome, useDirectoryInfo } from "./options";

type LabelledFieldName =
  "prompt" | "repo" | "base" | "branch" | "name" | "model" | "effort" | "permission_mode" | "args";
type FieldName = LabelledFieldName | "agent" | "tmux";

const FIELD_BY_ERROR_CODE: Partial<Record<ApiCallError["code"], FieldName>> = {
  bad_agent: "agent",
  bad_folder: "repo",
  no_commits: "repo",
  bad_base: "base",
  bad_branch: "branch",
  bad_name: "name",
  name_in_use: "name",
  bad_arguments: "args",
  too_large: "prompt",
  no_tmux: "tmux",
};

/** These fields share a row. An error for one of them is rendered below the row, at full width. */
const NARROW_FIELDS: FieldName[] = ["name", "base", "branch"];

/** Returns the field that caused the error, if any. */
export function getInvalidField(error: ApiCallError): FieldName | undefined {
  return FIELD_BY_ERROR_CODE[error.code];
}

type FieldEvent = TargetedEvent<HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement>;
const createInputHandler = (set: (value: string) => void) => (event: FieldEvent) => set(event.currentTarget.value);

interface Props {
  options: LaunchOptions;
  form: LaunchForm;
  error: ApiCallError | null;
}

export function Fields({ options, form, error }: Props) {
  const { agentInfo, updateChoices } = form;
  const directory = useDirectoryInfo(form.repo, form.host);
  const invalidField = error && getInvalidField(error);

  const renderError = (...names: FieldName[]) =>
    error &&
    names.some((name) => name === invalidField) && (
      <ErrorMessage
        id="launch-problem"
        error={error}
        formatText={(text) => text.replace(/[^\s`]+/g, (word) => abbreviateHome(word, options.home))}
      />
    );
  const getControlProps = (name: FieldName) => ({
    id: `launch-${name}`,
    "aria-invalid": invalidField === name,
    "aria-describedby": invalidField === name ? "launch-problem" : undefined,
  });
  const renderField = (name: LabelledFieldName, input: ComponentChildren, hint?: string | false) => (
    <div class={`field field-${name}`}>
      <label for={`launch-${name}`}>{messages[name]}</label>
      {input}
      {(!NARROW_FIELDS.includes(name) && renderError(name)) || (hint && <p class="muted">{hint}</p>)}
    </div>
  );
  const renderSelect = (name: "effort" | "permission_mode", values: string[]) =>
    values.length > 0 &&
    renderField(
      name,
      <select
        {...getControlProps(name)}
        value={form[name]}
        onChange={createInputHandler((value) => updateChoices({ [name]: value }))}
      >
        <option value="">{messages.default}</option>
        {values.map((value) => (
          <option key={value}>{value}</option>
        ))}
      </select>,
    );

  return (
    <>
      <div class="field">
        <div class="segments" role="radiogroup" aria-label={messages.agent}>
          {options.agents.map(({ name, label, capabilities }) => (
            <label key={name}>
              <input
                type="radio"
                name="agent"
                checked={name === agentInfo.name}
                onChange={() => updateDraft({ agent: name })}
              />
              {getAgentLabel({ label, capabilities })}
            </label>
          ))}
        </div>
        {renderError("agent") ||
          (agentInfo.problem && (
            <p class="muted prose">
              <ErrorText error={{ code: "bad_agent", message: agentInfo.problem, details: null }} />
            </p>
          ))}
        {agentInfo.problem && agentInfo.install && (
          <>
            <p>{messages.install}</p>
            <ShellCommand command={agentInfo.install} />
          </>
        )}
      </div>
      {renderField(
        "prompt",
        <textarea
          {...getControlProps("prompt")}
          autofocus
          placeholder={messages.task}
          value={form.prompt}
          onInput={createInputHandler((prompt) => updateDraft({ prompt }))}
        />,
      )}
      <HostAndRepositoryFields>
        {renderField(
          "repo",
          <Combobox
            {...getControlProps("repo")}
            value={form.repo}
            suggestions={options.folders.map((path) => abbreviateHome(path, options.home))}
            completions={directory?.completions.filter((path) => path !== `${form.repo}/`) ?? []}
            onChange={form.setRepo}
          />,
          directory?.exists && !directory.repository && messages.notRepository,
        )}
      </HostAndRepositoryFields>
      <ConversationField form={form} directoryExists={!!directory?.exists} />
      <div class="field-row">
        {renderField(
          "name",
          <input
            {...getControlProps("name")}
            type="text"
            autocomplete="off"
            placeholder={messages.automatic}
            value={form.name}
            onInput={createInputHandler((name) => updateDraft({ name }))}
          />,
        )}
        {renderField(
          "base",
          <Combobox
            {...getControlProps("base")}
            disabled={!form.worktree}
            placeholder={directory?.repository?.head ?? ""}
            value={form.base}
            suggestions={directory?.repository?.branches ?? []}
            onChange={(base) => updateDraft({ base })}
          />,
        )}
        {renderField(
          "branch",
          <Combobox
            {...getControlProps("branch")}
            disabled={!form.worktree}
            placeholder={messages.newBranch}
            value={form.branch}
            suggestions={directory?.repository?.branches ?? []}
            onChange={(branch) => updateDraft({ branch })}
          />,
        )}
      </div>
      {renderError(...NARROW_FIELDS)}
      <div class="field-row">
        {agentInfo.takes_model &&
          renderField(
            "model",
            <Combobox
              {...getControlProps("model")}
              placeholder={messages.default}
              value={form.model}
              suggestions={agentInfo.models}
              onChange={(model) => updateChoices({ model })}
            />,
          )}
        {renderSelect("effort", agentInfo.efforts)}
        {renderSelect("permission_mode", agentInfo.permission_modes)}
      </div>
      {renderField(
        "args",
        <input
          {...getControlProps("args")}
          type="text"
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          value={form.args}
          onInput={createInputHandler((args) => updateChoices({ args }))}
        />,
      )}
      <div class="field">
        <div class="check">
          <label>
            <input
              type="checkbox"
              checked={form.worktree}
              disabled={!!conversationId.value}
              onChange={() => updateDraft({ worktree: !form.worktree })}
            />
            {messages.worktree}
          </label>
          <span class="muted">{messages.worktreeHint}</span>
        </div>
        <div class="check">
          <label>
            <input
              {...getControlProps("tmux")}
              type="checkbox"
              checked={form.tmux}
              onChange={() => updateDraft({ tmux: !form.tmux })}
            />
            tmux
          </label>
          <span class="muted">{options.tmux_problem ?? messages.tmuxHint}</span>
        </div>
        {renderError("tmux")}
        {agentInfo.capabilities.accepts_prompts && (directory?.repository || form.also.length > 0) && (
          <OtherAgents form={form} />
        )}
      </div>
    </>
  );
}
