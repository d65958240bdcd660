/** `counted` is for names such as `tokens`, where a number is a count and only text can be a secret. */
export type Sensitivity = "plain" | "counted" | "secret";

export type NameJudge = (name: string) => Sensitivity;

/** Shorter secrets are masked only where their name stands, since the same letters are bound to occur by chance. */
export const MIN_LEARNT_LENGTH = 6;

const MAX_NAME_LENGTH = 128;
const HINT = /pass|pwd|secret|key|token|auth|cred|cookie|card|cv[vc]|ssn|pin|otp|jwt|bearer|mnemonic|phrase|security/i;
const KEY_KINDS = "api|access|secret|private|signing|encryption|master|license|auth|account|session|subscription|pawl";
const SECRET_ENDING = new RegExp(
  `(?:(?:pass(?:word|wd|phrase|code)|secret|credential|cookie|(?:${KEY_KINDS})key)s?` +
    "|token|authori[sz]ation|cardnumber|creditcard|securitycode|socialsecuritynumber|mnemonic|seedphrase" +
    "|passwordhash|(?:secret|security)answer)$",
);
/** Too short to be told from the end of another word, as in `bypass` or `spin`. */
const SECRET_LAST_WORD = /(?:^| )(?:pass|pwd|pin|t?otp|auth|creds|cv[vc]|ssn|jwt|bearer)$/;
/** Words that say which secret it is, or in what form, as in `api_key_prod` and `passwordConfirm`. */
const FILLER_WORDS = new RegExp(
  "(?: (?:\\d+|value|confirm|confirmation|base|b|hex|pem|plain|text|string|raw|header" +
    "|old|new|again|repeat|primary|secondary|admin|prod|production|staging|dev|live))+$",
);
const CURSOR_OR_COUNT =
  /(?:^| )(?:(?:next)?page|paging|pagination|next|continuation|cursor|sync|progress|idempotency|max|min|per) ?token$/;
/** Says where a secret is kept: a variable, or a file by a path that no random text would be. */
const REFERENCE = /^(?:\$\{\w+\}|(?:~|\.\.?|\/(?:etc|home|opt|root|run|srv|tmp|usr|var|Users))\/[\w./-]+)$/;
const ORDINARY_WORD =
  /^(?:true|false|null|none|nil|undefined|yes|no|str|string|number|boolean|object|required|optional|missing|invalid|expired|\$\{\w+\})$/i;

/** Judges a name by its words, so that `apiKey`, `API-KEY` and `x_api_key` are all one. */
export function createNameJudge(fields: readonly string[]): NameJudge {
  const extra = new Set(fields.map((field) => wordsOf(field).replaceAll(" ", "") || field));
  return (name) => {
    if (extra.size === 0 && !HINT.test(name)) return "plain";
    const words = wordsOf(name.slice(-MAX_NAME_LENGTH));
    if (extra.size > 0 && (extra.has(name) || endsInAny(words, extra))) return "secret";
    const stem = words.replace(FILLER_WORDS, "");
    const joined = stem.replaceAll(" ", "");
    if (joined.endsWith("tokens")) return "counted";
    if (CURSOR_OR_COUNT.test(stem)) return "plain";
    return SECRET_ENDING.test(joined) || SECRET_LAST_WORD.test(stem) ? "secret" : "plain";
  };
}

export function isSecretValue(text: string, sensitivity: Sensitivity): boolean {
  if (sensitivity === "plain" || text === "" || REFERENCE.test(text)) return false;
  return sensitivity === "secret" || !/^[\d.,]+$/.test(text);
}

/** A number of one or two digits is a count under any name, as in `{"reset_password": 1}`. */
export function isSecretNumber(digits: string, sensitivity: Sensitivity): boolean {
  return sensitivity === "secret" && digits.length > 2;
}

/** Within a sensitive object, plain words such as a `type` or a `status` are masked but not looked for elsewhere. */
export function isPlainWords(text: string): boolean {
  return /^[A-Za-z][a-z_ .-]*$/.test(text);
}

/** Words, and `${VARIABLE}`, that follow a sensitive name in code, schemas and error messages. */
export function isOrdinaryWord(text: string): boolean {
  return ORDINARY_WORD.test(text);
}

function wordsOf(name: string): string {
  return name
    .replace(/(?<=\p{Ll})(?=\p{Lu})|(?<=\p{L})(?=\d)|(?<=\d)(?=\p{L})|[^\p{L}\d]+/gu, " ")
    .trim()
    .toLowerCase();
}

function endsInAny(words: string, endings: ReadonlySet<string>): boolean {
  const list = words.split(" ");
  return list.some((_, index) => endings.has(list.slice(index).join("")));
}
