import { defaultKeymap } from "@codemirror/commands";
import { syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { Compartment, EditorState, type Extension, Transaction } from "@codemirror/state";
import { EditorView, keymap, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";

export interface CodeBoxProps {
  label: string;
  text: string;
  onChange(text: string): void;
  /** Keep it the same from one render to the next. */
  extensions: Extension;
  readOnly?: boolean;
  hint?: string;
  className?: string;
  diagnostics?: Diagnostic[];
  /** Each new object moves the cursor there. */
  cursor?: { at: number };
}

const settings = new Compartment();

/** The least change that turns one text into the other, so that the cursor stays where it is. */
function difference(old: string, text: string) {
  const shorter = Math.min(old.length, text.length);
  let [from, tail] = [0, 0];
  while (from < shorter && old[from] === text[from]) from++;
  while (tail < shorter - from && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  return { from, to: old.length - tail, insert: text.slice(from, text.length - tail) };
}

/** A controlled CodeMirror. It has no history of its own, and leaves Tab to the page. */
export function CodeBox(props: CodeBoxProps) {
  const { label, text, extensions, readOnly = false, hint = "", diagnostics, cursor } = props;
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const onChange = useEffectEvent(props.onChange);

  useLayoutEffect(() => {
    const made = new EditorView({
      parent: host.current ?? undefined,
      extensions: [
        // Its styles are written at run time, which the content policy allows under the nonce of the page's script.
        EditorView.cspNonce.of(document.querySelector<HTMLElement>("script[nonce]")?.nonce ?? ""),
        EditorView.lineWrapping,
        settings.of([]),
        keymap.of(defaultKeymap),
        syntaxHighlighting(classHighlighter),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((each) => each.annotation(Transaction.remote)))
            onChange(state.doc.toString());
        }),
      ],
    });
    view.current = made;
    return () => made.destroy();
  }, []);

  useLayoutEffect(() => {
    const own = [EditorState.readOnly.of(readOnly), EditorView.contentAttributes.of({ "aria-label": label })];
    view.current?.dispatch({ effects: settings.reconfigure([extensions, own, hint ? placeholder(hint) : []]) });
  }, [extensions, readOnly, label, hint]);

  useLayoutEffect(() => {
    const shown = view.current?.state.doc.toString() ?? text;
    if (shown !== text)
      view.current?.dispatch({ changes: difference(shown, text), annotations: Transaction.remote.of(true) });
  }, [text]);

  useEffect(() => {
    if (diagnostics) view.current?.dispatch(setDiagnostics(view.current.state, diagnostics));
  }, [diagnostics]);

  useEffect(() => {
    if (!cursor || !view.current) return;
    const anchor = Math.min(cursor.at, view.current.state.doc.length);
    view.current.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    view.current.focus();
  }, [cursor]);

  return <div ref={host} className={`code-box ${props.className ?? ""}`} />;
}
