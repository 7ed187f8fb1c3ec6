import { batch, computed, signal } from "@preact/signals";
import { stream } from "../api/stream";
import type { Request, Session, SessionId, State } from "../api/types";
import { basename, getSessionAgentLabel } from "./messages";

/** All sessions in grid order. An unchanged session keeps its object identity, so its tile does not re-render. */
export const sessions = signal<Session[]>([]);
export const sessionsLoaded = signal(false);

/** Keeps `sessions` and `sessionsLoaded` in sync with the stream. */
export function startSessionStore() {
  stream.onMessage((message) => {
    if (message.type === "sessions") {
      batch(() => {
        sessions.value = message.sessions;
        sessionsLoaded.value = true;
      });
    } else if (message.type === "session") {
      sessions.value = sessions.value.map((session) => (session.id === message.session.id ? message.session : session));
    }
  });
}

export function findSession(id: SessionId | null): Session | undefined {
  return sessions.value.find((session) => session.id === id);
}

export type WaitingSession = Session & { request: Request };

/** Longest wait first. */
export const waitingSessions = computed(() =>
  sessions.value
    .filter((session): session is WaitingSession => session.request !== null)
    .sort((a, b) => a.since - b.since),
);

export function countSessionsInState(state: State): number {
  return sessions.value.filter((session) => session.state === state).length;
}

export const repositories = computed(() => [...new Set(sessions.value.map(getRepositoryPath))]);
/** With only one repository, tiles omit its name. */
export const hasMultipleRepositories = computed(() => repositories.value.length > 1);

/** Returns the repository of `session`, or its working directory if it has none. */
export function getRepositoryPath(session: Session): string {
  return session.repo ?? session.cwd;
}

export function formatRepositoryAndAgent(session: Session): string {
  return `${basename(getRepositoryPath(session))} · ${getSessionAgentLabel(session)}`;
}
