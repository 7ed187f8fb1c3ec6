import { useEffect, useState } from "preact/hooks";

const CLICK_GUARD_MS = 500;

/**
 * Returns whether the content that `renderKey` identifies has been shown for `CLICK_GUARD_MS`. An earlier click or key
 * was aimed at the previous content.
 */
export function useClickGuard(renderKey: string): boolean {
  const [clickableKey, setClickableKey] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setClickableKey(renderKey), CLICK_GUARD_MS);
    return () => {
      clearTimeout(timer);
      setClickableKey(undefined);
    };
  }, [renderKey]);
  return clickableKey === renderKey;
}
