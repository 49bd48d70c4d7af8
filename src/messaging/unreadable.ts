import { Problem } from "../runtime/problem.ts";
import { inlineCode, shorten } from "./markdown/escape.ts";
import type { IncomingFile } from "./port.ts";

export const unreadable = ({ name }: Pick<IncomingFile, "name">, why: string): Problem =>
  new Problem(`${inlineCode(shorten(name, 100))} could not be read. ${why}`);
