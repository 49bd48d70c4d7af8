import { tmpdir } from "node:os";
import { hostFile } from "../../src/operations/manifests/files.ts";

/** What a kind is given while the operator's manifest is compiled, with no catalog behind it. */
export const operatorsCompiler = ({ folder = tmpdir(), warnings = [] } = {}) => ({
  operator: true,
  folder,
  principal: (word) => `person:${word}`,
  warn: (message) => warnings.push(message),
  reaches: () => {},
  file: async (name) => ({ name, bytes: await hostFile(folder, name) }),
});
