const PLAIN = /^[\w@%+:,./-][\w@%+=:,./-]*$/;

/** A POSIX shell reads it as this one word, except that a leading `~/` is still the home folder. */
export function quoted(word: string): string {
  if (/^~\/[^~]/.test(word)) return `~/${quoted(word.slice(2))}`;
  return PLAIN.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** A value that starts with a hyphen would be taken for the next option. */
export const option = (name: string, value: string) =>
  `${name}${value.startsWith("-") ? "=" : " "}${quoted(value)}`;
