import { LogReader } from "./logs/log-reader.js";
import type { Replayer } from "./replayer.js";
import { at, valuesOf } from "./values.js";
import type { Verdicts } from "./verdicts.js";

export interface LogFile {
  readonly name: string;
  readonly chunks: AsyncIterable<Buffer>;
}

interface Options {
  readonly name: string;
  /** When the episodes that give no time happen. */
  readonly now: number;
  /** More files of the same conversation, such as its sub-agents' transcripts. */
  readonly moreFiles?: readonly LogFile[];
  readonly warn?: (message: string) => void;
}

/** Replays a stream of episodes, messages or a transcript's events, one conversation at a time. */
export async function* replayLines(
  replayer: Replayer,
  chunks: AsyncIterable<Buffer>,
  { name, now, moreFiles = [], warn }: Options,
): AsyncGenerator<Verdicts> {
  const reader = new LogReader(replayer.workflow, { now, warn });
  for (const file of [{ name, chunks }, ...moreFiles]) {
    for await (const { line, value } of valuesOf(file.chunks, file.name)) {
      const place = { id: `${file.name}:${line}`, words: `${file.name}, line ${line}` };
      for (const episode of at(place.words, () => reader.read(value, place)))
        yield at(place.words, () => replayer.replay(episode));
    }
  }
  for (const episode of reader.finish()) yield at(name, () => replayer.replay(episode));
}
