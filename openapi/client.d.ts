// Generated from Sentinel's OpenAPI document. Don't edit it.

/** A key or token, or what `POST /tokens` answers. */
export type Credential = string | { token: string };

export interface ClientOptions {
  /** Where Sentinel is. Default: the server that this module was loaded from. */
  url?: string | URL;
  /** Default: the namespace that the key or token belongs to. */
  namespace?: string;
  /** A function is called at the first request, and again whenever its token is refused. */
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
  readonly code: ErrorCode | "network_error" | "http_error" | "no_token";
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

export interface Sentinel {
  /** Create a key. Takes the role `admin`. */
  createKey(body: KeyRequest, options?: CallOptions): Promise<NewKey>;
  /** List keys, without their secrets. Takes the role `auditor`. */
  listKeys(query?: { limit?: number; cursor?: string }, options?: CallOptions): Pages<Key>;
  /** Revoke a key, and with it its tokens and console sessions. Takes the role `admin`. */
  revokeKey(keyId: string, options?: CallOptions): Promise<Key>;
  /** Trade a server's key for a short-lived token for one end user's browser. The end user may ask, reflect, read their own decisions and give feedback. Takes the role `asker`. */
  createToken(body: TokenRequest, options?: CallOptions): Promise<Token>;
  /** Say what this namespace remembers, and for how long. */
  getRetention(options?: CallOptions): Promise<RetentionPolicy>;
  /** Read the rules in force for this namespace. */
  getSettings(options?: CallOptions): Promise<Rules>;
  /** Change TTLs, the retention threshold, when a review is overdue, or the legal hold. Takes the role `admin`. */
  changeSettings(body?: SettingsChange, options?: CallOptions): Promise<Rules>;
  /** Answer a question from the namespace's history, with checked citations. Takes the role `asker`. With `Accept: text/event-stream` the answer is 200 and streamed. */
  ask(body: Question, options?: CallOptions): Promise<Decision>;
  /** `ask`, streamed: the history at once, then the decision. */
  askStream(body: Question, options?: CallOptions): AsyncGenerator<DecisionEvent, void>;
  /** List decisions, newest first. An asker sees its own. A reviewer or auditor sees all that are within its scopes. */
  listDecisions(query?: { limit?: number; cursor?: string; review?: "approved" | "corrected" | "not_required" | "pending" | "rejected" | "reopened"; risk_level?: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN"; flag?: string; incident_id?: string; asked_by?: string; asked_after?: string; asked_before?: string }, options?: CallOptions): Pages<Decision>;
  /** Read a decision, with where it now stands in review. */
  getDecision(decisionId: string, options?: CallOptions): Promise<Decision>;
  /** Approve, reject or correct a decision. Takes the role `reviewer`. Nobody may review their own question. */
  reviewDecision(decisionId: string, body: ReviewRequest, options?: CallOptions): Promise<Decision>;
  /** Say whether a decision was useful, which sends it to review. Feedback that agrees with a reviewer's verdict leaves it standing. Takes the role `asker`. */
  giveFeedback(decisionId: string, body: Feedback, options?: CallOptions): Promise<Decision>;
  /** List calls to the model, failures too, with what it was shown and what it said. Takes the role `reviewer` or `auditor`. */
  listAttempts(query?: { limit?: number; cursor?: string; decision_id?: string }, options?: CallOptions): Pages<LoggedAttempt>;
  /** Write memories, all or nothing. The same id with other content adds a version, and the same content changes nothing. `scopes` and `supersedes` stay as they were if left out. Takes the role `writer`. */
  writeMemories(body: MemoryBatch, options?: CallOptions): Promise<BatchResult>;
  /** List memories, in order of id. */
  listMemories(query?: { limit?: number; cursor?: string; category?: "decision" | "finding" | "incident" | "note" | "policy"; status?: "active" | "erased" | "expired" | "retracted" | "superseded"; tag?: string; expires_before?: string }, options?: CallOptions): Pages<Memory>;
  /** Read a memory's current version. */
  getMemory(memoryId: string, options?: CallOptions): Promise<Memory>;
  /** List a memory's versions, oldest first. */
  listMemoryVersions(memoryId: string, query?: { limit?: number; cursor?: string }, options?: CallOptions): Pages<Memory>;
  /** Restart a memory's TTL, even after it has expired. Takes the role `writer` or `reviewer`. */
  reaffirmMemory(memoryId: string, body?: Reaffirmation, options?: CallOptions): Promise<Memory>;
  /** Withdraw a wrong memory, keeping its record. Approvals that cited it reopen. Takes the role `reviewer`. */
  retractMemory(memoryId: string, body: Retraction, options?: CallOptions): Promise<Memory>;
  /** Find the memories closest to a query, best first. Takes the role `asker`, `reviewer` or `auditor`. */
  recall(body: RecallRequest, options?: CallOptions): Promise<RecallResults>;
}

export type ErrorCode = "malformed_input" | "bad_request" | "unauthenticated" | "forbidden" | "not_found" | "method_not_allowed" | "conflict" | "too_large" | "invalid_input" | "rate_limited" | "internal_error" | "setup_error" | "model_error" | "model_unavailable" | "model_refused" | "model_truncated" | "model_answer_invalid" | "unavailable" | "model_timeout";

export interface BatchResult {
  created: number;
  updated: number;
  unchanged: number;
  ids: string[];
}

/** A citation that passed every check. `start` and `end` count UTF-16 code units. */
export interface Citation {
  memory_id: string;
  version: number;
  quote: string;
  claim: string;
  start: number;
  end: number;
  occurred_at: string | null;
  support: number;
  review_status: "approved" | "corrected" | "not_required" | "pending" | "rejected" | "reopened" | null;
}

/** Only the fields that change. */
export interface Correction {
  summary?: string | null;
  risk_level?: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN" | null;
  recommendation?: string | null;
}

/** A checked answer, with where it now stands in retention and review. */
export interface Decision {
  id: string;
  kind: "decision" | "reflection";
  question: string;
  facts: Record<string, unknown> | null;
  incident_id: string | null;
  options: RecallOptions;
  trial: boolean;
  asked_at: string;
  asked_by: string;
  asked_via: string | null;
  engine: "model" | "precedent";
  model: string | null;
  summary: string;
  risk_level: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN";
  confidence: number;
  model_confidence: number;
  recommendation: string;
  tradeoffs: string[];
  governance_flags: string[];
  citations: Citation[];
  rejected_citations: RejectedCitation[];
  warnings: DecisionWarning[];
  history: HistoryEntry[];
  recurrence: Recurrence;
  scopes: string[];
  retention: Retention;
  review: Review;
  erased: boolean;
}

export interface DecisionWarning {
  code: "citation_rejected" | "history_cut" | "invented_reference" | "no_history" | "overlooked_precedent" | "policy_expired" | "uncited";
  detail: string;
  memory_id: string | null;
}

export interface Feedback {
  useful: boolean;
  note?: string | null;
}

/** `degraded` still answers: `checks` says what is wrong. */
export interface Health {
  status: "degraded" | "ok" | "unavailable";
  checks: Record<string, string>;
}

/** A memory that the decision was shown, as it stood then. */
export interface HistoryEntry {
  id: string;
  version: number;
  excerpt: string;
  occurred_at: string | null;
  similarity: number;
  category: "decision" | "finding" | "incident" | "note" | "policy";
  risk_level: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN" | null;
  review_status: "approved" | "corrected" | "not_required" | "pending" | "rejected" | "reopened" | null;
  source: string | null;
}

/** The memories that the decision is about to be made from. */
export interface HistoryEvent {
  history: HistoryEntry[];
}

export interface Key {
  id: string;
  name: string;
  roles: ("admin" | "asker" | "auditor" | "reviewer" | "writer")[];
  scopes: string[];
  created_at: string;
  revoked_at: string | null;
}

/** `name` is who the key's actions are recorded as. The scope `*` holds every scope. */
export interface KeyRequest {
  name: string;
  roles: ("admin" | "asker" | "auditor" | "reviewer" | "writer")[];
  scopes?: string[];
}

/** `decision_id` names no decision where the model never gave a valid answer. */
export interface LoggedAttempt {
  started_at: string;
  model: string;
  prompt_version: string;
  messages: Message[];
  reply: string | null;
  outcome: "failed" | "invalid" | "refused" | "timed_out" | "truncated" | "valid";
  detail: string | null;
  input_tokens: number | null;
  output_tokens: number | null;
  latency_ms: number;
  decision_id: string;
  number: number;
}

/** One version of a memory. The last three fields are set on a retained decision. */
export interface Memory {
  id: string;
  version: number;
  text: string;
  category: "decision" | "finding" | "incident" | "note" | "policy";
  status: "active" | "erased" | "expired" | "retracted" | "superseded";
  recorded_at: string;
  occurred_at: string | null;
  risk_level: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN" | null;
  tags: string[];
  scopes: string[];
  context: string | null;
  source: string | null;
  incident_id: string | null;
  expires_at: string | null;
  supersedes: string | null;
  superseded_by: string | null;
  retraction_reason: string | null;
  decision_id: string | null;
  query_hash: string | null;
  review_status: "approved" | "corrected" | "not_required" | "pending" | "rejected" | "reopened" | null;
}

export interface MemoryBatch {
  memories: MemoryInput[];
}

/** Something that the organisation knows. Only `text` is required. */
export interface MemoryInput {
  id?: string | null;
  text: string;
  category?: "decision" | "finding" | "incident" | "note" | "policy";
  occurred_at?: string | null;
  risk_level?: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN" | null;
  tags?: string[] | null;
  scopes?: string[] | null;
  context?: string | null;
  source?: string | null;
  incident_id?: string | null;
  expires_at?: string | null;
  supersedes?: string | null;
}

export interface Message {
  role: "assistant" | "system" | "user";
  content: string;
}

/** `key` is shown this once. */
export interface NewKey {
  id: string;
  name: string;
  roles: ("admin" | "asker" | "auditor" | "reviewer" | "writer")[];
  scopes: string[];
  created_at: string;
  revoked_at: string | null;
  key: string;
}

export interface Page_Decision_ {
  items: Decision[];
  next_cursor: string | null;
}

export interface Page_Key_ {
  items: Key[];
  next_cursor: string | null;
}

export interface Page_LoggedAttempt_ {
  items: LoggedAttempt[];
  next_cursor: string | null;
}

export interface Page_Memory_ {
  items: Memory[];
  next_cursor: string | null;
}

/** `detail` names the field and the cause. `code` is stable, for programs. */
export interface Problem {
  type: string;
  title: string;
  status: number;
  detail: string;
  code: string;
  retry_after_seconds: number | null;
}

/** A question, with recall's options. `facts` is what is true now, by the caller's system. */
export interface Question {
  top_k?: number;
  tags?: string[] | null;
  tags_match?: "all" | "all_strict" | "any" | "any_strict";
  categories?: ("decision" | "finding" | "incident" | "note" | "policy")[] | null;
  scopes?: string[] | null;
  profile?: "context" | "lookup" | "pattern";
  as_of?: string | null;
  known_at?: string | null;
  question: string;
  facts?: Record<string, unknown> | null;
  incident_id?: string | null;
}

/** Without `expires_at`, the memory's TTL starts again from now. */
export interface Reaffirmation {
  expires_at?: string | null;
}

export interface RecallOptions {
  top_k?: number;
  tags?: string[] | null;
  tags_match?: "all" | "all_strict" | "any" | "any_strict";
  categories?: ("decision" | "finding" | "incident" | "note" | "policy")[] | null;
  scopes?: string[] | null;
  profile?: "context" | "lookup" | "pattern";
  as_of?: string | null;
  known_at?: string | null;
}

export interface RecallRequest {
  top_k?: number;
  tags?: string[] | null;
  tags_match?: "all" | "all_strict" | "any" | "any_strict";
  categories?: ("decision" | "finding" | "incident" | "note" | "policy")[] | null;
  scopes?: string[] | null;
  profile?: "context" | "lookup" | "pattern";
  as_of?: string | null;
  known_at?: string | null;
  query: string;
}

export interface RecallResults {
  results: Recalled[];
}

/** A memory that a search found. `excerpt` is the passage of its text that matched. */
export interface Recalled {
  id: string;
  version: number;
  text: string;
  category: "decision" | "finding" | "incident" | "note" | "policy";
  status: "active" | "erased" | "expired" | "retracted" | "superseded";
  recorded_at: string;
  occurred_at: string | null;
  risk_level: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN" | null;
  tags: string[];
  scopes: string[];
  context: string | null;
  source: string | null;
  incident_id: string | null;
  expires_at: string | null;
  supersedes: string | null;
  superseded_by: string | null;
  retraction_reason: string | null;
  decision_id: string | null;
  query_hash: string | null;
  review_status: "approved" | "corrected" | "not_required" | "pending" | "rejected" | "reopened" | null;
  similarity: number;
  excerpt: string;
  entities: string[];
}

/** Earlier decisions on the same matter. `note` says it in words. */
export interface Recurrence {
  times_assessed: number;
  unresolved: number;
  first_asked_at: string | null;
  decision_ids: string[];
  note: string | null;
}

export interface RejectedCitation {
  memory_id: string;
  quote: string;
  claim: string;
  reason: "quote_not_found" | "unknown_id" | "unsupported";
  detail: string;
  support: number | null;
}

export interface Retention {
  retained: boolean;
  reason: "flagged" | "held_for_review" | "high_risk" | "low_signal" | "rejected" | "reviewed";
  memory_id: string | null;
}

/** `ttl_days` is null for a category that never expires. */
export interface RetentionPolicy {
  summary: string;
  statements: string[];
  retain_min_risk: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM";
  policy_ttl_days: number | null;
  ttl_days: Partial<Record<"decision" | "finding" | "incident" | "note" | "policy", number | null>>;
  legal_hold: boolean;
}

export interface Retraction {
  reason: string;
}

/** Where a decision stands. The other fields are those of the latest verdict, if any. */
export interface Review {
  status: "approved" | "corrected" | "not_required" | "pending" | "rejected" | "reopened";
  revision: number;
  verdict: "approve" | "correct" | "reject" | null;
  by: string | null;
  at: string | null;
  rationale: string | null;
  correction: Correction | null;
  valid_until: string | null;
  reopened_because: string | null;
}

/** Changing an earlier verdict takes its `revision`. */
export interface ReviewRequest {
  verdict: "approve" | "correct" | "reject";
  rationale: string;
  correction?: Correction | null;
  valid_until?: string | null;
  revision?: number | null;
}

/** The rules in force: a namespace's own settings over the installation's. */
export interface Rules {
  ttl_days: Partial<Record<"decision" | "finding" | "incident" | "note" | "policy", number | null>>;
  retain_min_risk: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM";
  review_due_days: number;
  legal_hold: boolean;
}

/** Only what changes. A new TTL binds memories written or reaffirmed from now on. */
export interface SettingsChange {
  ttl_days?: Partial<Record<"decision" | "finding" | "incident" | "note" | "policy", number | null>>;
  retain_min_risk?: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | null;
  review_due_days?: number | null;
  legal_hold?: boolean;
}

export interface Token {
  token: string;
  expires_at: string;
}

/** `subject` names the end user. Without `scopes`, the token holds the key's own. */
export interface TokenRequest {
  subject: string;
  scopes?: string[] | null;
  /** Seconds. */
  expires_in?: number;
}
