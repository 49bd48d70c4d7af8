import { resolve } from "node:path";
import { parseEnv } from "node:util";
import { z } from "zod";
import { isHostRule } from "./address.ts";
import { Problem, problemsIn } from "./problem.ts";
import { orNothing, readText, whyUnreadable } from "./text-file.ts";

export type Env = Record<string, string | undefined>;

const text = z.string().optional();
const url = z.url({ protocol: /^https?$/, error: "expected a URL that starts with https:// or http://" }).optional();
const startingWith = (prefix: string, what: string) =>
  z.string().startsWith(prefix, `expected ${what}, which starts with ${prefix}`).optional();
const secret = (least: number) =>
  z.string().min(least, `expected at least ${least} characters; \`openssl rand -hex 32\` makes a good one`).optional();
const whole = (least: number, most: number) => {
  const error = `expected a whole number from ${least} to ${most}`;
  return z.coerce.number({ error }).int({ error }).min(least, error).max(most, error);
};
const oneOf = <const Word extends string>(...words: [Word, ...Word[]]) =>
  z.string().toLowerCase().pipe(z.enum(words)).default(words[0]);

const hostRules = z
  .string()
  .transform((list) => list.split(/[\s,;]+/).filter(Boolean))
  .pipe(z.array(z.string().refine(isHostRule, { error: ({ input }) => `"${input}" is not a host[:port] or a CIDR` })));

