import { defineMessages } from "../browser/i18n";

export const commonMessages = defineMessages({
  en: {
    close: "Close",
    cancel: "Cancel",
    copy: "Copy",
    copied: "Copied",
    suggestions: "Suggestions",
    loading: "Loading…",
    working: "Working…",
    missingView: "That view could not be loaded. Check that the server is running, then reload the page.",
  },
  ja: {
    close: "閉じる",
    cancel: "キャンセル",
    copy: "コピー",
    copied: "コピーしました",
    suggestions: "候補",
    loading: "読み込み中…",
    working: "処理中…",
    missingView: "この画面を読み込めませんでした。サーバーが動いていることを確認し、ページを再読み込みしてください。",
  },
});
