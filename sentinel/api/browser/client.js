// Sentinel's client. client.d.ts describes every method and option.
// @ts-self-types="./client.d.ts"

// Filled in from the OpenAPI document. Each is [method, path, traits].
const OPERATIONS = {};

const LONGEST_WAIT_SECONDS = 60;
const LONGEST_SILENCE_SECONDS = 30;
const LONGEST_TOKEN_SECONDS = 10;
const EVENT_STREAM = "text/event-stream";

export class SentinelError extends Error {
  constructor({ status = 0, code, detail, retry_after_seconds }, { requestId, cause } = {}) {
    super(detail, { cause });
    Object.assign(this, { name: new.target.name, status, code, detail, requestId });
    this.retryAfterSeconds = retry_after_seconds ?? undefined;
  }
}
export class NetworkError extends SentinelError {}
export class InputError extends SentinelError {}
export class AccessError extends SentinelError {}
export class NotFoundError extends SentinelError {}
export class ConflictError extends SentinelError {}
export class RateLimitError extends SentinelError {}
export class ModelError extends SentinelError {}

const ERRORS = {
  400: InputError, 401: AccessError, 403: AccessError, 404: NotFoundError, 409: ConflictError,
  413: InputError, 422: InputError, 429: RateLimitError,
};

function errorOf(problem, response) {
  const Kind = problem.code.startsWith("model_") ? ModelError : ERRORS[problem.status] ?? SentinelError;
  return new Kind(problem, { requestId: response.headers.get("X-Request-Id") ?? undefined });
}

// A proxy's answer is no problem document, and its Retry-After may be a date.
async function refusal(response) {
  const { status, headers } = response;
  const problem = await response.json().catch(() => null);
  const isOurs = typeof problem?.code === "string" && problem.status === status;
  const wait = headers.get("Retry-After");
  const seconds = /^\d+$/.test(wait) ? +wait : (Date.parse(wait) - Date.now()) / 1000;
  return errorOf({
    ...(isOurs ? problem : { status, code: "http_error", detail: `The server answered ${status}.` }),
    retry_after_seconds: seconds >= 0 ? seconds : undefined,
  }, response);
}

function lost(cause) {
  const detail = "Sentinel can't be reached, or doesn't allow this page's origin.";
  throw new NetworkError({ code: "network_error", detail }, { cause });
}

function unlessAborted(promise, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => reject(signal.reason);
    signal?.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}

// The server has already retried a model that fails, so that is reported at once.
function mayRetry(error, isRepeatable) {
  if (error instanceof ModelError || error.retryAfterSeconds > LONGEST_WAIT_SECONDS) return false;
  return error.status === 429 || (isRepeatable && [0, 502, 503, 504].includes(error.status));
}

function segment(value) {
  // A URL drops these, so the request would reach some other record.
  if (/^\.{0,2}$/.test(value ?? "")) throw new TypeError(`Not an id: ${JSON.stringify(value)}`);
  return encodeURIComponent(value);
}

export const newIdempotencyKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

async function* readAnswer(response) {
  const isJson = /^application\/json\b/.test(response.headers.get("Content-Type"));
  yield isJson ? await response.json().catch(lost) : response;
}

async function* readEvents(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const close = () => reader.cancel().catch(() => {});
  let rest = "", event;
  try {
    for (;;) {
      // Keep-alives come every few seconds, so a long silence is a dead connection.
      const timer = setTimeout(close, LONGEST_SILENCE_SECONDS * 1000);
      const { done, value } = await reader.read().catch(lost).finally(() => clearTimeout(timer));
      if (done) lost();
      const lines = value.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop();
      for (const line of lines) {
        if (line.startsWith("event:")) event = line.slice(6).trim();
        if (!line.startsWith("data:")) continue;
        const data = JSON.parse(line.slice(5));
        if (event === "error") throw errorOf(data, response);
        yield { event, data };
        if (event === "decision") return;
      }
    }
  } finally {
    close();
  }
}

async function tokenFrom(url) {
  const response = await fetch(url, { method: "POST", signal: AbortSignal.timeout(LONGEST_TOKEN_SECONDS * 1000) })
    .catch(() => null);
  const answer = response?.ok && await response.json().catch(() => null);
  if (answer?.token) return answer;
  const detail = `${url} gave no token (${response?.status ?? "no answer"}).`;
  const code = !response || response.status >= 500 ? "token_unavailable" : "no_token";
  throw new AccessError({ status: 401, code, detail });
}