const variables = z.object({
  SLACK_BOT_TOKEN: text.refine((token) => !token || /^(xoxe\.)?xoxb-/.test(token), "expected the bot token (xoxb-…)"),
  SLACK_APP_TOKEN: startingWith("xapp-", "the app-level token"),
  SLACK_SIGNING_SECRET: text,
  SLACK_API_URL: url,
  DISCORD_TOKEN: text,
  DISCORD_API_URL: url,
  OPENAI_API_KEY: text,
  OPENAI_BASE_URL: url,
  DEPUTY_MODEL: text,
  DEPUTY_FAST_MODEL: text,
  DEPUTY_FALLBACK_MODEL: text,
  DEPUTY_FALLBACK_BASE_URL: url,
  DEPUTY_FALLBACK_API_KEY: text,
  DEPUTY_EMBEDDING_MODEL: text,
  DEPUTY_PUBLIC_URL: url,
  DEPUTY_MODEL_TIMEOUT: whole(1, 3600).default(90),
  DEPUTY_CONTEXT_TOKENS: whole(4000, 10_000_000).default(32_000),
  SKILL_TOOL_MODE: oneOf("stubs", "inline"),
  MONGODB_URI: z
    .string()
    .regex(/^mongodb(\+srv)?:\/\//, "expected a URI that starts with mongodb:// or mongodb+srv://")
    .optional(),
  DEPUTY_DATA_DIR: z.string().default(".deputy"),
  DEPUTY_SECRET_KEY: secret(32),
  DEPUTY_NEW_SECRET_KEY: secret(32),
  DEPUTY_METRICS_TOKEN: secret(16),
  DEPUTY_MANIFESTS: text,
  DEPUTY_ALLOWED_HOSTS: hostRules.default([]),
  DEPUTY_API_TOKEN: secret(16),
  DEPUTY_RETENTION_DAYS: whole(1, 36_500).optional(),
  DEPUTY_CONCURRENCY: whole(1, 100_000).optional(),
  DEPUTY_BACKLOG: whole(1, 1_000_000).optional(),
  DEPUTY_LIMITS: oneOf("on", "off"),
  DEPUTY_LOG_LEVEL: oneOf("info", "debug", "warn", "error", "silent"),
  PORT: whole(0, 65_535).default(3000),
  HOST: z.string().default("127.0.0.1"),
});

const settings = variables
  .superRefine((env, context) => {
    const need = (name: string, why: string) => context.addIssue({ code: "custom", path: [name], message: why });
    const transport = env.SLACK_APP_TOKEN ?? env.SLACK_SIGNING_SECRET;
    if (env.SLACK_BOT_TOKEN && !transport) need("SLACK_APP_TOKEN", "set it, or SLACK_SIGNING_SECRET to use HTTP");
    if (transport && !env.SLACK_BOT_TOKEN) need("SLACK_BOT_TOKEN", "missing, though another Slack variable is set");
    if (env.DEPUTY_FALLBACK_BASE_URL && !env.DEPUTY_FALLBACK_MODEL) {
      need("DEPUTY_FALLBACK_MODEL", "missing, though DEPUTY_FALLBACK_BASE_URL is set");
    }
    if (env.DEPUTY_FALLBACK_API_KEY && !env.DEPUTY_FALLBACK_BASE_URL) {
      need("DEPUTY_FALLBACK_BASE_URL", "required with DEPUTY_FALLBACK_API_KEY, to say which server the key is for");
    }
    if (env.MONGODB_URI && !env.DEPUTY_SECRET_KEY) {
      need("DEPUTY_SECRET_KEY", "required with MONGODB_URI; `openssl rand -hex 32` makes a good one");
    }
  })
  .transform((env) => ({
    slack: env.SLACK_BOT_TOKEN
      ? {
          botToken: env.SLACK_BOT_TOKEN,
          appToken: env.SLACK_APP_TOKEN,
          signingSecret: env.SLACK_SIGNING_SECRET,
          apiUrl: env.SLACK_API_URL?.replace(/\/*$/, "/"),
        }
      : undefined,
    discord: env.DISCORD_TOKEN
      ? { token: env.DISCORD_TOKEN, apiUrl: env.DISCORD_API_URL?.replace(/\/+$/, "") }
      : undefined,
    model: {
      name: env.DEPUTY_MODEL,
      fastName: env.DEPUTY_FAST_MODEL,
      apiKey: env.OPENAI_API_KEY,
      baseUrl: env.OPENAI_BASE_URL,
      silenceMs: env.DEPUTY_MODEL_TIMEOUT * 1000,
      contextTokens: env.DEPUTY_CONTEXT_TOKENS,
      fallback: env.DEPUTY_FALLBACK_MODEL
        ? {
            name: env.DEPUTY_FALLBACK_MODEL,
            server: env.DEPUTY_FALLBACK_BASE_URL
              ? { baseUrl: env.DEPUTY_FALLBACK_BASE_URL, apiKey: env.DEPUTY_FALLBACK_API_KEY }
              : undefined,
          }
        : undefined,
    },
    embeddingModel: env.DEPUTY_EMBEDDING_MODEL,
    publicUrl: env.DEPUTY_PUBLIC_URL?.replace(/\/+$/, ""),
    capacity: { executions: env.DEPUTY_CONCURRENCY, backlog: env.DEPUTY_BACKLOG },
    apiToken: env.DEPUTY_API_TOKEN,
    metricsToken: env.DEPUTY_METRICS_TOKEN,
    newSecretKey: env.DEPUTY_NEW_SECRET_KEY,
    retentionDays: env.DEPUTY_RETENTION_DAYS,
    limited: env.DEPUTY_LIMITS === "on",
    skillMode: env.SKILL_TOOL_MODE,
    storage: { uri: env.MONGODB_URI, dataDir: resolve(env.DEPUTY_DATA_DIR), secretKey: env.DEPUTY_SECRET_KEY },
    manifests: env.DEPUTY_MANIFESTS,
    allowedHosts: env.DEPUTY_ALLOWED_HOSTS,
    logLevel: env.DEPUTY_LOG_LEVEL,
    http: { port: env.PORT, host: env.HOST },
  }));

/** `env` is kept for the `${env:…}` of manifests. */
export type Config = z.output<typeof settings> & { env: Env };

/** An empty variable counts as unset. */
export function configFrom(env: Env): Config {
  const given = Object.keys(variables.shape).map((name) => [name, env[name]?.trim() || undefined]);
  const parsed = settings.safeParse(Object.fromEntries(given));
  if (parsed.success) return { ...parsed.data, env };
  const lines = problemsIn(parsed.error).map(({ path, message }) => `${String(path[0])}: ${message}`);
  throw new Problem(lines.join("\n"));
}

export async function loadConfig(): Promise<Config> {
  const file = await readText(".env")
    .catch(orNothing)
    .catch((cause) => {
      throw new Problem(`.env: ${whyUnreadable(cause)}`, { cause });
    });
  return configFrom({ ...parseEnv(file ?? ""), ...process.env });
}
