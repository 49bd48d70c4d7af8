import type { Command } from "commander";

export function declareForget(_program: Command): void {}
