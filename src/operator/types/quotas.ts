export interface QuotaQuery {
  readonly workflow?: string;
  readonly rule?: string;
  readonly limit?: number;
}

/** What is spent under one key of one quota. `max`, `left` and `within` are null once the rule has left the file. */
export interface QuotaSummary {
  readonly workflow: string;
  readonly rule: string;
  /** Masked and cut short. Empty for a quota without `per`. */
  readonly per: string;
  readonly spent: number;
  readonly max: number | null;
  readonly left: number | null;
  /** A duration, or null for a quota that never renews. */
  readonly within: string | null;
  readonly lastSpentAt: string;
}

export interface QuotaOverview {
  readonly rule: string;
  /** Null once the rule has left the file. */
  readonly max: number | null;
  readonly within: string | null;
  readonly observed: boolean;
  /** The most recently spent first, up to `limit`. */
  readonly keys: QuotaKey[];
  readonly hasMoreKeys: boolean;
}

export interface QuotaKey {
  readonly per: string;
  readonly spent: number;
  readonly left: number | null;
  /** When there is next more room, and when all is back. Null if nothing is spent, or the quota never renews. */
  readonly nextRoomAt: string | null;
  readonly allBackAt: string | null;
}
