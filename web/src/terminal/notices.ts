/** The notices over a terminal: at most one error and one informational notice. */

import { signal } from "@preact/signals";
import { messages } from "./messages";

const COPIED_NOTICE_DURATION_MS = 1500;

export interface Notice {
  text: string;
  /** An error stays until it is dismissed, so that a user who continues typing still sees that input was lost. */
  isError?: boolean;
  action?: { label: string; run(): void };
}

export class Notices {
  readonly visibleNotices = signal<Notice[]>([]);

  /** Replaces the notice of the same kind. Returns a function that dismisses `notice`. */
  show(notice: Notice): () => void {
    this.visibleNotices.value = [
      ...this.visibleNotices.peek().filter(({ isError }) => isError !== notice.isError),
      notice,
    ];
    return () => this.dismiss(notice);
  }

  showError(text: string): void {
    this.show({ text, isError: true });
  }

  dismiss(notice: Notice): void {
    this.visibleNotices.value = this.visibleNotices.peek().filter((other) => other !== notice);
  }

  /** Copies `text` if `isFocused` and the browser allows it without a click. Otherwise shows a Copy button. */
  async copyToClipboard(text: string, isFocused: boolean): Promise<void> {
    if (isFocused && (await this.writeClipboard(text))) return;
    const run = async () => {
      if (await this.writeClipboard(text)) return;
      dismissOffer();
      this.showError(messages.copyDenied);
    };
    const dismissOffer = this.show({ text: messages.copyRequested, action: { label: messages.copy, run } });
  }

  private async writeClipboard(text: string): Promise<boolean> {
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      return false;
    }
    setTimeout(this.show({ text: messages.copied }), COPIED_NOTICE_DURATION_MS);
    return true;
  }
}
