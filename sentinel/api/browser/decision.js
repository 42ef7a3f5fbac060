// <sentinel-decision> asks a question, shows the decision, and follows it through review.
// @ts-self-types="./decision.d.ts"
import { newIdempotencyKey, Sentinel } from "./client.js";
import { announcement, answer, button, day, failure, fold, h, isAwaitingReview, list, outcome, recalled, remembered, text } from "./answer.js";

// Filled in from the style sheets. A constructed sheet needs nothing from the page's CSP.
const STYLES = "";
const sheet = new CSSStyleSheet();
sheet.replaceSync(STYLES);

const VERDICT_POLL_SECONDS = 10;
const LONGEST_ANSWER_SECONDS = 240;
const LISTED_AT_ONCE = 10;
const NOTE = "Note for the reviewer (optional)";

const fingerprint = (value) =>
  [...JSON.stringify(value)].reduce((hash, one) => (hash * 131 + one.codePointAt(0)) % 35184372088777, 7);
const pause = (seconds) => new Promise((done) => setTimeout(done, seconds * 1000));

export class SentinelDecision extends HTMLElement {
  static observedAttributes = ["question", "decision-id", "token-url", "url"];
  #label = h("label", { for: "question", dir: "auto" }, "Your question");
  #input = h("input", { id: "question", required: "", maxlength: 16000, placeholder: "Should we…?", dir: "auto" });
  #cancel = button("Cancel", () => this.#follow());
  #form = h("form", { onsubmit: (event) => this.#submit(event) },
    this.#label, h("div", { class: "row" }, this.#input, h("button", {}, "Ask"), this.#cancel));
  #status = h("p", { role: "status", class: "unseen" });
  #view = h("article", { tabindex: -1, "aria-label": "Decision" });
  #questions = h("div", {});
  #mine = fold("My questions", this.#questions);
  #note = h("input", { "aria-label": NOTE, placeholder: NOTE, maxlength: 2000 });
  #client; #ownClient; #options; #decision; #running; #resume; #started; #follows; #timer; #kept;

  constructor() {
    super();
    const root = this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [sheet];
    root.append(this.#form, this.#status, this.#view, this.#mine);
    this.#cancel.hidden = true;
    this.#mine.ontoggle = () => this.#listMine();
  }

  get client() {
    const url = this.getAttribute("url") ?? undefined, tokenUrl = this.getAttribute("token-url");
    return this.#client ?? (tokenUrl ? this.#ownClient ??= new Sentinel({ url, tokenUrl }) : undefined);
  }

  set client(client) {
    this.#client = client;
    this.#schedule();
  }

  // React sets a property only where the element declares one.
  get options() {
    return this.#options;
  }

  set options(options) {
    this.#options = options;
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
    for (const name of ["client", "options", "decision"].filter((name) => Object.hasOwn(this, name))) {
      const value = this[name];
      delete this[name];
      this[name] = value;
    }
    this.#timer = setInterval(this.#lookForVerdict, VERDICT_POLL_SECONDS * 1000);
    document.addEventListener("visibilitychange", this.#refresh);
    this.#resume?.();
    this.#schedule();
  }

  disconnectedCallback() {
    clearInterval(this.#timer);
    document.removeEventListener("visibilitychange", this.#refresh);
    this.#running?.abort();
  }

  attributeChangedCallback(name, before, now) {
    if (name.endsWith("url") && before !== now) this.#ownClient = undefined;
    this.#schedule();
  }

  // The tab keeps ids and fingerprints, never words: someone else may sign in before the reload.
  get #place() {
    try {
      return this.#kept ??= JSON.parse(sessionStorage.getItem(this.#placeName)) ?? {};
    } catch {
      return this.#kept = {};
    }
  }

  set #place(place) {
    this.#kept = place;
    try {
      sessionStorage.setItem(this.#placeName, JSON.stringify(place));
    } catch {
      // A page that may not store anything only forgets its place at a reload.
    }
  }

  get #placeName() {
    const position = [...this.getRootNode().querySelectorAll(this.localName)].indexOf(this);
    return `sentinel-decision ${location.pathname} ${this.id || position}`;
  }

  // Waits for the page to set everything, and then asks once, however often it re-renders.
  async #schedule() {
    await null;
    const question = this.getAttribute("question"), id = this.getAttribute("decision-id");
    const wanted = JSON.stringify([question, id]), isFirst = !this.#started;
    this.#mine.hidden = Boolean(question || id) || !(this.#client || this.getAttribute("token-url"));
    this.#form.hidden = Boolean(question || id) && !this.#follows;
    if (!this.isConnected || wanted === this.#started) return;
    if (!this.#client && !this.getAttribute("token-url")) return;
    this.#started = wanted;
    const isReload = isFirst && performance.getEntriesByType("navigation")[0]?.type === "reload";
    if (id) this.#open(id);
    else if (question) this.#ask({ ...this.#options, question }, isReload);
    else if (isFirst && !this.#decision && !this.#resume) this.#returnToPlace();
  }

  #submit(event) {
    event.preventDefault();
    this.#ask({ ...this.#options, ...this.#follows && { follows: this.#follows.id }, question: this.#input.value });
  }

  ask(question) {
    return this.#ask({ ...this.#options, question });
  }

  // A question keeps its key until it is answered, so it is decided once however it is retried.
  #ask(body, mayBeAnswered) {
    const sent = fingerprint(body), earlier = this.#place;
    const isRetry = earlier.sent === sent && (mayBeAnswered || !earlier.id);
    const idempotencyKey = isRetry ? earlier.key : newIdempotencyKey();
    this.#place = { sent, key: idempotencyKey, question: fingerprint(body.question), at: Date.now() };
    return this.#run(body.question, async (signal) => {
      if (!this.client) throw new TypeError("Set token-url or client.");
      for await (const { event, data } of this.client.askStream(body, { signal, idempotencyKey })) {
        signal.throwIfAborted();
        if (event === "history") this.#wait(body.question, `Weighing the history (${data.history.length} found)…`, data.history);
        if (event !== "decision") continue;
        this.#place = { ...this.#place, id: data.id };
        if (this.#input.value === body.question) this.#input.value = "";
        this.#follow();
        return data;
      }
    });
  }

  #open(id) {
    return this.#run("", (signal) => this.client.getDecision(id, { signal }));
  }

