const PATHS = {
  plus: "M8 3v10M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
  check: "M3 8.5l3.2 3.2L13 4.8",
  undo: "M5.5 3L2.5 6l3 3M2.5 6h7a3.5 3.5 0 010 7H7",
  redo: "M10.5 3l3 3-3 3M13.5 6h-7a3.5 3.5 0 000 7H9",
  up: "M8 13V3M4 7l4-4 4 4",
  next: "M6 3.5L10.5 8 6 12.5",
  back: "M10 3.5L5.5 8l4.5 4.5",
  theme: "M13.5 9.5a5.7 5.7 0 01-7-7 5.7 5.7 0 107 7z",
  play: "M4.5 3v10L13 8z",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.7 9h6.6l.7-9",
  download: "M8 2.5v8M4.5 7.5L8 11l3.5-3.5M3 13.5h10",
  alert: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01",
  tidy: "M6 2h4v3.5H6zM2 10.5h4V14H2zM10 10.5h4V14h-4zM8 5.5V8M4 10.5V8h8v2.5",
  Model: "M8 1.5l1.6 4.9L14.5 8l-4.9 1.6L8 14.5 6.4 9.6 1.5 8l4.9-1.6z",
  People: "M8 7.5A2.5 2.5 0 108 2.5a2.5 2.5 0 000 5zM3 13.5a5 4 0 0110 0",
  Flow: "M8 2v5M8 7L3.5 10.5V14M8 7l4.5 3.5V14",
  Resources: "M6 2v3M10 2v3M4 5h8v2.5a4 4 0 01-8 0zM8 11.5V14",
  Data: "M6 2.5c-3 0-.5 5.5-3.5 5.5 3 0 .5 5.5 3.5 5.5M10 2.5c3 0 .5 5.5 3.5 5.5-3 0-.5 5.5-3.5 5.5",
};

export type IconName = keyof typeof PATHS;

const isIcon = (name: string): name is IconName => Object.hasOwn(PATHS, name);

export const Icon = ({ name }: { name: IconName }) => (
  <svg className="icon" viewBox="0 0 16 16" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);

/** The coloured tile of a group of node types. */
export const GroupTile = ({ group = "" }: { group?: string }) => (
  <span className="tile" data-group={group}>
    <Icon name={isIcon(group) ? group : "alert"} />
  </span>
);
