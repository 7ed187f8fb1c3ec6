// User agent strings also name other browsers and systems, so the order of both tables matters.
const BROWSER_NAME_BY_MARKER = {
  Edg: "Edge",
  Firefox: "Firefox",
  FxiOS: "Firefox",
  Chrome: "Chrome",
  CriOS: "Chrome",
  Safari: "Safari",
};
const SYSTEM_NAME_BY_MARKER = {
  iPhone: "iPhone",
  iPad: "iPad",
  Android: "Android",
  Mac: "Mac",
  Windows: "Windows",
  Linux: "Linux",
};

const matchUserAgent = (names: Record<string, string>) =>
  Object.entries(names).find(([marker]) => navigator.userAgent.includes(marker))?.[1];

/** Returns the name of this browser in the device list. */
export function getDeviceName(): string {
  const isInstalled = matchMedia("(display-mode: standalone)").matches;
  return [matchUserAgent(SYSTEM_NAME_BY_MARKER), isInstalled ? "agentgrid" : matchUserAgent(BROWSER_NAME_BY_MARKER)]
    .filter(Boolean)
    .join(" · ");
}
