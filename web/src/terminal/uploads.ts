import { callApi } from "../api/http";
import type { SessionId } from "../api/types";

/** Uploads `file` to the session's host. Returns its path there, shell-escaped as a terminal does on a drop. */
export async function uploadFile(session: SessionId, file: File): Promise<string> {
  const { path } = await callApi("POST /sessions/{id}/uploads", {
    id: session,
    query: { name: file.name },
    body: file,
  });
  return path.replace(/[^\w/.,:@%+=\-\P{ASCII}]/gu, "\\$&");
}
