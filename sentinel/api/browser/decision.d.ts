// Types for Sentinel's web component.
import type { Decision, Question, Sentinel } from "./client.js";

/** `<sentinel-decision>`. Its attributes are `token-url`, `url`, `question` and `decision-id`. */
export class SentinelDecision extends HTMLElement {
  /** Used in place of `token-url` and `url`. */
  client?: Sentinel;
  /** Sent with every question, such as `facts` or `tags`. */
  options?: Omit<Question, "question">;
  /** The decision on show. Set it to show one that you already have. */
  decision?: Decision;
  /** Gives nothing if it fails, is stopped, or is overtaken by another question. */
  ask(question: string): Promise<Decision | undefined>;
  stop(): void;
}

declare global {
  interface HTMLElementTagNameMap {
    "sentinel-decision": SentinelDecision;
  }
  interface HTMLElementEventMap {
    "sentinel-decision": CustomEvent<Decision>;
    "sentinel-error": CustomEvent<Error>;
  }
}
