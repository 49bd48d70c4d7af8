import type { Command } from "commander";

export function declareUpkeep(_program: Command): void {}
