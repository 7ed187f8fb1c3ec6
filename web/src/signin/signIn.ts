import { signal } from "@preact/signals";
import { type ApiCallError, callApi, token } from "../api/http";
import { getDeviceName } from "./deviceName";

export const isSigningIn = signal(false);
export const signInError = signal<ApiCallError | null>(null);

/** Exchanges the code in the URL fragment for a token. The code is first removed from the URL and the history. */
export async function signInFromLink() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code === null) return;
  history.replaceState(null, "", location.pathname + location.search);
  isSigningIn.value = true;
  await signIn(code);
  isSigningIn.value = false;
}

export async function signIn(code: string) {
  signInError.value = null;
  try {
    token.value = (await callApi("POST /sign-in", { body: { code, name: getDeviceName() } })).token;
  } catch (error) {
    signInError.value = error as ApiCallError;
  }
}
