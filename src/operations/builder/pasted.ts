// Secrets that people paste into chat, though they are asked not to.

/** What the model reads in the place of one. */
export const HIDDEN = "[hidden secret]";

/** Credentials that say what they are. */
const SELF_EVIDENT = new RegExp(
  [
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|$)/,
    /(?<![\w-])(?:xox[a-z]-|xapp-|sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|AIza)(?=[\w-]{0,60}\d)[\w-]{20,}/,
    /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/,
    /(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/** A word that comes after "the token is" or "password:". */
const LABELLED = /(?<!\$\{)((token|key|secret|bearer|password)\b(?: is)?[\s:="'`*]{1,6})([^\s"'`&]+)/gi;
/** A shorter key is more likely a ticket's than an API's. */
const SHORTEST = { password: 6, other: 16 };

function hideIfGenerated(whole: string, lead: string, label: string, word: string): string {
  const shortest = /password/i.test(label) ? SHORTEST.password : SHORTEST.other;
  const isGenerated = word.length >= shortest && /\d/.test(word) && !/:\/\/|\$\{|\{\{/.test(word);
  return isGenerated ? lead + HIDDEN : whole;
}

export const holdsCredential = (text: string): boolean => text.search(SELF_EVIDENT) >= 0;

/** A message without whatever can be told to be a secret. */
export const withoutPasted = (text: string): string =>
  text.replace(SELF_EVIDENT, HIDDEN).replace(LABELLED, hideIfGenerated);
