// Draws a decision for the person who asked. It never parses text as HTML.

const OUTCOMES = {
  proceed: "Yes, go ahead",
  do_not_proceed: "No, don't go ahead",
  needs_approval: "Not without approval",
  undetermined: "Not decided: this is not a yes",
};
const REVIEW = { not_required: "Not reviewed", pending: "Awaiting review", reopened: "Review reopened" };
const NOT_REMEMBERED = {
  held_for_review: "It is not remembered unless a reviewer approves or corrects it.",
  rejected: "It was rejected, so it is not remembered.",
};
const LEADING_RULES = 3;

export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const day = (time) => time?.slice(0, 10) ?? "undated";
export const text = (content, kind = "") => content && h("p", { dir: "auto", class: kind }, content);
export const button = (label, onclick) => h("button", { type: "button", onclick }, label);
export const list = (items) => h("ul", {}, items.map((item) => h("li", { dir: "auto" }, item)));
export const fold = (label, ...inside) => h("details", {}, h("summary", {}, label), ...inside);
const words = (name) => name[0].toUpperCase() + name.slice(1).toLowerCase().replaceAll("_", " ");
const joined = (parts, between) => parts.filter(Boolean).join(between);
const badge = (value, label) => h("span", { class: "badge", "data-value": value }, label);
const section = (title, items, wrap = list) =>
  items.length > 0 && h("section", {}, h("h3", {}, title), wrap(items));
// A quote is the stored text, with its Markdown marks and line wraps.
const unmarked = (quote) => quote.replace(/\[([^\]]*)\]\([^)]*\)|\*\*|`/g, "$1").replace(/\s+/g, " ");

export const isAwaitingReview = ({ review }) => ["pending", "reopened"].includes(review.status);

export function outcome({ standing }) {
  const hasConditions = standing.outcome === "proceed" && standing.conditions.length;
  return hasConditions ? "Yes, on conditions" : OUTCOMES[standing.outcome];
}

// Advice that no check or person stands behind could be read as a yes, so it is folded away.
const isUnconfirmed = ({ standing }) => standing.outcome === "undetermined" && standing.by === "model";
const advice = (decision) => !isUnconfirmed(decision) && decision.standing.recommendation;

function whoDecided(decision) {
  const { review, ruling, standing } = decision, { by, at, rationale, valid_until } = ruling ?? review;
  if (isAwaitingReview(decision)) {
    const reopened = review.status === "reopened" && `The review was reopened. ${review.reopened_because ?? ""}`;
    return joined([reopened, "A reviewer has been asked. Their verdict will show here."], "\n");
  }
  if (!by) return standing.by === "model" ? "Answered by a model. No person has reviewed it." : "No person has ruled on this.";
  const given = `${review.verdict ? words(review.status) : "Ruled"} by ${by} on ${day(at)}: ${rationale ?? ""}`;
  return joined([given, valid_until && `Valid until ${day(valid_until)}.`], "\n");
}

function origin({ id, title, heading, category, occurred_at, review_status }) {
  const reviewed = review_status && (REVIEW[review_status] ? "unreviewed earlier assessment" : review_status);
  return h("small", {}, joined([joined([title ?? id, heading], " › "), category, day(occurred_at), reviewed], " · "));
}

// The whole clause is shown, since a part of one can mislead.
function rule(cited, history) {
  const entry = history.find(({ id }) => id === cited.memory_id), link = entry?.source;
  const quote = unmarked(cited.quote), clause = cited.clause ?? quote, at = clause.indexOf(quote);
  return h("figure", {},
    h("figcaption", {}, origin({ ...entry, id: cited.memory_id, ...cited })),
    h("blockquote", { dir: "auto" }, cited.lead_in && `${cited.lead_in} `,
      at < 0 ? clause : [clause.slice(0, at), h("mark", {}, quote), clause.slice(at + quote.length)]),
    /^https?:\/\//i.test(link) ? h("a", { href: link, target: "_blank", rel: "noreferrer" }, link) : link && h("small", {}, link));
}

export const recalled = (history) => list(history.map((entry) =>
  [origin(entry), h("span", { dir: "auto" }, unmarked(entry.passages[0]?.text ?? entry.excerpt))]));

export function remembered({ retention }, policy) {
  if (!retention.retained) return NOT_REMEMBERED[retention.reason] ?? "It is not remembered for later questions.";
  const days = policy?.ttl_days.decision;
  return `It is remembered for later questions${days ? ` for ${days} days` : policy ? ", with no end date" : ""}.`;
}

// Doubts about the first answer end with it, once a reviewer's stands in its place.
const warnings = ({ standing, warnings }) =>
  standing.by === "reviewer" ? [] : warnings.filter(({ code }) => code !== "no_history").map(({ detail }) => detail);

export const announcement = (decision) =>
  joined([`${outcome(decision)}.`, whoDecided(decision), ...warnings(decision), advice(decision)], " ");

export function answer(decision) {
  const { standing, review, history, recurrence } = decision;
  const cited = standing.by === "reviewer" && review.verdict ? review.clauses : decision.citations;
  const rules = (some) => some.map((one) => rule(one, history));
  const isFirstAnswer = standing.by !== "reviewer";
  return [
    h("div", { class: "outcome", "data-value": standing.outcome }, h("strong", {}, outcome(decision)), text(whoDecided(decision))),
    !history.length && isFirstAnswer && text("No related history was found, so nothing on record backs this answer.", "note"),
    section("What the records say", cited.slice(0, LEADING_RULES), rules),
    !isUnconfirmed(decision) && section("Conditions", standing.conditions),
    section("Warnings", warnings(decision), (all) => text(all.join("\n"), "note")),
    advice(decision) !== decision.ruling?.rationale && text(advice(decision), "advice"),
    fold("Reasons and sources",
      h("header", {},
        badge(standing.risk_level, `${words(standing.risk_level)} risk`),
        badge(review.status, REVIEW[review.status] ?? words(review.status)),
        decision.governance_flags.map((flag) => badge("flag", flag.replaceAll("_", " ")))),
      isUnconfirmed(decision) && text(`Unconfirmed advice, not to be acted on: ${standing.recommendation}`, "note"),
      text(standing.summary.replace(recurrence.note ?? "", "").trim()),
      text(recurrence.note, "note"),
      isFirstAnswer && section("Trade-offs", decision.tradeoffs),
      section("More that the records say", cited.slice(LEADING_RULES), rules),
      section("History considered", history, recalled),
      h("small", {}, joined([
        isFirstAnswer && `Confidence ${Math.round(decision.confidence * 100)}%`,
        isFirstAnswer && (decision.model ?? "no model"), `Reference ${decision.id}`], " · "))),
  ];
}

// The server's own words are for whoever runs it, and reach them through `sentinel-error`.
export function failure({ name, status, code, detail }, wasAsking) {
  if (name === "ModelError") return ["The model failed, so there is no decision", "Try again in a moment."];
  if (code === "token_unavailable") return ["Your sign-in couldn't be checked", "Try again in a moment."];
  if (status === 401) return ["You aren't signed in any more", "Sign in again, then try again."];
  if (status === 403 || status === 404) return ["You don't have access to this", "Ask whoever runs this page."];
  if (status === 429 || code === "unavailable") return ["Sentinel is busy", "Try again in a moment."];
  if (name === "InputError" || status === 409) return ["That can't be sent as it is", detail];
  return ["No answer arrived", wasAsking ? "It may have been logged. Trying again won't ask it twice." : "Try again in a moment."];
}
