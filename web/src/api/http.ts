import { signal } from "@preact/signals";
import { createStoredSignal } from "../browser/storedSignal";
import type { ApiError, Routes } from "./types";

const BINARY_CONTENT_TYPE = "application/octet-stream";

/** Stored per origin, unlike a cookie, which other ports of localhost would receive too. */
export const token = createStoredSignal<string | null>("token", null);

/** The server's error response, or `unreachable` if there was no response. */
export type ApiCallError = ApiError | { code: "unreachable"; message: string };

/** A method and a path of the server's route table, such as `"GET /sessions/{id}"`. */
export type Route = keyof Routes;
/** The values of the path's placeholders, and the `query`, `body` and `host` that the route accepts. */
export type RouteRequest<R extends Route> = Routes[R]["request"];
export type RouteResponse<R extends Route> = Routes[R]["response"];

/** The request is optional if all of its fields are. */
type RequestArguments<R extends Route> =
  object extends RouteRequest<R> ? [request?: RouteRequest<R>] : [request: RouteRequest<R>];

interface RequestFields {
  query?: object;
  body?: unknown;
  host?: string | null;
  [placeholder: string]: unknown;
}

/** For each route, the hosts that are missing from its last response. */
export const unreachableHostsByRoute = signal<Partial<Record<Route, string[]>>>({});

function recordUnreachableHosts(route: Route, { headers }: Response) {
  const names = headers.get("agentgrid-unreached")?.split(", ").map(decodeURIComponent) ?? [];
  if (names.length > 0 || unreachableHostsByRoute.peek()[route])
    unreachableHostsByRoute.value = { ...unreachableHostsByRoute.peek(), [route]: names };
}

/** Returns the URL of `request`. Omits query parameters that are null or undefined. */
export function buildUrl(route: Route, request: RequestFields): string {
  const pathTemplate = route.slice(route.indexOf("/"));
  const path = pathTemplate.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(String(request[name])));
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries({ ...request.query, host: request.host })) {
    if (value !== null && value !== undefined) query.set(name, value);
  }
  const queryString = query.toString();
  return queryString ? `/api${path}?${queryString}` : `/api${path}`;
}

async function readResponseBody(response: Response): Promise<unknown> {
  if (response.status === 204) return undefined;
  return response.headers.get("Content-Type") === BINARY_CONTENT_TYPE ? response.blob() : response.json();
}

/** Calls `route`. Sends a `Blob` body as raw bytes and any other as JSON. Throws an {@link ApiCallError}. */
export async function callApi<R extends Route>(route: R, ...[request]: RequestArguments<R>): Promise<RouteResponse<R>> {
  const fields: RequestFields = request ?? {};
  const { body } = fields;
  const isBlob = body instanceof Blob;
  let response: Response;
  let result: unknown;
  try {
    response = await fetch(buildUrl(route, fields), {
      method: route.slice(0, route.indexOf(" ")),
      headers: {
        Authorization: `Bearer ${token.peek()}`,
        "Content-Type": isBlob ? BINARY_CONTENT_TYPE : "application/json",
      },
      body: isBlob ? body : JSON.stringify(body),
    });
    result = await readResponseBody(response);
  } catch {
    throw { code: "unreachable", message: "" } satisfies ApiCallError;
  }
  recordUnreachableHosts(route, response);
  if (!response.ok) throw result;
  return result as RouteResponse<R>;
}
