// Generated from Sentinel's OpenAPI document. Don't edit it.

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
  /** Record an audit run, and say what changed since the target's last one. Takes the role `writer`. Its findings become memories that decisions can cite. */
  recordAudit(body: AuditRequest, options?: CallOptions): Promise<AuditRun>;
  /** List audit runs, the last recorded first. Reading audits takes the role `writer`, `reviewer` or `auditor`. */
  listAudits(query?: { limit?: number; cursor?: string; target?: string }, options?: CallOptions): Pages<RunSummary>;
  /** Read a run as it was recorded. Only erasure changes it. */
  getAudit(auditId: string, options?: CallOptions): Promise<AuditRun>;
  /** Compare a run with another, by default the one before it in time. Of two runs of one target, the earlier is the base, whichever is named first. */
  compareAudits(auditId: string, query?: { since?: string }, options?: CallOptions): Promise<Comparison>;
  /** Say where each of the target's checks stood after a run, worst first. */
  listAuditChecks(auditId: string, options?: CallOptions): Promise<RunChecks>;
  /** List audited targets, each with its compliance rate and trend. */
  listAuditTargets(query?: { limit?: number; cursor?: string; target?: string; trend?: number }, options?: CallOptions): Pages<Target>;
  /** List what was added, changed, replaced, withdrawn or expired in a period, newest first. Each change names the rulings that it reopened, as far as the caller may read them. */
  listChanges(query: { limit?: number; cursor?: string; since: string; until?: string }, options?: CallOptions): Pages<MemoryChange>;
  /** Answer a question from the namespace's history, with checked citations. Takes the role `asker`. With `Accept: text/event-stream` the answer is 200 and streamed. */
  ask(body: Question, options?: CallOptions): Promise<Decision>;
  /** `ask`, streamed: the history at once, then the decision. */
  askStream(body: Question, options?: CallOptions): AsyncGenerator<DecisionEvent, void>;
  /** List decisions, newest first. An asker sees its own. A reviewer or auditor sees all that are within its scopes. */
  listDecisions(query?: { limit?: number; cursor?: string; review?: "approved" | "corrected" | "not_required" | "pending" | "rejected" | "reopened"; risk_level?: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN"; outcome?: "do_not_proceed" | "needs_approval" | "proceed" | "undetermined"; flag?: string; kind?: "decision" | "reflection"; trial?: boolean; incident_id?: string; asked_by?: string; asked_after?: string; asked_before?: string }, options?: CallOptions): Pages<Decision>;
  /** Read a decision, with where it now stands in review. */
  getDecision(decisionId: string, options?: CallOptions): Promise<Decision>;
  /** Erase a decision's text: its question, answer, reviews, model calls and memory. Who decided, the risk level, the verdicts and their times remain. Later decisions lose only the words that they repeated. Takes the role `admin`. */
  eraseDecision(decisionId: string, query?: { dry_run?: boolean }, options?: CallOptions): Promise<Erasure>;
  /** Approve, reject or correct a decision. Takes the role `reviewer`. Nobody may review their own question. */
  reviewDecision(decisionId: string, body: ReviewRequest, options?: CallOptions): Promise<Decision>;
  /** Say whether a decision was useful. "Not useful" sends it to review, or reopens its approval. Takes the role `asker`. */
  giveFeedback(decisionId: string, body: Feedback, options?: CallOptions): Promise<Decision>;
  /** List calls to the model, failures too, with what it was shown and what it said. Takes the role `reviewer` or `auditor`. */
  listAttempts(query?: { limit?: number; cursor?: string; decision_id?: string }, options?: CallOptions): Pages<LoggedAttempt>;
  /** List the memories that name a reference, control, vendor, team or site, oldest first. Superseded, expired and retracted ones are there too, with their status. Case doesn't matter, and a space stands for any of `-`, `_` and `/`. */
  getEntityTimeline(name: string, query?: { limit?: number; cursor?: string }, options?: CallOptions): Pages<Mention>;
  /** Erase a memory's text, wherever it is held. Decisions that cited or repeated it lose their generated text, and the memories made from them go too. The id can't be written again. Takes the role `admin`. */
  eraseMemory(memoryId: string, query?: { dry_run?: boolean }, options?: CallOptions): Promise<Erasure>;
  /** Read a memory's current version. */
  getMemory(memoryId: string, options?: CallOptions): Promise<Memory>;
  /** Change some of a memory's fields, unless someone else has changed it first. This adds a version, with the same term. Takes the role `writer`. */
  editMemory(memoryId: string, body: MemoryEdit, options?: CallOptions): Promise<Memory>;
  /** Erase the whole namespace, with its keys and its ledger. Unless it is a dry run, `confirm` must be the namespace's name. Takes the role `admin`. */
  eraseNamespace(query?: { dry_run?: boolean; confirm?: string }, options?: CallOptions): Promise<NamespaceErasure>;
  /** List the reports of erasures, newest first. Takes the role `admin`, or `auditor` with the scope `*`. */
  listErasures(query?: { limit?: number; cursor?: string; record_id?: string }, options?: CallOptions): Pages<Erasure>;
  /** Fetch an erasure's report again. Takes the role `admin`, or `auditor` with the scope `*`. */
  getErasure(erasureId: string, options?: CallOptions): Promise<Erasure>;
  /** List the ledger's events, oldest first. Takes the role `auditor`. A key without the scope `*` gets the events of records that it may read, without their place in the chain. */
  listEvents(query?: { limit?: number; cursor?: string; subject?: string; kind?: "audit.recorded" | "audit.redacted" | "decision.assigned" | "decision.erased" | "decision.feedback" | "decision.flagged" | "decision.logged" | "decision.redacted" | "decision.reopened" | "decision.reviewed" | "key.created" | "key.revoked" | "memory.erased" | "memory.expired" | "memory.expiring" | "memory.reaffirmed" | "memory.retracted" | "memory.withdrawn" | "memory.written" | "model.attempted" | "settings.changed" | "webhook.created" | "webhook.deleted" }, options?: CallOptions): Pages<LedgerEvent>;
  /** Get the chain's head, to keep elsewhere. Takes the role `auditor` and the scope `*`. */
  getCheckpoint(options?: CallOptions): Promise<Checkpoint>;
  /** Check the chain and every record, and against a checkpoint if one is given. Changes nothing. Takes the role `auditor` and the scope `*`. */
  verifyLedger(body?: VerifyRequest, options?: CallOptions): Promise<Verification>;
  /** Export a decision with its reviews, feedback, model calls, memories and events. Takes the role `reviewer` or `auditor`. */
  getEvidence(decisionId: string, options?: CallOptions): Promise<Evidence>;
  /** Export a decision's evidence as a printable page. Takes the role `reviewer` or `auditor`. */
  getEvidencePage(decisionId: string, options?: CallOptions): Promise<Response>;
  /** Export every decision that matches as CSV, newest first. `limit` has no effect. Takes the role `reviewer` or `auditor`. */
  exportDecisions(query?: { limit?: number; cursor?: string; review?: "approved" | "corrected" | "not_required" | "pending" | "rejected" | "reopened"; risk_level?: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN"; outcome?: "do_not_proceed" | "needs_approval" | "proceed" | "undetermined"; flag?: string; kind?: "decision" | "reflection"; trial?: boolean; incident_id?: string; asked_by?: string; asked_after?: string; asked_before?: string }, options?: CallOptions): Promise<Response>;
  /** Export the evidence for every decision that was asked or reviewed in a period. Takes the role `reviewer` or `auditor`. An auditor with the scope `*` also gets the ledger. */
  exportEvidence(query: { since: string; until?: string }, options?: CallOptions): Promise<Response>;
  /** Record a finding's status change, a risk acceptance or a policy exception, with its why. Takes the role `writer`. The answer is the memory that holds it. */
  recordFindingEvent(body: FindingEvent, options?: CallOptions): Promise<Memory>;
  /** Import files as a background job. A zip is a whole source: policies that were in it last time, and are not now, are withdrawn. Read the import for its progress and its report. Takes the role `writer`. */
  createImport(body: Blob | ArrayBuffer | Uint8Array | string, query?: { name?: string; hold?: boolean; category?: "decision" | "finding" | "incident" | "note" | "policy"; scope?: string; tag?: string; options?: string }, options?: CallOptions): Promise<Upload>;
  /** List the caller's imports of the last week, newest first. */
  listImports(query?: { limit?: number; cursor?: string }, options?: CallOptions): Pages<Upload>;
  /** Read an import's progress and result. */
  getImport(importId: string, options?: CallOptions): Promise<Upload>;
  /** Show how held files are understood, and what importing them would change. */
  previewImport(importId: string, body?: OtherOptions, options?: CallOptions): Promise<ImportPreview>;
  /** Import held files, or go on with an import that stopped to ask before withdrawing. */
  startImport(importId: string, body?: OtherOptions, options?: CallOptions): Promise<Upload>;
  /** Write memories, all or nothing. The same id with other content adds a version, and the same content changes nothing. `scopes` and `supersedes` stay as they were if left out. Takes the role `writer`. */
  writeMemories(body: MemoryBatch, options?: CallOptions): Promise<BatchResult>;
  /** List memories, in order of id or with the last written first. */
  listMemories(query?: { limit?: number; cursor?: string; category?: "decision" | "finding" | "incident" | "note" | "policy"; status?: "active" | "erased" | "expired" | "retracted" | "scheduled" | "superseded" | "withdrawn"; tag?: string; expires_before?: string; search?: string; order?: "id" | "newest"; total?: boolean }, options?: CallOptions): Pages<Memory>;
  /** List a memory's versions, oldest first. */
  listMemoryVersions(memoryId: string, query?: { limit?: number; cursor?: string }, options?: CallOptions): Pages<Memory>;
  /** Restart a memory's TTL, even after it has expired. Takes the role `writer` or `reviewer`. */
  reaffirmMemory(memoryId: string, body?: Reaffirmation, options?: CallOptions): Promise<Memory>;
  /** Write the next edition as a new memory, which supersedes this one. Takes the role `writer`. */
  replaceMemory(memoryId: string, body: Replacement, options?: CallOptions): Promise<Memory>;
  /** End a memory that was right until now. Rulings that rest on it reopen, and `as_of` still finds it. Takes the role `writer` or `reviewer`. */
  withdrawMemory(memoryId: string, body?: Withdrawal, options?: CallOptions): Promise<Memory>;
  /** Put a withdrawn memory back, as a new version. Takes the role `writer`. */
  restoreMemory(memoryId: string, options?: CallOptions): Promise<Memory>;
  /** Mark a memory as wrong, keeping its record. Approvals that cited it reopen. Takes the role `reviewer`. */
  retractMemory(memoryId: string, body: Retraction, options?: CallOptions): Promise<Memory>;
  /** Find the memories closest to a query, best first. Takes the role `asker`, `reviewer` or `auditor`. */
  recall(body: RecallRequest, options?: CallOptions): Promise<RecallResults>;
  /** Answer a question about the history, with checked citations and a dated timeline. It is logged like a decision, but remembered only if a reviewer approves or corrects it. A plain lookup calls no model. Takes the role `asker`. With `Accept: text/event-stream` the answer is 200 and streamed. */
  reflect(body: ReflectionQuestion, options?: CallOptions): Promise<Reflection>;
  /** `reflect`, streamed: the history at once, then the decision. */
  reflectStream(body: ReflectionQuestion, options?: CallOptions): AsyncGenerator<DecisionEvent, void>;
  /** List what awaits review, one item for each matter, the riskiest and then the oldest first. Takes the role `reviewer` or `auditor`. */
  listQueue(query?: { limit?: number; cursor?: string; search?: string; risk_level?: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN"; review?: "pending" | "reopened"; flag?: string; assignee?: string; unassigned?: boolean; overdue?: boolean; uncovered?: boolean }, options?: CallOptions): Pages<QueueItem>;
  /** Assign a decision and its open repeats to a reviewer, or to nobody. Takes the role `reviewer`. */
  assignDecision(decisionId: string, body: AssignmentRequest, options?: CallOptions): Promise<Assignment>;
  /** List the other decisions on this matter that await review, oldest first. It gives as many as one verdict can close. Takes the role `reviewer`. */
  listOpenRepeats(decisionId: string, options?: CallOptions): Promise<Page_OpenRepeat_>;
  /** Give one verdict to a decision and the repeats named, all or nothing. The repeats then point at its ruling, and change when it does. Takes the role `reviewer`. None of them may be the reviewer's own question. */
  reviewGroup(decisionId: string, body: GroupReviewRequest, options?: CallOptions): Promise<Page_Decision_>;
  /** Count open reviews, risk by day, flags, citation failures and overruled decisions. Every number covers the caller's scopes only. Takes the role `reviewer` or `auditor`. */
  getOverview(query?: { days?: number }, options?: CallOptions): Promise<Overview>;
  /** List the rulings and exceptions that stand, with their clauses, owners and end dates. Takes the role `reviewer` or `auditor`. */
  listRulings(query?: { limit?: number; cursor?: string; exceptions?: boolean; outcome?: "do_not_proceed" | "needs_approval" | "proceed" | "undetermined"; memory_id?: string; ends_before?: string }, options?: CallOptions): Pages<RegisteredRuling>;
  /** List what people keep asking where policy is silent, and the clauses most often overruled. Takes the role `reviewer` or `auditor`. */
  getGaps(options?: CallOptions): Promise<Gaps>;
  /** List the 50 expired policies that the most questions went without. Takes the role `reviewer` or `auditor`. */
  listMissedPolicies(query?: { days?: number }, options?: CallOptions): Promise<Page_MissedPolicy_>;
  /** List the decisions that cite a memory, newest first. */
  listCitingDecisions(memoryId: string, query?: { limit?: number; cursor?: string }, options?: CallOptions): Pages<Decision>;
  /** Have events sent to a URL, in the Standard Webhooks format. Takes the role `admin`, as everything about webhooks does. */
  createWebhook(body: WebhookRequest, options?: CallOptions): Promise<NewWebhook>;
  /** List webhooks, without their secrets. */
  listWebhooks(query?: { limit?: number; cursor?: string }, options?: CallOptions): Pages<Webhook>;
  /** Delete a webhook and its deliveries. */
  deleteWebhook(webhookId: string, options?: CallOptions): Promise<Webhook>;
  /** Send a signed `webhook.test` message now, and say whether the receiver took it. If it did, a disabled webhook is enabled again. */
  testWebhook(webhookId: string, options?: CallOptions): Promise<WebhookTest>;
  /** List webhook deliveries, newest first, each with its last error and next attempt. */
  listDeliveries(query?: { limit?: number; cursor?: string; status?: "delivered" | "failed" | "pending"; webhook_id?: string }, options?: CallOptions): Pages<Delivery>;
  /** Send a delivery now, whether it is waiting, has failed or was delivered. Its tries start afresh, and its webhook is enabled if it was disabled. */
  replayDelivery(deliveryId: string, options?: CallOptions): Promise<Delivery>;
}

export type ErrorCode = "malformed_input" | "bad_request" | "unauthenticated" | "forbidden" | "not_found" | "method_not_allowed" | "request_timeout" | "conflict" | "too_large" | "invalid_input" | "rate_limited" | "internal_error" | "setup_error" | "model_error" | "model_unavailable" | "model_refused" | "model_truncated" | "model_answer_invalid" | "unavailable" | "model_timeout";

/** An assignment as made. `decisions` counts this one and the open repeats that went with it. */
export interface Assignment {
  assignee: string | null;
  decisions: number;
}

/** Who should review a matter. Null takes the assignment away. */
export interface AssignmentRequest {
  assignee: string | null;
}

/** One run, as exactly one of `findings`, `sarif` (a SARIF 2.1 log) and `output` (raw text). With no `checks_run`, every check counts as run but those in `checks_skipped`. With no `scopes`, the run keeps those of the target's earlier runs. */
export interface AuditRequest {
  target: string;
  occurred_at?: string | null;
  checks_run?: string[] | null;
  checks_skipped?: string[] | null;
  findings?: FindingInput[] | null;
  sarif?: Record<string, unknown> | null;
  output?: string | null;
  scopes?: string[] | null;
  tags?: string[] | null;
}

export interface AuditRun {
  id: string;
  target: string;
  occurred_at: string | null;
  recorded_at: string;
  recorded_by: string;
  source: "findings" | "output" | "sarif";
  model: string | null;
  scopes: string[];
  tags: string[];
  previous_audit: string | null;
  finding_count: number;
  changes: ChangeCounts;
  incomplete: boolean;
  checks_run: string[];
  checks_skipped: string[];
  check_prefixes: string[];
  findings: Finding[];
}

export interface BatchResult {
  created: number;
  updated: number;
  unchanged: number;
  ids: string[];
}

export interface ChangeCounts {
  resolved: number;
  changed: number;
  new: number;
  persistent: number;
}

/** A finding that was reworded or, with one `finding_id`, moved to another risk level. */
export interface ChangedFinding {
  before: Finding;
  after: Finding;
}

/** `audit_id` is the last run that ran this check. */
export interface CheckStanding {
  check_id: string;
  status: "in_policy" | "no_data" | "non_adhering" | "partial";
  open_findings: number;
  audit_id: string | null;
}

export interface Checkpoint {
  taken_at: string;
  heads: Head[];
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
  title: string | null;
  heading: string | null;
  lead_in: string | null;
  /** The whole clause that holds the quote, without markup. */
  clause: string | null;
}

/** What was open after run `id`, against what was open after run `since`. */
export interface Comparison {
  changes: ChangeCounts;
  resolved: Finding[];
  changed: ChangedFinding[];
  new: Finding[];
  persistent: Finding[];
  not_checked: Finding[];
  id: string;
  since: string | null;
  target: string;
  incomplete: boolean;
}

/** Counts of checks. `rate` is the share in policy of those with data, and null with none. */
export interface Compliance {
  rate: number | null;
  in_policy: number;
  partial: number;
  non_adhering: number;
  no_data: number;
}

/** Only the fields that change. `citations` take the place of the answer's own. */
export interface Correction {
  summary?: string | null;
  risk_level?: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN" | null;
  recommendation?: string | null;
  outcome?: "do_not_proceed" | "needs_approval" | "proceed" | "undetermined" | null;
  conditions?: string[] | null;
  citations?: CorrectionCitation[] | null;
}

/** Words of a memory in force that the ruling rests on. */
export interface CorrectionCitation {
  memory_id: string;
  quote: string;
}

export interface Count {
  label: string;
  count: number;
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
  outcome: "do_not_proceed" | "needs_approval" | "proceed" | "undetermined";
  model_outcome: "do_not_proceed" | "needs_approval" | "proceed" | "undetermined" | null;
  conditions: string[];
  follows: string | null;
  /** The decision whose ruling gave this answer its words. */
  answered_by: string | null;
  standing: Standing;
  ruling: Ruling | null;
  scopes: string[];
  retention: Retention;
  review: Review;
  erased: boolean;
}

/** A doubt about an answer. `sentence` is the answer's, and `clause` what it fails against. */
export interface DecisionWarning {
  code: "citation_rejected" | "contradicts_history" | "history_cut" | "invented_reference" | "no_history" | "overlooked_precedent" | "policy_expired" | "uncited" | "unsupported_conclusion";
  detail: string;
  memory_id: string | null;
  sentence: string | null;
  clause: string | null;
}

/** One event for one webhook. `id` is the `webhook-id` header of every attempt. */
export interface Delivery {
  id: string;
  webhook_id: string;
  event: "decision.flagged" | "decision.reopened" | "decision.reviewed" | "memory.expired" | "memory.expiring";
  subject: string;
  happened_at: string;
  status: "delivered" | "failed" | "pending";
  attempts: number;
  last_attempt_at: string | null;
  last_error: string | null;
  next_attempt_at: string | null;
}

export interface ErasedDecision {
  id: string;
  because: "cited" | "repeated" | "requested";
}

export interface ErasedMemory {
  id: string;
  versions: number[];
}

/** An erasure's report. `id` and `erased_at` are null in a dry run. The last three lists are left as they are, for a person to look at: other memories that share a passage or a name with the erased one, decisions where someone wrote a word that only it had, and imports whose file is kept until they end. */
export interface Erasure {
  id: string | null;
  kind: "decision" | "memory";
  /** The memory or decision that was asked for. */
  record_id: string;
  erased_by: string;
  erased_at: string | null;
  /** False while a large erasure is under way. */
  finished: boolean;
  dry_run: boolean;
  legal_hold: boolean;
  /** Copies that erasure can't reach. */
  warnings: string[];
  memories: ErasedMemory[];
  decisions: ErasedDecision[];
  /** They stand, with `[erased]` for the words that they repeated. */
  masked_decisions: string[];
  /** They saw it, and lose only excerpts and prompts. */
  other_decisions: string[];
  /** Memories of decisions and findings that lose only the words. */
  restated_memories: string[];
  audit_runs: string[];
  reopened: string[];
  model_attempts: number;
  discarded_uploads: string[];
  similar_memories: string[];
  mentioned_in: string[];
  unfinished_imports: string[];
}

/** `head` is the chain's at export, and null for a caller that doesn't hold every scope. */
export interface Evidence {
  namespace: string;
  exported_at: string;
  exported_by: string;
  decision: Decision;
  reviews: Review[];
  feedback: GivenFeedback[];
  attempts: LoggedAttempt[];
  memories: SeenMemory[];
  events: LedgerEvent[];
  sealed: SealedText[];
  head: Head | null;
}

/** A record that isn't as the ledger has it. `event` is the one that it should agree with. */
export interface EvidenceProblem {
  record: string;
  fault: "altered" | "inserted" | "removed" | "reordered" | "rewritten";
  detail: string;
  event: number | null;
}

export interface Feedback {
  useful: boolean;
  note?: string | null;
}

/** A finding as one run reported it. `claim`, `severity` and `evidence` are null if its memory was erased, or has a scope that the reader lacks. */
export interface Finding {
  finding_id: string;
  check_id: string;
  claim: string | null;
  severity: string | null;
  evidence: string | null;
  risk_level: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN" | null;
  first_seen_audit: string;
  supersedes: string | null;
  memory_id: string;
}

/** What happened to a finding, and why. A `status_change` needs its `status`. After `valid_until` the event is no longer in force. With no `scopes`, it keeps those of the reference's earlier events. */
export interface FindingEvent {
  reference: string;
  title: string;
  kind?: "policy_exception" | "risk_acceptance" | "status_change";
  status?: string | null;
  rationale: string;
  who?: string | null;
  control?: string | null;
  cycle?: string | null;
  /** RFC 3339. A bare date, or a time with no offset, means UTC. */
  occurred_at: string;
  valid_until?: string | null;
  severity?: string | null;
  source?: string | null;
  tags?: string[] | null;
  scopes?: string[] | null;
}

/** What one check found. Put what varies between runs, such as a time, in `evidence`. */
export interface FindingInput {
  check_id: string;
  claim: string;
  severity?: string | null;
  evidence?: string | null;
}

/** Both lists cover the whole log within the caller's scopes, the most frequent first. */
export interface Gaps {
  silent: SilentMatter[];
  overruled: OverruledClause[];
}

export interface GivenFeedback {
  by: string;
  at: string;
  useful: boolean;
  note: string | null;
}

/** A verdict that also closes `repeats`, the ids of other open decisions on the matter. */
export interface GroupReviewRequest {
  verdict: "approve" | "correct" | "reject";
  rationale: string;
  correction?: Correction | null;
  valid_until?: string | null;
  revision?: number | null;
  /** An end user's matter in the reviewer's words, as precedent for others. */
  share?: string | null;
  repeats: string[];
}

export interface Head {
  namespace: string;
  event_count: number;
  head_hash: string;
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
  title: string | null;
  passages: Passage[];
}

/** The memories that the decision is about to be made from. */
export interface HistoryEvent {
  history: HistoryEntry[];
}

export interface ImportNote {
  where: string;
  note: string;
}

/** What the user knows better than the file. Anything left out is worked out from it. */
export interface ImportOptions {
  category?: "decision" | "finding" | "incident" | "note" | "policy" | null;
  scopes?: string[] | null;
  tags?: string[] | null;
  /** A column's name for each role; an empty name means that none has it. */
  columns?: Partial<Record<"body" | "date" | "id" | "link" | "owner" | "rationale" | "severity" | "status" | "title", string>>;
  sheet?: string | null;
  header_row?: number | null;
  date_order?: "day-first" | "month-first" | "year-first" | null;
  /** The zone of times that state none, such as Europe/Paris. */
  timezone?: string | null;
  /** Such as cp1250. */
  encoding?: string | null;
  /** The risk level that a severity stands for. */
  risk_levels?: Record<string, "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN">;
  /** Names the register or folder, whatever its file or path is called. */
  source_name?: string | null;
  /** What becomes of policies whose files have gone. Left out, they are withdrawn, unless there are so many that the import stops to ask. */
  missing?: "keep" | "withdraw" | null;
}

/** What an import would do, and how each file was understood. */
export interface ImportPreview {
  created: number;
  updated: number;
  unchanged: number;
  skipped: Skipped[];
  /** Those skipped as older editions or drafts, or as ended by a person. */
  held_back: number;
  added: string[];
  changed: string[];
  replaced: Replaced[];
  withdrawn: string[];
  restored: string[];
  /** Gained the scopes added to their source. */
  restricted: string[];
  /** Editions that wait for their date. */
  scheduled: string[];
  /** Those dates, by id. */
  starts: Record<string, string>;
  /** No longer in their source, and kept. */
  gone: string[];
  /** The decisions whose rulings reopen. */
  reopened: string[];
  /** Of the records written. */
  categories: Partial<Record<"decision" | "finding" | "incident" | "note" | "policy", number>>;
  readers: Readership[];
  /** Of the memories listed, by id. */
  titles: Record<string, string>;
  notes: ImportNote[];
  /** So much would be withdrawn that the option `missing` is needed. */
  needs_confirmation: boolean;
  sources: SourcePreview[];
}

/** The counts are whole. `added`, `changed` and `restricted` hold the first 1,000 ids. */
export interface ImportResult {
  created: number;
  updated: number;
  unchanged: number;
  skipped: Skipped[];
  /** Those skipped as older editions or drafts, or as ended by a person. */
  held_back: number;
  added: string[];
  changed: string[];
  replaced: Replaced[];
  withdrawn: string[];
  restored: string[];
  /** Gained the scopes added to their source. */
  restricted: string[];
  /** Editions that wait for their date. */
  scheduled: string[];
  /** Those dates, by id. */
  starts: Record<string, string>;
  /** No longer in their source, and kept. */
  gone: string[];
  /** The decisions whose rulings reopen. */
  reopened: string[];
  /** Of the records written. */
  categories: Partial<Record<"decision" | "finding" | "incident" | "note" | "policy", number>>;
  readers: Readership[];
  /** Of the memories listed, by id. */
  titles: Record<string, string>;
  notes: ImportNote[];
  /** So much would be withdrawn that the option `missing` is needed. */
  needs_confirmation: boolean;
}

export interface Key {
  id: string;
  name: string;
  roles: ("admin" | "asker" | "auditor" | "reviewer" | "writer")[];
  scopes: string[];
  created_at: string;
  revoked_at: string | null;
}

/** A key whose actions are recorded as `name`. The scope `*` holds every scope. */
export interface KeyRequest {
  name: string;
  roles: ("admin" | "asker" | "auditor" | "reviewer" | "writer")[];
  scopes?: string[];
}

/** An event of the ledger. `link` is null for a caller that doesn't hold every scope. */
export interface LedgerEvent {
  at: string;
  kind: string;
  subject: string;
  actor: string;
  detail: Record<string, unknown>;
  digest: string | null;
  link: Link | null;
}

/** An event's place in the chain. `detail` is the very text that was hashed. */
export interface Link {
  number: number;
  detail: string;
  previous_hash: string;
  hash: string;
}

/** A call to the model. `decision_id` names no decision where it never gave a valid answer. */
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

/** How a file was understood, for a dry run or a preview. */
export interface Mapping {
  format: string;
  encoding: string | null;
  sheet: string | null;
  header_row: number | null;
  columns: Partial<Record<"body" | "date" | "id" | "link" | "owner" | "rationale" | "severity" | "status" | "title", string>>;
  other_columns: string[];
  date_order: "day-first" | "month-first" | "year-first" | null;
  category: "decision" | "finding" | "incident" | "note" | "policy" | null;
  notes: string[];
}

/** One version of a memory. The last three fields are set on a retained decision. */
export interface Memory {
  id: string;
  version: number;
  text: string;
  category: "decision" | "finding" | "incident" | "note" | "policy";
  status: "active" | "erased" | "expired" | "retracted" | "scheduled" | "superseded" | "withdrawn";
  recorded_at: string;
  title: string | null;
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
  withdrawn_at: string | null;
  retraction_reason: string | null;
  decision_id: string | null;
  query_hash: string | null;
  review_status: "approved" | "corrected" | "not_required" | "pending" | "rejected" | "reopened" | null;
}

export interface MemoryBatch {
  memories: MemoryInput[];
}

/** One thing that happened to a memory. `reopened` has the ids of the decisions ruled on. */
export interface MemoryChange {
  at: string;
  kind: "added" | "changed" | "erased" | "expired" | "replaced" | "restored" | "retracted" | "withdrawn";
  memory_id: string;
  version: number;
  title: string | null;
  category: "decision" | "finding" | "incident" | "note" | "policy";
  scopes: string[];
  replaced_by: string | null;
  reopened: string[];
}

/** Only what changes. A null clears a field; a null `expires_at` starts the TTL again. */
export interface MemoryEdit {
  /** The version that you read. */
  version: number;
  text?: string;
  title?: string | null;
  category?: "decision" | "finding" | "incident" | "note" | "policy";
  occurred_at?: string | null;
  risk_level?: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN" | null;
  tags?: string[];
  scopes?: string[];
  context?: string | null;
  source?: string | null;
  incident_id?: string | null;
  expires_at?: string | null;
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
  title?: string | null;
}

/** A memory that names an entity. */
export interface Mention {
  id: string;
  version: number;
  title: string | null;
  occurred_at: string | null;
  category: "decision" | "finding" | "incident" | "note" | "policy";
  status: "active" | "erased" | "expired" | "retracted" | "scheduled" | "superseded" | "withdrawn";
  risk_level: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN" | null;
  review_status: "approved" | "corrected" | "not_required" | "pending" | "rejected" | "reopened" | null;
  superseded_by: string | null;
  source: string | null;
  /** Around the first mention, or else the opening. */
  excerpt: string;
}

export interface Message {
  role: "assistant" | "system" | "user";
  content: string;
}

export interface MissedPolicy {
  memory_id: string;
  excerpt: string;
  expired_at: string;
  times_missed: number;
}

/** The only record of a namespace's erasure. Keep its last head with the checkpoints. */
export interface NamespaceErasure {
  dry_run: boolean;
  legal_hold: boolean;
  namespace: string;
  memories: number;
  decisions: number;
  event_count: number;
  head_hash: string;
  warnings: string[];
}

/** A key with its secret, `key`, which is shown this once. */
export interface NewKey {
  id: string;
  name: string;
  roles: ("admin" | "asker" | "auditor" | "reviewer" | "writer")[];
  scopes: string[];
  created_at: string;
  revoked_at: string | null;
  key: string;
}

/** A webhook with the `secret` that verifies the Standard Webhooks signature on each message. */
export interface NewWebhook {
  id: string;
  url: string;
  events: ("decision.flagged" | "decision.reopened" | "decision.reviewed" | "memory.expired" | "memory.expiring")[];
  format: "slack" | "standard";
  created_at: string;
  disabled_at: string | null;
  secret: string;
}

/** Another open decision on a matter. `exact` is the same question, facts and scopes. One that `needs_share` is another person's, and can be closed only by a verdict with `share`. */
export interface OpenRepeat {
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
  outcome: "do_not_proceed" | "needs_approval" | "proceed" | "undetermined";
  model_outcome: "do_not_proceed" | "needs_approval" | "proceed" | "undetermined" | null;
  conditions: string[];
  follows: string | null;
  /** The decision whose ruling gave this answer its words. */
  answered_by: string | null;
  standing: Standing;
  ruling: Ruling | null;
  scopes: string[];
  retention: Retention;
  review: Review;
  erased: boolean;
  exact: boolean;
  needs_share: boolean;
}

/** Counts of what awaits review. `uncovered`, for admins, is outside every reviewer's scopes. */
export interface OpenReviews {
  total: number;
  overdue: number;
  uncovered: number | null;
  oldest_from: string | null;
}

/** `options` replaces all those that the file was uploaded with. */
export interface OtherOptions {
  options?: ImportOptions | null;
}

/** A clause that verdicts set aside, or made exceptions to. `status` is its memory's. */
export interface OverruledClause {
  memory_id: string;
  title: string | null;
  status: "active" | "erased" | "expired" | "retracted" | "scheduled" | "superseded" | "withdrawn";
  heading: string | null;
  lead_in: string | null;
  text: string;
  times_overruled: number;
}

/** The numbers of a period, without trials and reflections. Open reviews are as they stand now, and `overruled` counts the verdicts given in the period. The rest counts the decisions asked in it, with risk and outcome by `standing`. */
export interface Overview {
  open_reviews: OpenReviews;
  open_by_age: Count[];
  recurring: QueueItem[];
  decisions: number;
  risk_by_day: RiskOnDay[];
  outcomes: Count[];
  top_flags: Count[];
  citation_failures: Rate;
  overruled: Rate;
  missed_policies: MissedPolicy[];
}

export interface Page_Decision_ {
  items: Decision[];
  next_cursor: string | null;
  total?: number;
}

export interface Page_Delivery_ {
  items: Delivery[];
  next_cursor: string | null;
  total?: number;
}

export interface Page_Erasure_ {
  items: Erasure[];
  next_cursor: string | null;
  total?: number;
}

export interface Page_Key_ {
  items: Key[];
  next_cursor: string | null;
  total?: number;
}

export interface Page_LedgerEvent_ {
  items: LedgerEvent[];
  next_cursor: string | null;
  total?: number;
}

export interface Page_LoggedAttempt_ {
  items: LoggedAttempt[];
  next_cursor: string | null;
  total?: number;
}

export interface Page_MemoryChange_ {
  items: MemoryChange[];
  next_cursor: string | null;
  total?: number;
}

export interface Page_Memory_ {
  items: Memory[];
  next_cursor: string | null;
  total?: number;
}

export interface Page_Mention_ {
  items: Mention[];
  next_cursor: string | null;
  total?: number;
}

export interface Page_MissedPolicy_ {
  items: MissedPolicy[];
  next_cursor: string | null;
  total?: number;
}

export interface Page_OpenRepeat_ {
  items: OpenRepeat[];
  next_cursor: string | null;
  total?: number;
}

export interface Page_RegisteredRuling_ {
  items: RegisteredRuling[];
  next_cursor: string | null;
  total?: number;
}

export interface Page_RunSummary_ {
  items: RunSummary[];
  next_cursor: string | null;
  total?: number;
}

export interface Page_Target_ {
  items: Target[];
  next_cursor: string | null;
  total?: number;
}

export interface Page_Upload_ {
  items: Upload[];
  next_cursor: string | null;
  total?: number;
}

export interface Page_Webhook_ {
  items: Webhook[];
  next_cursor: string | null;
  total?: number;
}

/** A clause of a memory that matched. `start` and `end` count UTF-16 code units. */
export interface Passage {
  text: string;
  start: number;
  end: number;
  heading: string | null;
  lead_in: string | null;
}

/** An error. `detail` names the field and the cause, and `code` is stable, for programs. */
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
  /** Only the strict forms leave out untagged memories. */
  tags_match?: "all" | "all_strict" | "any" | "any_strict";
  categories?: ("decision" | "finding" | "incident" | "note" | "policy")[] | null;
  /** Narrows the caller's own. */
  scopes?: string[] | null;
  /** `pattern` spreads its results over time. */
  profile?: "context" | "lookup" | "pattern";
  /** What had happened and was in force then. */
  as_of?: string | null;
  /** What had been recorded by then. */
  known_at?: string | null;
  question: string;
  facts?: Record<string, unknown> | null;
  incident_id?: string | null;
  /** The caller's earlier decision that this continues. */
  follows?: string | null;
}

/** A page of the queue. `open_reviews` counts all that the caller may see, unfiltered. */
export interface Queue {
  items: QueueItem[];
  next_cursor: string | null;
  open_reviews: OpenReviews;
}

/** A matter, shown by its most urgent decision. `open` counts that one and its repeats. */
export interface QueueItem {
  decision_id: string;
  question: string;
  asked_by: string;
  outcome: "do_not_proceed" | "needs_approval" | "proceed" | "undetermined";
  risk_level: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN";
  review_status: "approved" | "corrected" | "not_required" | "pending" | "rejected" | "reopened";
  reopened_because: string | null;
  governance_flags: string[];
  warnings: ("citation_rejected" | "contradicts_history" | "history_cut" | "invented_reference" | "no_history" | "overlooked_precedent" | "policy_expired" | "uncited" | "unsupported_conclusion")[];
  erased: boolean;
  open: number;
  awaiting_since: string;
  due_at: string;
  overdue: boolean;
  assignees: string[];
  uncovered: boolean;
}

/** A share: `rate` is `count` over `of`, and null where there is no data. */
export interface Rate {
  count: number;
  of: number;
  rate: number | null;
}

/** How many of the records written are for those who hold these scopes. None is everyone. */
export interface Readership {
  scopes: string[];
  records: number;
}

/** Without `expires_at`, the memory's TTL starts again from now. */
export interface Reaffirmation {
  expires_at?: string | null;
}

export interface RecallOptions {
  top_k?: number;
  tags?: string[] | null;
  /** Only the strict forms leave out untagged memories. */
  tags_match?: "all" | "all_strict" | "any" | "any_strict";
  categories?: ("decision" | "finding" | "incident" | "note" | "policy")[] | null;
  /** Narrows the caller's own. */
  scopes?: string[] | null;
  /** `pattern` spreads its results over time. */
  profile?: "context" | "lookup" | "pattern";
  /** What had happened and was in force then. */
  as_of?: string | null;
  /** What had been recorded by then. */
  known_at?: string | null;
}

export interface RecallRequest {
  top_k?: number;
  tags?: string[] | null;
  /** Only the strict forms leave out untagged memories. */
  tags_match?: "all" | "all_strict" | "any" | "any_strict";
  categories?: ("decision" | "finding" | "incident" | "note" | "policy")[] | null;
  /** Narrows the caller's own. */
  scopes?: string[] | null;
  /** `pattern` spreads its results over time. */
  profile?: "context" | "lookup" | "pattern";
  /** What had happened and was in force then. */
  as_of?: string | null;
  /** What had been recorded by then. */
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
  status: "active" | "erased" | "expired" | "retracted" | "scheduled" | "superseded" | "withdrawn";
  recorded_at: string;
  title: string | null;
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
  withdrawn_at: string | null;
  retraction_reason: string | null;
  decision_id: string | null;
  query_hash: string | null;
  review_status: "approved" | "corrected" | "not_required" | "pending" | "rejected" | "reopened" | null;
  similarity: number;
  excerpt: string;
  passages: Passage[];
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

/** A decision's fields, and its history in date order, with the undated last. */
export interface Reflection {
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
  outcome: "do_not_proceed" | "needs_approval" | "proceed" | "undetermined";
  model_outcome: "do_not_proceed" | "needs_approval" | "proceed" | "undetermined" | null;
  conditions: string[];
  follows: string | null;
  /** The decision whose ruling gave this answer its words. */
  answered_by: string | null;
  standing: Standing;
  ruling: Ruling | null;
  scopes: string[];
  retention: Retention;
  review: Review;
  erased: boolean;
  timeline: TimelineEntry[];
}

/** A question about the history. It looks wider than a decision, and spreads over time. */
export interface ReflectionQuestion {
  top_k?: number;
  tags?: string[] | null;
  /** Only the strict forms leave out untagged memories. */
  tags_match?: "all" | "all_strict" | "any" | "any_strict";
  categories?: ("decision" | "finding" | "incident" | "note" | "policy")[] | null;
  /** Narrows the caller's own. */
  scopes?: string[] | null;
  profile?: "context" | "lookup" | "pattern";
  /** What had happened and was in force then. */
  as_of?: string | null;
  /** What had been recorded by then. */
  known_at?: string | null;
  question: string;
  facts?: Record<string, unknown> | null;
  incident_id?: string | null;
  /** The caller's earlier decision that this continues. */
  follows?: string | null;
}

/** A ruling in force. `ends_at` is when it will reopen if nothing changes: its end date, or the first expiry among its clauses. `private` means that it is precedent for its asker alone. */
export interface RegisteredRuling {
  decision_id: string;
  outcome: "do_not_proceed" | "needs_approval" | "proceed" | "undetermined";
  risk_level: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN";
  recommendation: string;
  conditions: string[];
  rationale: string;
  by: string;
  at: string;
  valid_until: string | null;
  question: string;
  asked_by: string;
  share: string | null;
  clauses: RulingClause[];
  exception: boolean;
  private: boolean;
  ends_at: string | null;
}

export interface RejectedCitation {
  memory_id: string;
  quote: string;
  claim: string;
  reason: "quote_not_found" | "unknown_id" | "unsupported";
  detail: string;
  support: number | null;
}

export interface Replaced {
  old: string;
  new: string;
}

/** The next edition. It keeps the category, scopes and tags, and any title or risk left out. It takes over at its `occurred_at`, or else at once. */
export interface Replacement {
  /** The version that you read. */
  version: number;
  text: string;
  id?: string | null;
  title?: string | null;
  occurred_at?: string | null;
  risk_level?: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN" | null;
  source?: string | null;
  expires_at?: string | null;
}

export interface Retention {
  retained: boolean;
  reason: "flagged" | "held_for_review" | "high_risk" | "low_signal" | "rejected" | "reviewed";
  memory_id: string | null;
}

/** A namespace's retention rules. `ttl_days` is null for a category that never expires. */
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
  /** Moves with each verdict, and when a cited clause changes or lapses. */
  revision: number;
  verdict: "approve" | "correct" | "reject" | null;
  by: string | null;
  at: string | null;
  rationale: string | null;
  correction: Correction | null;
  valid_until: string | null;
  reopened_because: string | null;
  share: string | null;
  clauses: RulingClause[];
}

/** A verdict. It takes `revision` once there is an earlier one, or a cited clause has moved. */
export interface ReviewRequest {
  verdict: "approve" | "correct" | "reject";
  rationale: string;
  correction?: Correction | null;
  valid_until?: string | null;
  revision?: number | null;
  /** An end user's matter in the reviewer's words, as precedent for others. */
  share?: string | null;
}

export interface RiskOnDay {
  day: string;
  counts: Partial<Record<"CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN", number>>;
}

/** The rules in force: a namespace's own settings over the installation's. */
export interface Rules {
  ttl_days: Partial<Record<"decision" | "finding" | "incident" | "note" | "policy", number | null>>;
  retain_min_risk: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM";
  review_due_days: number;
  legal_hold: boolean;
  flag_policy_applies: boolean;
  /** Differs whenever the settings do. */
  revision: number;
}

/** A reviewer's approval or correction that is in force. `decision_id` is the one reviewed. */
export interface Ruling {
  decision_id: string;
  outcome: "do_not_proceed" | "needs_approval" | "proceed" | "undetermined";
  risk_level: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN";
  recommendation: string;
  conditions: string[];
  rationale: string;
  by: string;
  at: string;
  valid_until: string | null;
}

/** Words that a ruling rests on, as its reviewer saw them. Offsets count UTF-16 code units. */
export interface RulingClause {
  memory_id: string;
  version: number;
  quote: string;
  start: number;
  end: number;
  occurred_at: string | null;
  title: string | null;
  heading: string | null;
  lead_in: string | null;
  /** The whole clause that holds the quote, without markup. */
  clause: string | null;
}

/** Every check that the target has named up to a run, worst first. */
export interface RunChecks {
  id: string;
  target: string;
  compliance: Compliance;
  checks: CheckStanding[];
}

/** `changes` is against what was open at `previous_audit`, as known when this was recorded. With `incomplete`, the tool reported errors, and what it couldn't read was not resolved. */
export interface RunSummary {
  id: string;
  target: string;
  occurred_at: string | null;
  recorded_at: string;
  recorded_by: string;
  source: "findings" | "output" | "sarif";
  model: string | null;
  scopes: string[];
  tags: string[];
  previous_audit: string | null;
  finding_count: number;
  changes: ChangeCounts;
  incomplete: boolean;
}

/** A record as stored. The SHA-256 of `salt` and then `text` is the `digest` of its event. */
export interface SealedText {
  record: "answer" | "attempt" | "feedback" | "review";
  number: number;
  text: string;
  salt: string;
}

/** The version that a decision saw. `part` is `cited`, `shown`, `missed` or `quoted`. */
export interface SeenMemory {
  id: string;
  version: number;
  text: string;
  category: "decision" | "finding" | "incident" | "note" | "policy";
  status: "active" | "erased" | "expired" | "retracted" | "scheduled" | "superseded" | "withdrawn";
  recorded_at: string;
  title: string | null;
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
  withdrawn_at: string | null;
  retraction_reason: string | null;
  decision_id: string | null;
  query_hash: string | null;
  review_status: "approved" | "corrected" | "not_required" | "pending" | "rejected" | "reopened" | null;
  part: string;
}

/** Only what changes. A new TTL binds memories written or reaffirmed from now on. With the `revision` that was read, nothing is changed if somebody else has saved since. */
export interface SettingsChange {
  ttl_days?: Partial<Record<"decision" | "finding" | "incident" | "note" | "policy", number | null>>;
  retain_min_risk?: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | null;
  review_due_days?: number | null;
  legal_hold?: boolean;
  flag_policy_applies?: boolean;
  revision?: number;
}

/** A matter that no policy settled, shown by its latest question. */
export interface SilentMatter {
  decision_id: string;
  question: string;
  times_asked: number;
  last_asked_at: string;
  ruling: Ruling | null;
}

export interface Skipped {
  where: string;
  reason: string;
}

export interface SourcePreview {
  name: string;
  mapping: Mapping;
  samples: MemoryInput[];
}

/** The answer as it stands now: the reviewer's if there is one, else the first. */
export interface Standing {
  outcome: "do_not_proceed" | "needs_approval" | "proceed" | "undetermined";
  risk_level: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN";
  summary: string;
  recommendation: string;
  conditions: string[];
  by: "model" | "precedent" | "reviewer";
}

/** `latest` is where it stands, and the last of `trend`, which is oldest first. */
export interface Target {
  target: string;
  scopes: string[];
  run_count: number;
  latest: TrendPoint;
  trend: TrendPoint[];
}

/** `quotes` are the verified ones that the answer took from this memory. */
export interface TimelineEntry {
  id: string;
  version: number;
  excerpt: string;
  occurred_at: string | null;
  similarity: number;
  category: "decision" | "finding" | "incident" | "note" | "policy";
  risk_level: "CRITICAL" | "HIGH" | "LOW" | "MEDIUM" | "UNKNOWN" | null;
  review_status: "approved" | "corrected" | "not_required" | "pending" | "rejected" | "reopened" | null;
  source: string | null;
  title: string | null;
  passages: Passage[];
  quotes: string[];
}

export interface Token {
  token: string;
  expires_at: string;
}

/** A token for the end user `subject`. Without `scopes`, it holds the key's own. */
export interface TokenRequest {
  subject: string;
  scopes?: string[] | null;
  /** Seconds. */
  expires_in?: number;
}

/** Where a target stood after one run. */
export interface TrendPoint {
  audit_id: string;
  at: string;
  changes: ChangeCounts;
  open_findings: number;
  compliance: Compliance;
}

/** `progress` runs from 0 to 1, and `result` counts what has been written so far. */
export interface Upload {
  id: string;
  name: string;
  status: "done" | "failed" | "held" | "queued" | "running";
  progress: number;
  uploaded_by: string;
  uploaded_at: string;
  result: ImportResult | null;
  error: string | null;
}

/** What verifying a namespace found. `problems` are the earliest of `problem_count`, with a break in the chain itself first. */
export interface Verification {
  namespace: string;
  ok: boolean;
  event_count: number;
  head_hash: string;
  problem_count: number;
  problems: EvidenceProblem[];
}

export interface VerifyRequest {
  checkpoint?: Checkpoint | null;
}

/** A receiver of events. A 410 from it sets `disabled_at`; a passed test or replay clears it. */
export interface Webhook {
  id: string;
  url: string;
  events: ("decision.flagged" | "decision.reopened" | "decision.reviewed" | "memory.expired" | "memory.expiring")[];
  format: "slack" | "standard";
  created_at: string;
  disabled_at: string | null;
}

/** A URL to send `events` to, by default all. `slack` sends a line of text and no data. */
export interface WebhookRequest {
  url: string;
  events?: ("decision.flagged" | "decision.reopened" | "decision.reviewed" | "memory.expired" | "memory.expiring")[] | null;
  format?: "slack" | "standard";
}

/** Whether the receiver took a test message, and if not, why. */
export interface WebhookTest {
  delivered: boolean;
  error: string | null;
}

export interface Withdrawal {
  version?: number | null;
}
