import { Button } from "../ui/controls.tsx";
import { Icon } from "../ui/icon.tsx";

/** The loops that the shown graph is inside, and the way back out. */
export function Trail({ trail, onLeave }: { trail: string[]; onLeave(depth: number): void }) {
  if (trail.length === 0) return null;
  return (
    <nav className="trail" aria-label="Loops">
      {["Workflow", ...trail.slice(0, -1)].map((name, depth) => (
        <span key={trail.slice(0, depth).join("/")}>
          <Button look="quiet" onClick={() => onLeave(depth)}>
            {name}
          </Button>
          <Icon name="next" />
        </span>
      ))}
      <strong>{trail.at(-1)}</strong>
    </nav>
  );
}
