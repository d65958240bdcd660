import type { Json } from "../common/json.js";
import { isHeaderName, labelOf } from "./labels.js";
import { isOrdinaryWord, type NameJudge } from "./names.js";

// What follows an option of a command, be it in a list of words or in a line of text.

/** These take no value, so the next word is something else. */
const SWITCH = /^--?(?:no|ask|prompt|skip|use|with|without|show|reset|generate|require|disable|enable)[-_]/;
const JOINED_PASS = /^--?(?:store|key|require)pass$/;
/** Another option, a placeholder, or the shell's own syntax. */
const NO_VALUE = /^(?:--|-[A-Za-z]?$|-[a-z]+(?:-[a-z]+)*$|[|&;<>\\]|\[.*\]$|\{.*\}$|\$[({]|\$[A-Z_]+$|\.\.\.$)/;
const LOGIN_OPTION = /^(?:-[a-zA-Z]{0,4}u|-U|-a|--(?:proxy-)?user)$/;
/** Not a path after a host, and not a user with a group. */
const LOGIN = /^(?!\d+:\d+$|(\w+):\1$)[\w.@+\\-]*:(?![/\\]|\$[({]|\$[A-Z_]+$|<\w+>$)./;

/** Letters that give a password only to some commands. `gap` is what may stand between the letter and the password. */
export const SHORT_OPTIONS = [
  { command: "(?:mysql|mariadb)[a-z-]{0,8}", option: "-p", gap: "" },
  { command: "sshpass|(?:docker|podman) login|mongosh", option: "-p", gap: " ?" },
  { command: "redis-cli", option: "-a", gap: " " },
];
const SHORT_OPTIONS_IN_LIST = SHORT_OPTIONS.map((short) => ({ ...short, start: new RegExp(`^(?:${short.command}) `) }));

/** Where a secret begins in an item of a list, going by the items before it. Undefined when they tell of none. */
export function secretStartIn(list: Json[], index: number, judge: NameJudge): number | undefined {
  const word = String(list[index]);
  const label = labelOf(list, index);
  if (label && !label.startsWith("-")) return list.length === 2 && !isHeaderName(word) ? 0 : undefined;
  if (label && isLoginOption(label, word)) return word.indexOf(":") + 1;
  if (label && isSecretOption(label, word, judge)) return 0;
  if (!label && !word.startsWith("-")) return undefined;

  const command = list.slice(0, 2).map((first) => (typeof first === "string" ? first.slice(0, 32) : ""));
  const short = SHORT_OPTIONS_IN_LIST.find(({ start }) => start.test(`${command.join(" ")} `));
  if (!short) return undefined;
  if (label === short.option && short.gap) return isOptionValue(word, judge) ? 0 : undefined;
  return word.startsWith(short.option) && word !== short.option ? short.option.length : undefined;
}

export function isSecretOption(option: string, word: string, judge: NameJudge): boolean {
  const isSensitive = JOINED_PASS.test(option) || (judge(option) === "secret" && !SWITCH.test(option));
  return isSensitive && isOptionValue(word, judge);
}

/** In help, the value is a placeholder such as `API_KEY`. */
export function isOptionValue(word: string, judge: NameJudge): boolean {
  const isPlaceholder = /^[A-Z_]+[\],]?$/.test(word) && judge(word) !== "plain";
  return !isPlaceholder && !NO_VALUE.test(word) && !isOrdinaryWord(word);
}

/** Whether the word is `user:password`. */
export function isLoginOption(option: string, word: string): boolean {
  return LOGIN_OPTION.test(option) && LOGIN.test(word);
}
