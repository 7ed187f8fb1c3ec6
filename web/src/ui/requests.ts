import { useEffect, useRef, useState } from "preact/hooks";
import { type ApiCallError, buildUrl, callApi, type Route, type RouteRequest, type RouteResponse } from "../api/http";
import { showError } from "./toast";

interface FetchState<Result> {
  result?: Result;
  error?: ApiCallError;
  /** The `refetchKey` for which the result was fetched. */
  refetchKey?: unknown;
}

/**
 * Calls `route` unless `request` is null, and again whenever `refetchKey` changes, one call at a time. Returns the
 * previous result in the meantime, unless it was for another URL.
 */
export function useFetch<R extends Extract<Route, `GET ${string}`>>(
  route: R,
  request: RouteRequest<R> | null,
  refetchKey?: unknown,
): FetchState<RouteResponse<R>> {
  const url = request && buildUrl(route, request);
  const [latest, setLatest] = useState<FetchState<RouteResponse<R>> & { url: string }>();
  const [queue] = useState({ pending: Promise.resolve(), requestedUrl: url });
  useEffect(() => {
    let superseded = false;
    queue.requestedUrl = url;
    if (request === null || url === null) return;
    const storeOutcome = (outcome: FetchState<RouteResponse<R>>) => {
      if (queue.requestedUrl === url) setLatest({ url, refetchKey, ...outcome });
    };
    queue.pending = queue.pending.then(async () => {
      if (superseded) return;
      await callApi(route, request).then(
        (result) => storeOutcome({ result }),
        (error) => storeOutcome({ error }),
      );
    });
    return () => {
      superseded = true;
    };
  }, [url, refetchKey, queue]);
  return latest?.url === url ? latest : {};
}

/** Runs one action at a time, and exposes its error. Shows the error as a toast if the component has unmounted. */
export function useAction() {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<ApiCallError | null>(null);
  const isMounted = useRef(true);
  useEffect(
    () => () => {
      isMounted.current = false;
    },
    [],
  );
  function runAction(action: () => Promise<unknown>) {
    if (busy) return;
    setBusy(true);
    setError(null);
    action()
      .catch((error) => (isMounted.current ? setError(error) : showError(error)))
      .finally(() => setBusy(false));
  }
  return { busy, error, runAction };
}
