/** A key or token, or what `POST /tokens` answers. */
export type Credential = string | { token: string };

export interface ClientOptions {
  /** Where Sentinel is. Default: the server that this module was loaded from. */
  url?: string | URL;
  /** Default: the namespace that the key or token belongs to. */
  namespace?: string;
  /** A function is called for each call, and once more if its token is refused. */
  token?: Credential | (() => Credential | Promise<Credential>);
  /** In place of `token`: your own endpoint, which answers a POST with `{"token": "..."}`. */
  tokenUrl?: string | URL;
  /** How often a request that is safe to repeat is sent again. Default: 2. */
  retries?: number;
  fetch?: typeof fetch;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** Default: a new key for each call, kept across its retries. */
  idempotencyKey?: string;
  /** The media type to ask for, where a method has several. */
  accept?: string;
}

/** Await it for one page, or iterate it for every item of every page. */
export type Pages<Item> =
  & Promise<{ items: Item[]; next_cursor: string | null }>
  & AsyncIterable<Item>;

/** `history` comes again after a retry, or if it changes. An `error` event is thrown. */
export type DecisionEvent =
  | { event: "history"; data: { history: HistoryEntry[] } }
  | { event: "decision"; data: Decision };

export class SentinelError extends Error {
  /** The HTTP status, or 0 if no answer came. */
  readonly status: number;
  readonly code: ErrorCode | "network_error" | "http_error" | "no_token" | "token_unavailable";
  readonly detail: string;
  /** Finds the request in the server's log. */
  readonly requestId?: string;
  readonly retryAfterSeconds?: number;
}
/** No whole answer came. To a browser, a refused origin looks the same. */
export class NetworkError extends SentinelError {}
/** 400, 413 or 422. Nothing was stored. */
export class InputError extends SentinelError {}
/** 401 or 403, or `tokenUrl` gave no token. */
export class AccessError extends SentinelError {}
export class NotFoundError extends SentinelError {}
export class ConflictError extends SentinelError {}
export class RateLimitError extends SentinelError {}
/** The model failed, so there is no decision. */
export class ModelError extends SentinelError {}

export function newIdempotencyKey(): string;

export class Sentinel {
  constructor(options: ClientOptions);
}
