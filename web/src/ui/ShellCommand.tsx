import { Check, Copy } from "lucide-preact";
import { useState } from "preact/hooks";
import { IconButton } from "./IconButton";
import { commonMessages } from "./messages";

/** A copyable command. One click selects it, for pages without clipboard access. */
export function ShellCommand({ command }: { command: string }) {
  const [copiedCommand, setCopiedCommand] = useState<string | null>(null);
  const isCopied = copiedCommand === command;
  return (
    <div class="shell-command">
      <code>{command}</code>
      <IconButton
        icon={isCopied ? Check : Copy}
        label={isCopied ? commonMessages.copied : commonMessages.copy}
        onClick={() => navigator.clipboard.writeText(command).then(() => setCopiedCommand(command))}
        onBlur={() => setCopiedCommand(null)}
      />
    </div>
  );
}
