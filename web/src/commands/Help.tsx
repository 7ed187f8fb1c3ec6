import { defineMessages } from "../browser/i18n";
import { isApple } from "../terminal/keyboard";
import { Dialog } from "../ui/Dialog";
import { LEADER_KEY } from "../ui/Keys";
import { commandLabels } from "./messages";
import { panels } from "./panels";
import { TILE_SHORTCUT_KEYS } from "./tileActions";

const messages = defineMessages({
  en: {
    before: "Press ",
    after: " and then one of these keys.",
    repeat: "Keep Ctrl down to repeat the arrows. Drag a tile's header to reorder it, or double-click it to zoom.",
    terminal: (chord: string) =>
      `In a terminal, ${chord}C copies, ${chord}A selects all, ${chord}F finds and Shift+Enter adds a line. Files can be pasted or dropped.`,
  },
  ja: {
    before: "",
    after: " に続けて次のキーを押します。",
    repeat:
      "Ctrl を押したままにすると、矢印キーを続けて使えます。ヘッダーのドラッグで並べ替え、ダブルクリックでズームできます。",
    terminal: (chord) =>
      `ターミナルでは ${chord}C でコピー、${chord}A で全選択、${chord}F で検索、Shift+Enter で改行します。ファイルの貼り付けやドロップもできます。`,
  },
});

interface Props {
  /** The shortcuts that do not act on a tile. */
  pageActions: { key: string; label: string }[];
}

export function Help({ pageActions }: Props) {
  return (
    <Dialog title={commandLabels.help}>
      <div class="dialog-body">
        <p>
          {messages.before}
          <kbd>{LEADER_KEY}</kbd>
          {messages.after}
        </p>
        <KeyList pageActions={pageActions} />
        <p class="muted">{messages.repeat}</p>
        <p class="muted">{messages.terminal(isApple ? "⌘" : "Ctrl+Shift+")}</p>
      </div>
    </Dialog>
  );
}

/** The keys that may follow the leader. */
export function KeyList({ pageActions }: Props) {
  const rows = [
    ...pageActions.map(({ key, label }) => [key.toUpperCase(), label]),
    ["1–9", commandLabels.numbered],
    ["←↑↓→", commandLabels.move],
    ["Shift ←↑↓→", commandLabels.reorder],
    ...Object.entries(TILE_SHORTCUT_KEYS).map(([name, key]) => [
      key.toUpperCase(),
      commandLabels[name as keyof typeof TILE_SHORTCUT_KEYS],
    ]),
    ...panels.map(({ key, label }) => [key.toUpperCase(), label]),
  ];
  return (
    <dl class="key-list">
      {rows.map(([keys, label]) => (
        <div key={keys}>
          <dt>{label}</dt>
          <dd>
            <kbd>{keys}</kbd>
          </dd>
        </div>
      ))}
    </dl>
  );
}
