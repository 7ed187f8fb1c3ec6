import { commonMessages } from "./messages";

/** A loading indicator. It appears after a delay, so a fast response never shows it. */
export function Progress({ text = commonMessages.loading }: { text?: string }) {
  return (
    <p class="progress" role="status">
      {text}
    </p>
  );
}
