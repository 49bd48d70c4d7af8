import type { Command } from "commander";

export function declareExport(_program: Command): void {}
