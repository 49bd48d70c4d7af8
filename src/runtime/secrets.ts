import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  hash,
  hkdfSync,
  randomBytes,
  timingSafeEqual,
} from "node:crypto";

export interface Secrets {
  seal(text: string): string;
  /** Throws if the text was altered, or sealed under another key. */
  open(sealed: string): string;
  /** Tells whether two texts are equal, without letting anyone test a guess at them. */
  fingerprint(text: string): string;
}

const [IV_BYTES, TAG_BYTES] = [12, 16];

export const newKey = (): string => randomBytes(32).toString("hex");

/** In the same time whatever the two have in common. */
export const sameSecret = (given: string, kept: string): boolean =>
  timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", kept, "buffer"));

/** AES-256-GCM. A sealed text is the base64 of its IV, its ciphertext and its tag. */
export function secretsFrom(secretKey: string): Secrets {
  const derive = (purpose: string) => Buffer.from(hkdfSync("sha256", secretKey, "deputy", purpose, 32));
  const [cipherKey, macKey] = [derive("seal"), derive("fingerprint")];
  return {
    seal(text) {
      const iv = randomBytes(IV_BYTES);
      const cipher = createCipheriv("aes-256-gcm", cipherKey, iv);
      return Buffer.concat([iv, cipher.update(text), cipher.final(), cipher.getAuthTag()]).toString("base64");
    },
    open(sealed) {
      const bytes = Buffer.from(sealed, "base64");
      const decipher = createDecipheriv("aes-256-gcm", cipherKey, bytes.subarray(0, IV_BYTES));
      decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]).toString();
    },
    fingerprint: (text) => createHmac("sha256", macKey).update(text).digest("hex").slice(0, 32),
  };
}
