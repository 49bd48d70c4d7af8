import { type ComponentProps, type ReactNode, useEffect, useId, useRef } from "react";
import { Icon, type IconName } from "./icon.tsx";

export type Tone = "neutral" | "accent" | "good" | "warn" | "bad";

type ButtonProps = ComponentProps<"button"> & { icon?: IconName; look?: "plain" | "primary" | "quiet" | "danger" };

export const Button = ({ icon, look = "plain", children, ...rest }: ButtonProps) => (
  <button type="button" className="button" data-look={look} {...rest}>
    {icon && <Icon name={icon} />}
    {children}
  </button>
);

export const IconButton = ({ label, ...rest }: ButtonProps & { icon: IconName; label: string }) => (
  <Button look="quiet" className="button square" aria-label={label} title={label} {...rest} />
);

export const Badge = ({ tone = "neutral", children }: { tone?: Tone; children: ReactNode }) => (
  <span className="badge" data-tone={tone}>
    {children}
  </span>
);

export const Notice = ({ tone, children, actions }: { tone: Tone; children: ReactNode; actions?: ReactNode }) => (
  <div className="notice" data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
    <p>{children}</p>
    {actions}
  </div>
);

export const Empty = ({ title, children }: { title: string; children?: ReactNode }) => (
  <div className="empty">
    <h2>{title}</h2>
    {children}
  </div>
);

export function Switcher<Choice extends string>(props: {
  label: string;
  choices: readonly Choice[];
  chosen: Choice;
  onChoose(choice: Choice): void;
}) {
  return (
    <fieldset className="switcher" aria-label={props.label}>
      {props.choices.map((each) => (
        <button key={each} type="button" aria-pressed={each === props.chosen} onClick={() => props.onChoose(each)}>
          {each}
        </button>
      ))}
    </fieldset>
  );
}

export function Dialog({ title, onClose, children }: { title: string; onClose(): void; children: ReactNode }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    // The browser gives the focus back when a dialog is closed, but not when it is removed.
    return () => void (opener instanceof HTMLElement && opener.focus());
  }, []);
  return (
    <dialog ref={dialog} className="dialog" aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>{title}</h2>
      {children}
    </dialog>
  );
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
