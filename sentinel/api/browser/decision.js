// <sentinel-decision> asks a question and shows the decision. It never parses text as HTML.
// @ts-self-types="./decision.d.ts"
import { ModelError, newIdempotencyKey, Sentinel } from "./client.js";

// Filled in from the style sheets. A constructed sheet needs nothing from the page's CSP.
const STYLES = "";
const sheet = new CSSStyleSheet();
sheet.replaceSync(STYLES);

const REVIEW = { not_required: "No review needed", pending: "Awaiting review", reopened: "Review reopened" };
const NOT_REMEMBERED = {
  held_for_review: "It is not remembered unless a reviewer approves or corrects it.",
  rejected: "It was rejected, so it is not remembered.",
};

function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

const words = (name) => name[0].toUpperCase() + name.slice(1).toLowerCase().replaceAll("_", " ");
const day = (time) => time?.slice(0, 10) ?? "undated";
const text = (content, kind = "") => content && h("p", { dir: "auto", class: kind }, content);
const badge = (value, label) => h("span", { class: "badge", "data-value": value }, label);
const button = (label, onclick) => h("button", { type: "button", onclick }, label);
const list = (items) => h("ul", {}, items.map((item) => h("li", { dir: "auto" }, item)));
const fold = (label, ...inside) => h("details", {}, h("summary", {}, label), ...inside);
const section = (title, items, wrap = list) =>
  items.length > 0 && h("section", {}, h("h3", {}, title), wrap(items));

function origin(id, { category, occurred_at, review_status }) {
  const standing = review_status && (REVIEW[review_status] ? "unreviewed earlier assessment" : review_status);
  return h("small", {}, [id, category, day(occurred_at), standing].filter(Boolean).join(" · "));
}

// Offsets count from the start of the memory, of which an end user sees only the excerpt.
function source({ quote, start, end }, excerpt = "") {
  const at = excerpt.slice(start, end) === quote ? start : excerpt.indexOf(quote);
  const passage = (...parts) => h("blockquote", { dir: "auto" }, parts);
  const mark = h("mark", {}, quote);
  if (at >= 0) return [passage(excerpt.slice(0, at), mark, excerpt.slice(at + quote.length))];
  const adds = !quote.includes(excerpt);
  return [passage(mark), adds && h("small", {}, "From the same record:"), adds && passage(excerpt)];
}

function citation(cited, history) {
  const entry = history.find(({ id }) => id === cited.memory_id);
  const link = entry?.source;
  return fold(
    [h("span", { dir: "auto" }, cited.claim), origin(cited.memory_id, { ...entry, ...cited })],
    source(cited, entry?.excerpt),
    /^https?:\/\//i.test(link) ? h("a", { href: link, target: "_blank", rel: "noreferrer" }, link) : text(link),
  );
}

const recalled = (history) =>
  list(history.map((entry) => [origin(entry.id, entry), h("span", { dir: "auto" }, entry.excerpt)]));

function verdict({ status, verdict, by, at, rationale, valid_until, reopened_because }) {
  const given = verdict && `${words(verdict).replace(/e?$/, "ed")} by ${by} on ${day(at)}: ${rationale ?? ""}`;
  const until = valid_until && `Valid until ${day(valid_until)}.`;
  const reopened = status === "reopened" && `Reopened. ${reopened_because ?? ""}`;
  return text([reopened, given, until].filter(Boolean).join("\n"), "note");
}

function remembered({ retention }, policy) {
  if (!retention.retained) return NOT_REMEMBERED[retention.reason] ?? "It is not remembered for later questions.";
  const days = policy?.ttl_days.decision;
  return `It is remembered for later questions${days ? ` for ${days} days` : policy ? ", with no end date" : ""}.`;
}

// A reviewer's correction takes the place of what it corrects.
const current = (decision, field) => decision.review.correction?.[field] ?? decision[field];

const warnings = (decision) =>
  decision.warnings.filter(({ code }) => code !== "no_history").map(({ detail }) => detail);

