const [OPEN, CLOSE] = ["<think>", "</think>"];

/**
 * Takes out the reasoning that a model puts in `<think>` tags before its answer, wherever the pieces are cut. Once the
 * answer has begun, a tag is only text.
 */
export function thoughtFilter() {
  let state: "before" | "inside" | "after" | "answering" = "before";
  /** What may be the start of a tag, and the white space in front of it. */
  let [held, space] = ["", ""];

  /** Returns what `piece` adds to the answer. */
  function take(piece: string): string {
    if (state === "answering") return piece;
    let text = held + piece;
    for (;;) {
      if (state === "inside") {
        const end = text.indexOf(CLOSE);
        held = text.slice(-CLOSE.length);
        if (end < 0) return "";
        [state, space, text] = ["after", "", text.slice(end + CLOSE.length)];
      }
      held = text.trimStart();
      if (state === "before") space += text.slice(0, text.length - held.length);
      if (!held.startsWith(OPEN)) break;
      [state, text] = ["inside", held.slice(OPEN.length)];
    }
    if (OPEN.startsWith(held)) return "";
    state = "answering";
    return space + held;
  }

  /** What was held back for a tag that never came. */
  const rest = () => (state === "before" || state === "after" ? space + held : "");

  return { take, rest };
}

/**
 * Some chat templates open the tag in the prompt, so that the reply only closes it. This is the answer in such a
 * reply, and nothing for any other, such as one that quotes the tag.
 */
export function afterUnopenedThought(text: string): string | undefined {
  const end = text.indexOf(`\n${CLOSE}`);
  if (end < 0) return undefined;
  const before = text.slice(0, end);
  const quoted = before.includes(OPEN) || before.split("```").length % 2 === 0;
  return quoted ? undefined : text.slice(end + 1 + CLOSE.length).trimStart();
}
