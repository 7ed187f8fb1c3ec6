import type { Session } from "../api/types";
import { startSessions } from "../launch/start";
import { showError } from "../ui/toast";
import { focusTile } from "../view/tiles";

/** Starts a shell session in the working directory of the given session. */
export function openShellIn({ cwd, host }: Session) {
  const session = { agent: "shell", repo: cwd, worktree: false };
  startSessions({ session, other_agents: [] }, host).then(
    ({ sessions }) => focusTile((sessions[0] as Session).id),
    showError,
  );
}
