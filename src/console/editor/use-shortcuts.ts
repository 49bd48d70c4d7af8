import { useEffect, useEffectEvent } from "react";
import type { Draft } from "./use-draft.ts";

export const focusOn = (selector: string): void => document.querySelector<HTMLElement>(selector)?.focus();

export const FIRST_CONTROL = ":is(input, select, .cm-content, .adders button)";

export function useShortcuts(draft: Draft, save: () => unknown): void {
  function actionFor({ key, ctrlKey, metaKey, shiftKey }: KeyboardEvent, target: Element): (() => unknown) | undefined {
    if (ctrlKey || metaKey) {
      const letter = key.toLowerCase();
      if (letter === "s") return save;
      if (target.matches("[data-own-undo]")) return undefined;
      if (letter === "y" || (letter === "z" && shiftKey)) return () => draft.redo?.();
      return letter === "z" ? () => draft.undo?.() : undefined;
    }
    if (key === "Escape" && target.closest(".inspector, .palette"))
      return () =>
        focusOn(document.querySelector(".react-flow__node.selected") ? ".react-flow__node.selected" : ".react-flow");
    if (target.matches("input, select, .cm-content")) return undefined;
    if (key === "/") return () => focusOn(".palette input");
    // By then React Flow has selected the node, and its form is shown.
    if (key === "Enter" && target.matches(".react-flow__node"))
      return () => requestAnimationFrame(() => focusOn(`.inspector ${FIRST_CONTROL}`));
    return undefined;
  }

  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const { target, defaultPrevented } = event;
    if (defaultPrevented || !(target instanceof Element) || target.closest("dialog")) return;
    const action = actionFor(event, target);
    if (action) event.preventDefault();
    action?.();
  });
  useEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}
