import { useEffect, useLayoutEffect, useRef } from "react";

/**
 * Holds an element at its height whenever `content` changes, so that what is below it stays put. It may resize again
 * when its width changes, or when the reader presses a button in the part that `expanders` selects.
 */
export function useSteadyHeight(content: unknown, expanders: string) {
  const ref = useRef<HTMLElement>(null);
  const size = useRef<DOMRect>(undefined);

  useEffect(() => {
    const element = ref.current;
    if (!element) return;
    const release = () => element.style.removeProperty("height");
    const observer = new ResizeObserver(() => {
      const { width } = element.getBoundingClientRect();
      if (width !== size.current?.width) requestAnimationFrame(release);
      size.current = element.getBoundingClientRect();
    });
    const onClick = ({ target }: Event) => target instanceof Element && target.closest(expanders) && release();
    size.current = element.getBoundingClientRect();
    observer.observe(element);
    element.addEventListener("click", onClick);
    return () => {
      observer.disconnect();
      element.removeEventListener("click", onClick);
    };
  }, [expanders]);

  useLayoutEffect(() => {
    if (size.current) ref.current?.style.setProperty("height", `${size.current.height}px`);
  }, [content]);
  return ref;
}
