import { plain, shorten } from "./markdown/escape.ts";

/** Most steps are over before anyone could read about them, and each one shown spends an edit. */
const ACTIVITY_DELAY_MS = 250;
/** A turn that is over sooner needs no "Thinking", and no Stop button, which it would take an edit to remove. */
const SLOW_MS = 2000;
const OPEN_FENCE = /^\s*(```|~~~)/gm;

const MARKS = { pending: "○", running: "◔", done: "✓", failed: "✗", skipped: "–" };

export interface PlanLine {
  title: string;
  status: keyof typeof MARKS;
}

const checklistOf = (plan: PlanLine[]) =>
  plan.map(({ title, status }) => `- ${MARKS[status]} ${plain(shorten(title, 100).replace(/\s+/g, " "))}`).join("\n");
const isInCode = (text: string) => (text.match(OPEN_FENCE)?.length ?? 0) % 2 === 1;

/**
 * What a draft says: the text so far, and below it what is at work. Calls `show` whenever that has changed.
 * The first `sent` characters of the text are in earlier messages.
 */
export function progressOf(show: (draft: () => string) => void, signal: AbortSignal, sent = 0) {
  const active = new Set<{ activity: string }>();
  let [text, status, checklist] = ["", "Thinking", ""];
  const slowAt = Date.now() + SLOW_MS;
  // A timer may fire a millisecond early by the clock.
  const showIfSlow = () => setTimeout(() => show(draft), SLOW_MS + 5);
  let slowing = showIfSlow();
  let timer: NodeJS.Timeout | undefined;

  function draft() {
    const fresh = text.slice(sent);
    const atWork = status && !isInCode(fresh) && `_${plain(shorten(status, 300))}…_`;
    return [checklist, fresh, atWork].filter(Boolean).join("\n\n");
  }

  function stop() {
    clearTimeout(timer);
    clearTimeout(slowing);
  }

  signal.addEventListener("abort", stop, { once: true });

  return {
    stop,
    isSlow: () => Date.now() >= slowAt,
    /** Takes the text so far out of later drafts, and returns it with the length of all that has been taken. */
    take() {
      stop();
      // If other work goes on while a card waits, its checklist and Stop come back below the card.
      if (!signal.aborted) slowing = showIfSlow();
      const taken = text.slice(sent);
      [sent, status] = [Math.max(sent, text.length), ""];
      return { taken, sent };
    },
    /** What no earlier message has of `all`. */
    unsent: (all: string) => (sent > 0 ? all.slice(sent).trimStart() : all),
    /** What has been written since the last pause, and below it `last`. */
    cutShort(last: string): string {
      const fresh = text.slice(sent);
      return [isInCode(fresh) ? `${fresh}\n\`\`\`` : fresh, last].filter(Boolean).join("\n\n");
    },

    showPlan(plan: PlanLine[]) {
      checklist = checklistOf(plan);
      if (!signal.aborted) show(draft);
    },

    write(all: string) {
      if (all === text) return;
      [text, status] = [all, ""];
      clearTimeout(timer);
      show(draft);
    },
    /** The last activity to end stays up, since the model is then working on its result. */
    announce(activity: string): () => void {
      const entry = { activity };
      const update = () => {
        if (active.size === 0 || signal.aborted) return;
        status = [...new Set(Array.from(active, (each) => each.activity))].join(" · ");
        clearTimeout(timer);
        timer = setTimeout(() => show(draft), ACTIVITY_DELAY_MS);
      };
      active.add(entry);
      update();
      return () => {
        active.delete(entry);
        update();
      };
    },
  };
}
