const KEPT_AT_EACH_END = 10_000;
const LONGEST_LAST_LINE = 200;

/** A stream's text, of which only the start and the end are kept once it is long. */
export class Output {
  #start = "";
  #end = "";
  #length = 0;

  add(text: string): void {
    const room = KEPT_AT_EACH_END - this.#start.length;
    this.#start += text.slice(0, room);
    this.#end = (this.#end + text.slice(room)).slice(-KEPT_AT_EACH_END);
    this.#length += text.length;
  }

  /** The last line that is whole, for a report of progress. */
  get lastLine(): string | undefined {
    const lines = (this.#start + this.#end).split(/[\r\n]/).slice(0, -1);
    return lines.findLast((line) => line.trim() !== "" && line.length <= LONGEST_LAST_LINE);
  }

  get text(): string {
    if (this.#length <= 2 * KEPT_AT_EACH_END) return this.#start + this.#end;
    // Cut between words where there are any: half a secret would not be recognised, and so not be masked.
    const start = this.#start.replace(/(?<=\s)\S{1,2000}$|[\ud800-\udbff]$/, "");
    const end = this.#end.replace(/^\S{1,2000}(?=\s)|^[\udc00-\udfff]/, "");
    return `${start}\n[… ${this.#length - start.length - end.length} characters cut …]\n${end}`;
  }
}
