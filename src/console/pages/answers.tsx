import { type KeyboardEvent, type SubmitEvent, useId } from "react";
import type { Refusal } from "../shell/api.ts";
import type { Question } from "../views.ts";

const EXPECTED: Record<string, string> = {
  number: "A number",
  integer: "A whole number",
  object: "A JSON object",
  array: "A JSON list",
};

/** What was typed into the form that is being submitted, by name. */
export function answersIn(event: SubmitEvent<HTMLFormElement>): Record<string, string> {
  event.preventDefault();
  return Object.fromEntries(Array.from(new FormData(event.currentTarget), ([name, text]) => [name, String(text)]));
}

function Answer({ question, isFaulty }: { question: Question; isFaulty: boolean }) {
  const { name, type, description, required, initial, choices } = question;
  const id = useId();
  const shared = {
    id,
    name,
    required,
    defaultValue: initial,
    "aria-invalid": isFaulty,
    "aria-describedby": `${id}-hint`,
  };
  return (
    <div className="field">
      <label className="label" htmlFor={id}>
        {name} {required && <span>required</span>}
      </label>
      {choices ? (
        <select {...shared}>
          {initial === undefined && <option value="">{required ? "Choose…" : "Not set"}</option>}
          {choices.map((choice) => (
            <option key={choice} value={choice}>
              {choice}
            </option>
          ))}
        </select>
      ) : type === "secret" ? (
        <input {...shared} type="password" autoComplete="off" />
      ) : (
        // An input would drop the line breaks of what is pasted into it.
        <textarea {...shared} placeholder={EXPECTED[type]} onKeyDown={submitOnEnter} />
      )}
      <p id={`${id}-hint`} className="hint" hidden={!description}>
        {description}
      </p>
    </div>
  );
}

function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>) {
  const { key, shiftKey, nativeEvent, currentTarget } = event;
  if (key !== "Enter" || shiftKey || nativeEvent.isComposing || currentTarget.value.includes("\n")) return;
  event.preventDefault();
  // In an approval, only a button may decide.
  if (currentTarget.closest("dialog")) currentTarget.form?.requestSubmit();
}

export const Answers = ({ questions, error }: { questions: Question[]; error?: Refusal }) =>
  questions.map((question) => (
    <Answer key={question.name} question={question} isFaulty={error?.field === question.name} />
  ));
