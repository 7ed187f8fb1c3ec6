import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** The height of a line, as in changes.css. */
export const ROW_HEIGHT_PX = 19;

interface Props {
  /** The estimated height of the content in pixels, which keeps the scrollbar approximately right. */
  height: number;
  children: () => ComponentChildren;
}

/** Renders `children` only once near the viewport, so that the cost of a large diff depends on the viewed part. */
export function LazyRender({ height, children }: Props) {
  const placeholder = useRef<HTMLDivElement>(null);
  const [isNearViewport, setNearViewport] = useState(false);
  useLayoutEffect(() => {
    if (!placeholder.current) return;
    const observer = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && setNearViewport(true),
      { root: placeholder.current.closest(".changes-scroll"), rootMargin: "800px" },
    );
    observer.observe(placeholder.current);
    return () => observer.disconnect();
  }, [isNearViewport]);
  return isNearViewport ? children() : <div ref={placeholder} style={{ height: `${height}px` }} />;
}