  // An answer that was still on its way is made all the same, and turns up among the asker's own.
  #returnToPlace() {
    const { id, question, at } = this.#place;
    const mayStillCome = () => Date.now() - at < LONGEST_ANSWER_SECONDS * 1000;
    if (!id && !question) return;
    this.#run("", async (signal) => {
      if (id) return this.client.getDecision(id, { signal }).catch(unlessMissing);
      do {
        const [latest] = (await this.client.listDecisions({ limit: 1 }, { signal })).items;
        const isNew = latest && Date.parse(latest.asked_at) > at - LONGEST_ANSWER_SECONDS * 1000;
        if (isNew && fingerprint(latest.question) === question) {
          this.#place = { id: latest.id };
          return latest;
        }
      } while (mayStillCome() && !await pause(2));
    });
  }

  stop() {
    const again = this.#resume;
    if (!again) return;
    this.decision = undefined;
    this.#render("stopped", "Stopped.", text("Stopped. The question may still be logged."), button("Resume", again));
  }

  async #run(question, work) {
    this.decision = undefined;
    const { signal } = this.#running = new AbortController();
    const again = this.#resume = () => this.#run(question, work);
    this.#wait(question, question ? "Searching the history…" : "Fetching the answer…", []);
    try {
      const decision = await work(signal);
      signal.throwIfAborted();
      this.decision = decision;
      if (decision) this.#emit("sentinel-decision", decision);
      this.#listMine();
      return decision;
    } catch (error) {
      if (signal.aborted) return;
      this.#resume = undefined;
      this.#render("error", "", asked(question), problem(error, question), button("Try again", again));
      this.#emit("sentinel-error", error);
    }
  }

  #lookForVerdict = () => this.#decision && isAwaitingReview(this.#decision) && this.#refresh();

  #refresh = async () => {
    const shown = this.#decision;
    if (!shown || document.hidden || !this.client) return;
    const now = await this.client.getDecision(shown.id).catch(unlessMissing).catch(() => shown);
    const state = (decision) => JSON.stringify([decision?.review, decision?.standing, decision?.erased]);
    if (this.#decision !== shown || state(now) === state(shown)) return;
    this.#show(now);
    this.#listMine();
    if (now) this.#emit("sentinel-decision", now);
  };

  async #listMine(cursor) {
    if (!this.#mine.open) return this.#questions.replaceChildren();
    const open = (id) => () => (this.#place = { id }, this.#open(id), this.#view.focus());
    try {
      const { items, next_cursor } = await this.client.listDecisions({ limit: LISTED_AT_ONCE, cursor });
      const more = button("Earlier questions", () => (more.remove(), this.#listMine(next_cursor)));
      const rows = items.filter(({ erased }) => !erased).map((one) => [
        button(one.question, open(one.id)),
        h("small", {}, `${day(one.asked_at)} · ${outcome(one)}${isAwaitingReview(one) ? " · awaiting review" : ""}`)]);
      const parts = [cursor || rows.length ? list(rows) : text("You haven't asked anything yet."), next_cursor && more];
      this.#questions[cursor ? "append" : "replaceChildren"](...parts.filter(Boolean));
    } catch (error) {
      this.#questions.replaceChildren(problem(error));
    }
  }

  #follow(decision) {
    this.#follows = decision;
    this.#label.textContent = decision ? `Your follow-up to “${decision.question}”` : "Your question";
    this.#cancel.hidden = !decision;
    this.#schedule().then(() => decision && this.#input.focus());
  }

  #emit(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail, bubbles: true, composed: true }));
  }

  #render(state, announced, ...children) {
    const hadFocus = this.#view.contains(this.shadowRoot.activeElement);
    this.#view.replaceChildren(...children.flat().filter(Boolean));
    this.#status.textContent = announced;
    this.setAttribute("state", state);
    if (hadFocus) this.#view.focus();
  }

  #wait(question, message, history) {
    this.#render("loading", message, asked(question),
      h("header", { class: "waiting" }, h("span", { class: "spinner" }), message, button("Stop", () => this.stop())),
      history.length > 0 && recalled(history));
  }

  #show(decision, thanks) {
    if (thanks || decision?.id !== this.#decision?.id) this.#note.value = "";
    this.#decision = decision;
    if (!decision) return this.#render("idle", "");
    if (decision.erased) return this.#render("erased", "Erased.", text("This decision was erased.", "note"));
    this.#render(decision.history.length || decision.ruling ? "decided" : "no-history", thanks ?? announcement(decision),
      asked(decision.question),
      answer(decision),
      this.#retention(decision),
      this.client && h("footer", { class: "row" }, text(thanks) ?? this.#feedback(decision),
        button("Ask a follow-up", () => this.#follow(decision))));
  }

  #retention(decision) {
    const label = h("span", {});
    const say = (policy) => label.textContent = `This decision is logged. ${remembered(decision, policy)}`;
    const details = fold(label);
    say();
    this.client?.getRetention().then(
      (policy) => (say(policy), details.append(list(policy.statements))),
      (error) => details.append(text(failure(error)[0])),
    );
    return details;
  }

  // The key comes from the feedback itself, so sending it again after a lost reply adds nothing.
  #feedback(decision) {
    const refusal = h("p", { role: "alert" }), isWithReviewer = isAwaitingReview(decision);
    const send = (useful) => async () => {
      const body = { useful, note: this.#note.value.trim() || null };
      const idempotencyKey = `feedback-${decision.id}-${fingerprint([body, decision.review.at])}`;
      try {
        const updated = await this.client.giveFeedback(decision.id, body, { idempotencyKey });
        if (this.#decision?.id === decision.id) this.#show(updated, "Thank you. That was recorded.");
      } catch (error) {
        refusal.textContent = failure(error).join(". ");
      }
    };
    return h("div", { role: "group", "aria-label": "Feedback", class: "row" },
      this.#note, button("Useful", send(true)), button(isWithReviewer ? "Not useful" : "Ask a reviewer", send(false)), refusal);
  }
}

const asked = (question) => question && h("h2", { dir: "auto" }, question);

function problem(error, question) {
  const [title, advice] = failure(error, question);
  return h("div", { role: "alert", class: "note error" }, h("h3", {}, title), text(advice),
    error.requestId && h("small", {}, `Request ${error.requestId}`));
}

function unlessMissing(error) {
  if (error.status !== 404) throw error;
}

if (!customElements.get("sentinel-decision")) customElements.define("sentinel-decision", SentinelDecision);
