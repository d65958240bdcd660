import { Credentials, isSensitive, QUOTED_TEXT } from "../workflow/compile/credentials.js";
import { standaloneRedactor } from "./redactor.js";

export const variableName = (text: string) =>
  text
    .toUpperCase()
    .replaceAll(/\W+/g, "_")
    .replace(/^(?=\d)/, "_");

interface Setting {
  /** Its name or the flag before it, which may tell of a secret. */
  readonly key: string;
  /** What a variable that stands for its secret is named after. */
  readonly label: string;
}

/** Takes secrets out of settings, and leaves a `${VAR}` in the place of each. */
export class Secrets {
  readonly #values = new Map<string, string>();
  readonly #redactor = standaloneRedactor();

  /** What was taken out, by the variable that now stands for it. */
  get env(): Record<string, string> {
    return Object.fromEntries(this.#values);
  }

  /** The reference for a secret. Its variable is named after `label`, unless another secret has that name. */
  hide(secret: string, label: string): string {
    let variable = variableName(label);
    while ((this.#values.get(variable) ?? secret) !== secret) variable += "_2";
    this.#values.set(variable, secret);
    return `\${${variable}}`;
  }

  /** The setting without its secrets. */
  hideWithin(text: string, setting: Setting): string {
    return /[{[]\s*["']/.test(text) ? this.#hideInJson(text, setting) : this.#hideInText(text, setting);
  }

  /** Each text in the JSON is a setting of its own, so that the quotes and commas round a secret stay. */
  #hideInJson(json: string, { key, label }: Setting): string {
    let isOneSecret = isSensitive(key);
    const hidden = json.replaceAll(QUOTED_TEXT, (whole, name: string | undefined, quote: string, text: string) => {
      const inner = this.#hideInText(text, { key: name ?? "", label: `${label}_${name ?? "secret"}` });
      // A variable that stood for a text with escapes would have to be set with those escapes.
      isOneSecret ||= inner !== text && text.includes("\\");
      return `${whole.slice(0, -text.length - 1)}${inner}${quote}`;
    });
    return isOneSecret && !json.includes("${") ? this.hide(json, label) : hidden;
  }

  #hideInText(text: string, { key, label }: Setting): string {
    const credentials = new Credentials();
    credentials.fromSetting(key, { text, taken: [], isComplete: true });
    // Shortest first, so that `Bearer TOKEN` keeps its first word.
    const found = credentials.all.filter((secret) => !secret.includes("${")).sort((a, b) => a.length - b.length);
    const hidden = found.reduce(
      (rest, secret) => (rest.includes(secret) ? rest.replaceAll(secret, this.hide(secret, label)) : rest),
      text,
    );
    if (hidden.includes("${")) return hidden;
    // The redactor knows secrets by their shape too, and hands back the same object when it finds none.
    const setting = { [key]: text };
    return this.#redactor.mask(setting) === setting ? text : this.hide(text, label);
  }
}
