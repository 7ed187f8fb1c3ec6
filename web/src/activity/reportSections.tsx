// The sections that delegation reports and job reports share.

import type { ComponentChildren } from "preact";
import type { CommandRun } from "../api/types";
import { Markdown } from "../ui/Markdown";
import { ExitCode, OutcomeIcon } from "./EntryView";
import { messages } from "./reportMessages";

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="report-section" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

export function TextSection({ title, texts, isCode }: { title: string; texts: string[]; isCode?: boolean }) {
  return (
    <Section title={title}>
      {texts.length === 0 && <p class="muted">{messages.nothing}</p>}
      {texts.map((text, index) =>
        isCode ? (
          <code key={index}>{text}</code>
        ) : (
          <p key={index} class="prose">
            <Markdown text={text} />
          </p>
        ),
      )}
    </Section>
  );
}

export function CommandSection({
  commands,
  onShowEntry,
}: {
  commands: CommandRun[];
  onShowEntry?: (entry: number) => void;
}) {
  return (
    <Section title={messages.commands}>
      {commands.length === 0 && <p class="muted">{messages.nothing}</p>}
      {commands.map(({ command, exit_code, failed, entry }, index) => (
        <button
          type="button"
          key={index}
          class="entry-line"
          title={command}
          disabled={!onShowEntry}
          onClick={() => onShowEntry?.(entry)}
        >
          <OutcomeIcon failed={failed} ended={exit_code !== null} />
          <code class="grow">{command}</code>
          <ExitCode code={exit_code} />
        </button>
      ))}
    </Section>
  );
}
