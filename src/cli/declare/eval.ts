import type { Command } from "commander";

export function declareEval(_program: Command): void {}