function answer(decision) {
  const { review, history, recurrence } = decision;
  const risk = current(decision, "risk_level");
  // The first summary argued for what a reviewer overruled.
  const summary = ((review.correction ?? decision).summary ?? "").replace(recurrence.note ?? "", "").trim();
  const engine = decision.model ?? "precedent, with no model";
  return [
    h("header", {},
      badge(risk, `${words(risk)} risk`),
      badge(review.status, REVIEW[review.status] ?? words(review.status)),
      h("small", {}, `Confidence ${Math.round(decision.confidence * 100)}% · ${engine}`)),
    verdict(review),
    !history.length && text("No related history was found, so nothing on record backs this answer.", "note"),
    section("Warnings", warnings(decision), (all) => text(all.join("\n"), "note")),
    text(current(decision, "recommendation"), review.status === "rejected" ? "advice withdrawn" : "advice"),
    text(summary),
    text(recurrence.note, "note"),
    section("Flags", decision.governance_flags, (flags) =>
      h("div", { class: "row" }, flags.map((flag) => badge("flag", flag.replaceAll("_", " "))))),
    section("Trade-offs", decision.tradeoffs),
    section("Verified citations", decision.citations, (all) => all.map((one) => citation(one, history))),
    history.length > 0 && fold(`History considered (${history.length})`, recalled(history)),
  ];
}

export class SentinelDecision extends HTMLElement {
  static observedAttributes = ["question", "decision-id", "token-url", "url"];
  #input = h("input", { id: "question", required: "", maxlength: 16000, placeholder: "Should we…?", dir: "auto" });
  #form = h("form", { onsubmit: (event) => this.#submit(event) },
    h("label", { for: "question" }, "Your question"),
    h("div", { class: "row" }, this.#input, h("button", {}, "Ask")));
  #status = h("p", { role: "status", class: "unseen" });
  #view = h("article", { tabindex: -1, "aria-label": "Decision" });
  #client; #ownClient; #decision; #running; #resume; #started; #submitted;

  constructor() {
    super();
    const root = this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [sheet];
    root.append(this.#form, this.#status, this.#view);
  }

  get client() {
    const url = this.getAttribute("url") ?? undefined, tokenUrl = this.getAttribute("token-url");
    return this.#client ?? (tokenUrl ? this.#ownClient ??= new Sentinel({ url, tokenUrl }) : undefined);
  }

  set client(client) {
    this.#client = client;
    this.#schedule();
  }

  get decision() {
    return this.#decision;
  }

  set decision(decision) {
    this.#running?.abort();
    this.#resume = undefined;
    this.#show(decision);
  }

  connectedCallback() {
    // A property set before this element was defined hides its accessor.
    for (const name of ["client", "decision"].filter((name) => Object.hasOwn(this, name))) {
      const value = this[name];
      delete this[name];
      this[name] = value;
    }
    this.#resume?.();
    this.#schedule();
  }

  disconnectedCallback() {
    this.#running?.abort();
  }

  attributeChangedCallback(name, before, now) {
    if (name.endsWith("url") && before !== now) this.#ownClient = undefined;
    this.#schedule();
  }

  // Waits for the page to set everything, and then asks once, however often it re-renders.
  async #schedule() {
    await null;
    const question = this.getAttribute("question"), id = this.getAttribute("decision-id");
    const wanted = JSON.stringify([question, id]);
    this.#form.hidden = Boolean(question || id);
    if (!this.isConnected || wanted === this.#started) return;
    if (!this.#client && !this.getAttribute("token-url")) return;
    this.#started = wanted;
    if (id) this.#run((signal) => this.client.getDecision(id, { signal }));
    else if (question) this.ask(question);
  }

  #submit(event) {
    event.preventDefault();
    const question = this.#input.value;
    const isDoubleClick = this.#resume && question === this.#submitted;
    this.#submitted = question;
    if (!isDoubleClick) this.ask(question);
  }

  // Trying again keeps the key, so the question is decided once.
  ask(question) {
    const body = { ...this.options, question }, idempotencyKey = newIdempotencyKey();
    return this.#run(async (signal) => {
      if (!this.client) throw new TypeError("Set token-url or client.");
      for await (const { event, data } of this.client.askStream(body, { signal, idempotencyKey })) {
        if (event === "decision") return data;
        if (!signal.aborted) this.#wait(`Weighing the history (${data.history.length} found)…`, data.history);
      }
    });
  }

