import type { Request, RequestKind } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { escapeControlCharacters } from "../ui/escapeControlCharacters";

/** Per kind: the question without a subject, then the text before and after a subject that is rendered as code. */
const questionTemplates = defineMessages<Record<RequestKind, [alone: string, before?: string, after?: string]>>({
  en: {
    command: ["Run a command?", "Run ", "?"],
    edit: ["Edit files?", "Edit ", "?"],
    tool: ["Use a tool?", "Use ", "?"],
    question: ["The agent has a question"],
    plan: ["Go ahead with this plan?"],
    trust: ["Trust this directory?"],
    login: ["The agent needs you to sign in"],
    hook_review: ["Hooks need your review"],
    update: ["Update the agent?"],
    dialog: ["Waiting for you in the terminal"],
  },
  ja: {
    command: ["コマンドを実行しますか？", "", " を実行しますか？"],
    edit: ["ファイルを編集しますか？", "", " を編集しますか？"],
    tool: ["ツールを使用しますか？", "", " を使用しますか？"],
    question: ["エージェントから質問があります"],
    plan: ["このプランで進めますか？"],
    trust: ["このディレクトリを信頼しますか？"],
    login: ["エージェントへのサインインが必要です"],
    hook_review: ["フックの確認が必要です"],
    update: ["エージェントを更新しますか？"],
    dialog: ["ターミナルで入力を待っています"],
  },
});

function splitQuestion({ kind, subject }: Request): [before: string, code?: string, after?: string] {
  const [fallback, before, after] = questionTemplates[kind];
  if (subject && before !== undefined) return [before, escapeControlCharacters(subject), after];
  return [(kind === "question" || kind === "dialog") && subject ? subject : fallback];
}

export function formatQuestion(request: Request): string {
  return splitQuestion(request).join("");
}

export function Question({ request }: { request: Request }) {
  const [before, code, after] = splitQuestion(request);
  return (
    <span class="question">
      {before}
      {code && <code>{code}</code>}
      {after}
    </span>
  );
}
