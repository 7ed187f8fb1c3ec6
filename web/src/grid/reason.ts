import type { Session } from "../api/types";
import { connectionErrorMessages } from "../hosts/messages";
import { getConnectionError } from "../hosts/store";
import { describeStatus } from "../sessions/messages";

/** Returns the connection error of the session's host, or else the cause of its state. */
export function getStatusReason(session: Session): string {
  const connectionError = getConnectionError(session.host);
  return connectionError ? connectionErrorMessages[connectionError.kind].title : describeStatus(session);
}
