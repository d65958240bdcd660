/** A run that can make this many transitions is taken to be able to make any number. */
const MANY = 64;

interface Place {
  most: number;
  readonly onward: Map<Place, number>;
  waiting: { readonly least: number; readonly act: () => void }[];
}

/**
 * The most transitions that a run can have made in each situation, by key. A situation does not count them, so without
 * this even a run that has no loop would be taken to reach its limit.
 */
export class TransitionCounts {
  readonly #places = new Map<string | undefined, Place>();
  readonly #due: (() => void)[] = [];

  /** Notes that one situation leads to another, with so many transitions. */
  link(from: string | undefined, to: string, transitions: number): void {
    const [source, target] = [this.#placeOf(from), this.#placeOf(to)];
    source.onward.set(target, Math.max(transitions, source.onward.get(target) ?? 0));
    const raises: [Place, number][] = [[target, source.most + transitions]];
    for (let raise = raises.pop(); raise; raise = raises.pop()) {
      const [place, most] = [raise[0], Math.min(raise[1], MANY)];
      if (most <= place.most) continue;
      place.most = most;
      this.#release(place);
      for (const [next, more] of place.onward) raises.push([next, most + more]);
    }
  }

  /** Makes `act` due once a run is known that is in this situation after at least so many transitions. */
  onceReached(key: string | undefined, transitions: number, act: () => void): void {
    const place = this.#placeOf(key);
    const least = Math.min(transitions, MANY);
    if (least <= place.most) this.#due.push(act);
    else place.waiting.push({ least, act });
  }

  actOnDue(): void {
    // An act may add to the list.
    for (const act of this.#due) act();
    this.#due.length = 0;
  }

  #release(place: Place): void {
    for (const { least, act } of place.waiting) if (least <= place.most) this.#due.push(act);
    place.waiting = place.waiting.filter(({ least }) => least > place.most);
  }

  #placeOf(key: string | undefined): Place {
    const place = this.#places.get(key) ?? { most: 0, onward: new Map(), waiting: [] };
    this.#places.set(key, place);
    return place;
  }
}
