import { isJsonObject, type Json, type JsonObject, objectOf } from "../../../common/json.js";
import type { Workflow } from "../../../workflow/index.js";
import type { Episode } from "../episode.js";
import { at, misfit } from "../values.js";
import { Conversation } from "./conversation.js";
import { LogEpisodes } from "./log-episodes.js";
import { isMessage, messagesIn, readMessage } from "./messages.js";
import { readEpisode } from "./own-format.js";
import { TRANSCRIPTS, type Transcript } from "./transcripts.js";

/** Where a value is: `id` for an episode that has none of its own, and `words` for a message. */
interface Place {
  readonly id: string;
  readonly words: string;
}

interface Options {
  /** When the episodes that give no time happen. */
  readonly now: number;
  readonly warn?: (message: string) => void;
}

/** A conversation that is written one message or event at a time, and so is not over until another begins. */
interface Open {
  readonly conversation: Conversation;
  readonly start: Place;
  readonly transcript: Transcript | undefined;
  session: string | undefined;
}

/** Tells the values of one log apart by their shapes, and makes episodes of them. */
export class LogReader {
  readonly #episodes: LogEpisodes;
  readonly #now: number;
  readonly #warn: Options["warn"];
  #open: Open | undefined;

  constructor(workflow: Workflow, { now, warn }: Options) {
    this.#episodes = new LogEpisodes(workflow);
    this.#now = now;
    this.#warn = warn;
  }

  /** The episodes that this value completes. */
  read(value: Json, place: Place): Episode[] {
    if (Array.isArray(value) && value.length) return this.#readList(value, place);
    if (isJsonObject(value) && !("calls" in value)) {
      const current = this.#open?.transcript;
      if (current?.fits(value)) return this.#readEvent(value, place, current);
      const messages = messagesIn(value);
      if (messages) return this.#readConversation(messages, idOf(value) ?? place.id);
      const transcript = TRANSCRIPTS.find(({ fits }) => fits(value));
      if (transcript || isMessage(value)) return this.#readEvent(value, place, transcript);
      // Clients add kinds of event with each release, so one that is not known is no reason to give up.
      if (current && "type" in value) {
        this.#warn?.(`${place.words}: it is no known event of a transcript, and is left out.`);
        return [];
      }
    }
    return [...this.finish(), readEpisode(value, { id: place.id, now: this.#now })];
  }

  finish(): Episode[] {
    if (!this.#open) return [];
    const { conversation, transcript, session, start } = this.#open;
    this.#open = undefined;
    if (!transcript || session || conversation.calls.length || conversation.leftOut)
      return this.#episodes.of(conversation, this.#now);
    this.#warn?.(`${start.words}: the events from here on have no session and no call that Pawl can read.`);
    return [];
  }

  #readList(values: readonly Json[], { id, words }: Place): Episode[] {
    const [first = null] = values;
    if (isMessage(first) && !("calls" in first)) return this.#readConversation(values, id);
    return values.flatMap((value, index) =>
      at(`in [${index}]`, () => this.read(value, { id: `${id}[${index}]`, words: `${words}: in [${index}]` })),
    );
  }

  #readConversation(messages: readonly Json[], id: string | number): Episode[] {
    const conversation = new Conversation(id);
    for (const [index, message] of messages.entries()) {
      at(`in message ${index}`, () => {
        if (!isMessage(message)) throw misfit("it is no message of OpenAI or Anthropic");
        readMessage(message, conversation);
      });
    }
    return [...this.finish(), ...this.#episodes.of(conversation, this.#now)];
  }

  #readEvent(event: JsonObject, start: Place, transcript: Transcript | undefined): Episode[] {
    const session = transcript?.sessionBegunBy(event);
    const before = this.#open;
    const isAnother = before?.transcript !== transcript || (session && before?.session && session !== before.session);
    const finished = isAnother ? this.finish() : [];
    this.#open ??= {
      conversation: new Conversation(start.id, { isTranscript: Boolean(transcript) }),
      start,
      transcript,
      session,
    };
    const { conversation } = this.#open;
    this.#open.session ??= session;
    conversation.id = this.#open.session ?? conversation.id;
    conversation.noteTime(event.timestamp);
    (transcript?.read ?? readMessage)(event, conversation);
    return finished;
  }
}

function idOf(value: Json): string | number | undefined {
  const { id, custom_id: custom = id } = objectOf(value);
  return typeof custom === "string" || typeof custom === "number" ? custom : undefined;
}