  stop() {
    const again = this.#resume;
    if (!again) return;
    this.decision = undefined;
    this.#render("stopped", "Stopped.", text("Stopped. The question may still be logged."), button("Resume", again));
  }

  async #run(work) {
    this.decision = undefined;
    const { signal } = this.#running = new AbortController();
    const again = this.#resume = () => this.#run(work);
    this.#wait("Searching the history…", []);
    try {
      const decision = await work(signal);
      signal.throwIfAborted();
      this.decision = decision;
      this.#emit("sentinel-decision", decision);
      return decision;
    } catch (error) {
      if (signal.aborted) return;
      this.#resume = undefined;
      const title = error instanceof ModelError ? "The model failed, so there is no decision" : "There is no decision";
      this.#render("error", "",
        h("div", { role: "alert", class: "note error" }, h("h3", {}, title), text(error.message),
          error.requestId && h("small", {}, `Request ${error.requestId}`)),
        button("Try again", again));
      this.#emit("sentinel-error", error);
    }
  }

  #emit(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail, bubbles: true, composed: true }));
  }

  #render(state, announcement, ...children) {
    const hadFocus = this.#view.contains(this.shadowRoot.activeElement);
    this.#view.replaceChildren(...children.flat().filter(Boolean));
    this.#status.textContent = announcement;
    this.setAttribute("state", state);
    if (hadFocus) this.#view.focus();
  }

  #wait(message, history) {
    this.#render("loading", message,
      h("header", {}, h("span", { class: "spinner" }), message, button("Stop", () => this.stop())),
      history.length > 0 && recalled(history));
  }

  #show(decision, thanks) {
    this.#decision = decision;
    if (!decision) return this.#render("idle", "");
    if (decision.erased) return this.#render("erased", "Erased.", text("This decision was erased.", "note"));
    const isInForm = !this.#form.hidden && this.#input.value === decision.question;
    const risk = `${words(current(decision, "risk_level"))} risk.`;
    const rejected = decision.review.status === "rejected" ? ["A reviewer rejected this."] : [];
    const announcement = [risk, ...rejected, ...warnings(decision), current(decision, "recommendation")].join(" ");
    this.#render(decision.history.length ? "decided" : "no-history", thanks ?? announcement,
      h("h2", { dir: "auto", class: isInForm ? "unseen" : "" }, decision.question),
      answer(decision),
      this.#retention(decision),
      this.client && h("footer", {}, text(thanks) ?? this.#feedback(decision)));
  }

  #retention(decision) {
    const label = h("span", {});
    const say = (policy) => label.textContent = `This decision is logged. ${remembered(decision, policy)}`;
    const details = fold(label);
    say();
    this.client?.getRetention().then(
      (policy) => (say(policy), details.append(list(policy.statements))),
      (error) => details.append(text(error.message)),
    );
    return details;
  }

  #feedback(decision) {
    const label = "Note for the reviewer (optional)";
    const note = h("input", { "aria-label": label, placeholder: label, maxlength: 2000 });
    const problem = h("p", { role: "alert" });
    let isSending;
    const send = (useful) => async () => {
      if (isSending) return;
      isSending = true;
      try {
        const updated = await this.client.giveFeedback(decision.id, { useful, note: note.value.trim() || null });
        if (this.#decision === decision) this.#show(updated, "Thank you. Your feedback was recorded.");
      } catch (error) {
        problem.textContent = error.message;
        isSending = false;
      }
    };
    return h("div", { role: "group", "aria-label": "Feedback", class: "row" },
      note, button("Useful", send(true)), button("Not useful", send(false)), problem);
  }
}

if (!customElements.get("sentinel-decision")) customElements.define("sentinel-decision", SentinelDecision);
