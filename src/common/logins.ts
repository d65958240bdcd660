/** Names one login to a hosted server. */
export interface LoginKey {
  readonly workflow: string;
  readonly server: string;
  /** Whom its tokens are for. Under any other audience the login is not found, so they go to no other address. */
  readonly audience: string;
}

export interface StoredLogin {
  readonly text: string;
  /** Differs after every write. */
  readonly version: string;
}

/** Keeps logins encrypted, where every process that serves a workflow finds them. */
export interface LoginStore {
  load(key: LoginKey): Promise<StoredLogin | undefined>;
  save(key: LoginKey, text: string): Promise<void>;
  /** Takes the sole right to refresh this version until a time. False when another has it, or the version is gone. */
  lease(key: LoginKey, version: string, term: { now: number; until: number }): Promise<boolean>;
  /** Ends the lease with a new text, or with none to delete the login. Does nothing when the version is gone. */
  replace(key: LoginKey, version: string, text: string | undefined): Promise<void>;
  /** Deletes the server's logins for every audience. Resolves to whether there were any. */
  forget(key: Omit<LoginKey, "audience">): Promise<boolean>;
  /** Calls `listener` when a login may have been saved. Returns the function that stops it. */
  watch(listener: () => void): () => void;
}
