import { analyzeSync } from "liquidjs";
import { z } from "zod";
import { type KeyPath, messageOf } from "../../runtime/problem.ts";
import { isLiteral, type Parsed, parse, parseCondition } from "./parse.ts";

export type Json = z.core.util.JSONType;
export type Text = { liquid: "text"; source: string };
export type Value = { liquid: "value"; source: Json };
export type Test = { liquid: "test"; source: string };

export interface Variable {
  /** The key that holds the template. */
  path: KeyPath;
  /** Such as `["nodes", "plan", "tag"]`. It stops before the first part that is computed. */
  segments: string[];
}

type Source = { source: string; path: KeyPath };

function sourcesIn(json: unknown, path: KeyPath): Source[] {
  if (typeof json === "string") return isLiteral(json) ? [] : [{ source: json, path }];
  return childrenOf(json).flatMap(([key, child]) => sourcesIn(child, [...path, key]));
}

function childrenOf(holder: unknown): [PropertyKey, unknown][] {
  if (Array.isArray(holder)) return [...holder.entries()];
  return typeof holder === "object" && holder !== null ? Object.entries(holder) : [];
}

function report(sources: Source[], read: (source: string) => Parsed, context: z.RefinementCtx): void {
  for (const { source, path } of sources) {
    try {
      read(source);
    } catch (error) {
      context.addIssue({ code: "custom", message: `bad template: ${messageOf(error)}`, path: [...path] });
    }
  }
}

/** A string, rendered to a string. */
export const text = z
  .string()
  .transform((source, context): Text => {
    report(sourcesIn(source, []), parse, context);
    return { liquid: "text", source };
  })
  .meta({ "x-widget": "text" });

/** Any JSON, whose strings are templates. One whole `{{ … }}` keeps its type. */
export const value = z
  .unknown()
  .refine((given) => given !== undefined, "missing (expected a value)")
  .pipe(z.json())
  .transform((source, context): Value => {
    report(sourcesIn(source, []), parse, context);
    return { liquid: "value", source };
  })
  .meta({ "x-widget": "value" });

/** A condition, bare or inside `{{ }}`. */
export const test = z
  .union([z.string(), z.boolean()], { error: "expected a condition, such as inputs.count > 3" })
  .transform((given, context): Test => {
    const source = String(given);
    report([{ source, path: [] }], parseCondition, context);
    return { liquid: "test", source };
  })
  .meta({ "x-widget": "condition" });

function globalsOf({ templates }: Parsed, path: KeyPath): Variable[] {
  const variables = Object.values(analyzeSync(templates, { partials: false }).globals).flat();
  return variables.map(({ segments }) => {
    const computed = segments.findIndex((segment) => typeof segment === "object");
    return { path, segments: segments.slice(0, computed < 0 ? undefined : computed).map(String) };
  });
}

/** The variables that the templates anywhere in a parsed config read from their scope. */
export function variablesIn(config: unknown, path: KeyPath = []): Variable[] {
  if (typeof config === "object" && config !== null && "liquid" in config && "source" in config) {
    if (config.liquid === "test") return globalsOf(parseCondition(String(config.source)), path);
    if (config.liquid === "text" || config.liquid === "value") {
      return sourcesIn(config.source, path).flatMap((found) => globalsOf(parse(found.source), found.path));
    }
  }
  return childrenOf(config).flatMap(([key, child]) => variablesIn(child, [...path, key]));
}
