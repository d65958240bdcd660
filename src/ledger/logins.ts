import type { LoginKey, LoginStore } from "../common/logins.js";
import type { Keyring } from "./keyring.js";
import { NO_RUN } from "./rows.js";
import { query, queryOne, type Store, type Value } from "./store.js";
import type { Watchers } from "./watchers.js";

/** A login's sealed text is its version too, since each sealing has a nonce of its own. */
export function createLoginStore(store: Store, keyring: Keyring, watchers: Watchers): LoginStore {
  // A URL may hold a secret, so the audience is kept only in this fingerprint.
  const idOf = ({ workflow, server, audience }: LoginKey) =>
    keyring.fingerprint(JSON.stringify(["login", workflow, server, audience]));
  const seal = (key: LoginKey, text: string) => keyring.require().seal(text, `login ${idOf(key)}`);
  /** Synced, because a refresh token that was used up can't be had again. Resolves to whether a row changed. */
  const change = async (sql: string, ...parameters: Value[]) => {
    const options = { sync: true, announce: () => NO_RUN };
    return (await store.write(() => query(`${sql} RETURNING id`, ...parameters), options)).length > 0;
  };

  return {
    async load(key) {
      const id = idOf(key);
      const row = await store.read(() => queryOne<{ sealed: string }>("SELECT sealed FROM logins WHERE id = ?", id));
      const text = row && keyring.require().unseal(row.sealed, `login ${id}`);
      return row && text ? { text, version: row.sealed } : undefined;
    },
    async save(key, text) {
      const upsert = `INSERT INTO logins (id, workflow, server, sealed, leased_until) VALUES (?, ?, ?, ?, 0)
        ON CONFLICT (id) DO UPDATE SET sealed = excluded.sealed, leased_until = 0`;
      await change(upsert, idOf(key), key.workflow, key.server, seal(key, text));
    },
    lease(key, version, { now, until }) {
      const take = "UPDATE logins SET leased_until = ? WHERE id = ? AND sealed = ? AND leased_until <= ?";
      return change(take, until, idOf(key), version, now);
    },
    async replace(key, version, text) {
      const update = "UPDATE logins SET sealed = ?, leased_until = 0 WHERE id = ? AND sealed = ?";
      if (text === undefined) await change("DELETE FROM logins WHERE id = ? AND sealed = ?", idOf(key), version);
      else await change(update, seal(key, text), idOf(key), version);
    },
    forget: ({ workflow, server }) => change("DELETE FROM logins WHERE workflow = ? AND server = ?", workflow, server),
    watch: (listener) => watchers.add(({ runId }) => runId || listener()),
  };
}