export class Sentinel {
  #url; #namespace; #retries; #fetch; #source; #token;

  constructor({ url, namespace, token, tokenUrl, retries = 2, fetch: send = fetch } = {}) {
    if (!token === !tokenUrl) throw new TypeError("Give either token or tokenUrl.");
    const here = import.meta.url;
    this.#url = String(url ?? /^(http.*)\/v1\/client\.js/.exec(here)?.[1] ?? "").replace(/\/+$/, "");
    if (url === undefined && !this.#url) throw new TypeError("Give the url of Sentinel.");
    this.#namespace = namespace;
    this.#retries = retries;
    this.#fetch = (...request) => send(...request);
    this.#source = token ?? (() => tokenFrom(tokenUrl));

    for (const [name, [method, path, traits]] of Object.entries(OPERATIONS)) {
      const call = (given) => {
        const filled = path.replace(/{\w+}/g, () => segment(given.shift()));
        const body = traits.includes("json") ? JSON.stringify(given.shift() ?? {})
          : traits.includes("upload") ? given.shift() : undefined;
        const query = traits.includes("query") ? given.shift() : undefined;
        return { ...given[0], method, path: filled, traits, body, query };
      };
      this[name] = (...given) => (traits.includes("pages") ? this.#pages(call(given)) : this.#one(call(given)));
      if (traits.includes("stream")) {
        this[`${name}Stream`] = (...given) => this.#send({ ...call(given), accept: EVENT_STREAM }, readEvents);
      }
    }
  }

  async #one(call) {
    for await (const answer of this.#send(call, readAnswer)) return answer;
  }

  // Awaiting it gives one page, and iterating it gives every item.
  #pages(call) {
    const from = (cursor) => this.#one({ ...call, query: { ...call.query, cursor } });
    const first = from(call.query?.cursor);
    first[Symbol.asyncIterator] = async function* () {
      for (let page = await first; page; page = page.next_cursor && await from(page.next_cursor)) {
        yield* page.items;
      }
    };
    return first;
  }

  // Only calls that start together share a token: by the next, someone else may have signed in.
  #currentToken() {
    if (!this.#token) setTimeout(() => this.#token = undefined);
    return this.#token ??= Promise.resolve(this.#source)
      .then((source) => (typeof source === "function" ? source() : source))
      .then((given) => given.token ?? given);
  }

  async *#send(call, read) {
    const { traits, signal } = call;
    const key = traits.includes("keyed") && (call.idempotencyKey ?? newIdempotencyKey());
    const isRepeatable = key || traits.includes("safe");
    let mayRefresh = typeof this.#source === "function", secret;
    for (let retry = 0; ; ) {
      signal?.throwIfAborted();
      secret ??= await unlessAborted(this.#currentToken(), signal);
      try {
        return yield* read(await this.#request(call, secret, key));
      } catch (error) {
        signal?.throwIfAborted();
        if (error.status === 401 && mayRefresh) {
          mayRefresh = false;
          secret = undefined;
          continue;
        }
        if (retry >= this.#retries || !mayRetry(error, isRepeatable)) throw error;
        const seconds = (error.retryAfterSeconds ?? 0) + 0.25 * 2 ** retry++ * (1 + Math.random());
        let timer;
        await unlessAborted(new Promise((done) => timer = setTimeout(done, seconds * 1000)), signal)
          .finally(() => clearTimeout(timer));
        mayRefresh = typeof this.#source === "function";
      }
    }
  }

  async #request({ method, path, traits, body, query, accept, signal }, secret, key) {
    const headers = { Authorization: `Bearer ${secret}` };
    if (accept) headers.Accept = accept;
    if (key) headers["Idempotency-Key"] = key;
    if (body !== undefined) {
      headers["Content-Type"] = `application/${traits.includes("json") ? "json" : "octet-stream"}`;
    }
    const search = new URLSearchParams();
    for (const [name, values] of Object.entries(query ?? {})) {
      for (const value of [values ?? []].flat()) search.append(name, value.toJSON?.() ?? value);
    }
    const namespace = this.#namespace ?? /^snt_(.+)_/.exec(secret)?.[1] ?? "unknown";
    const url = `${this.#url}/v1/namespaces/${segment(namespace)}${path}${search.size ? `?${search}` : ""}`;
    const response = await this.#fetch(url, { method, headers: new Headers(headers), body, signal }).catch(lost);
    if (!response.ok) throw await refusal(response);
    return response;
  }
}
