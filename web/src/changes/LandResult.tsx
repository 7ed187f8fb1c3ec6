import { Check } from "lucide-preact";
import { formatSentence } from "../api/errors";
import type { Landed, LandPlan } from "../api/types";
import { InlineCodeText } from "../ui/InlineCodeText";
import { landMessages as messages } from "./landMessages";

function describeResult({ plan, prompt, is_up_to_date }: Landed): string {
  switch (plan.step) {
    case "commit":
      return messages.committed;
    case "merge":
      return messages.merged;
    case "squash":
      return messages.squashed;
    case "update":
    case "hand_over":
      if (prompt) return messages.mergeBegun;
      if (is_up_to_date && plan.uncommitted_count > 0) return messages.committedUpToDate(plan.base ?? "");
      return (is_up_to_date ? messages.upToDate : messages.updated)(plan.base ?? "");
    case "push":
      return (is_up_to_date ? messages.upToDate : messages.pushed)(plan.remote ?? "");
    case "pull_request":
      return messages.pushed(plan.remote ?? "");
  }
}

/** `plan` is the confirmed plan. Unlike `landed.plan`, it records whether the base could be fetched. */
export function LandResult({ landed, plan }: { landed: Landed; plan: LandPlan }) {
  const { branch, commit, url, note, warnings, is_up_to_date } = landed;
  if (landed.is_prompt_sent) return <p>{messages.handedOver}</p>;
  const isNoOp = is_up_to_date && plan.step !== "pull_request";
  return (
    <p>
      {!isNoOp && <Check />} {describeResult(landed)}: <code>{`${branch} ${commit.slice(0, 7)}`}</code>{" "}
      {plan.unfetched && messages.unfetched(plan.unfetched)}{" "}
      <InlineCodeText text={[...warnings, ...(note ? [note] : [])].map(formatSentence).join(" ")} />{" "}
      {url && is_up_to_date && messages.pullRequestExists}{" "}
      {url && (
        <a href={url} target="_blank" rel="noreferrer">
          {note ? messages.pullRequest : url}
        </a>
      )}
    </p>
  );
}
