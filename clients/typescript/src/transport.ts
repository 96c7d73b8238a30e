import { EigenlinkError } from "./errors.js";
import type { Gives, Route, Takes } from "./types.js";

export interface Options {
  /** Milliseconds that one attempt may take. The default is 10,000. */
  timeoutMs?: number;
  /** Milliseconds after which no new attempt starts. The default is 30,000; 0 allows only one. */
  retryForMs?: number;
  /** Another `fetch`, for a proxy, a service binding or a test. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

export type Call = <R extends Route>(route: R, fields?: Takes<R>) => Promise<Gives<R>>;

const TRANSIENT = [undefined, 408, 429, 502, 503, 504];

/** Gives the function that calls a route. The key stays in its closure, where no log can see it. */
export function connect(url: string, key: string, options: Options): Call {
  // The errors of fetch would quote a bad key, or one given as the URL.
  if (!/^https?:\/\/[^/@]+(\/|$)/i.test(url)) {
    throw new TypeError("the URL must start with http:// or https://, and have no password");
  }
  if (!/^[ -~]+$/.test(key?.trim() ?? "")) {
    throw new TypeError("the key is missing, or has characters that no key has");
  }
  const { timeoutMs = 10_000, retryForMs = 30_000, fetch: send } = options;
  const base = new URL(url).href.replace(/\/+$/, "");
  const headers = { Authorization: `Bearer ${key.trim()}`, "Content-Type": "application/json" };

  async function attempt(target: string, init: RequestInit) {
    const signal = AbortSignal.timeout(timeoutMs);
    let response: Response, text: string;
    try {
      response = await (send ?? fetch)(target, { ...init, headers, signal, redirect: "manual" });
      text = await response.text();
    } catch (cause) {
      throw new EigenlinkError(`no answer from the service: ${cause}`, { cause });
    }
    return read(response, text);
  }

  return async (route, fields) => {
    const [method, path] = route.split(" ");
    const inQuery = method === "GET" || method === "DELETE";
    const target = base + path + (inQuery ? queryOf(fields ?? {}) : "");
    const init = { method, body: inQuery ? undefined : JSON.stringify(fields) };
    return retrying(retryForMs, () => attempt(target, init));
  };
}

async function retrying<Answer>(forMs: number, attempt: () => Promise<Answer>): Promise<Answer> {
  const deadline = performance.now() + forMs;
  for (let longest = 200; ; longest = Math.min(2 * longest, 2000)) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof EigenlinkError && TRANSIENT.includes(error.status))) throw error;
      const pause = 1000 * (error.retryAfter ?? 0) + Math.random() * longest;
      if (performance.now() + pause >= deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
}

function queryOf(fields: object): string {
  const given = Object.entries(fields).filter(([, value]) => value != null);
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

function read(response: Response, text: string) {
  let body;
  try {
    body = JSON.parse(text);
  } catch {
    // It is a proxy's page, or the URL is wrong.
  }
  if (response.ok && body) return body;
  throw new EigenlinkError(body?.detail ?? "the answer is not Eigenlink's", {
    status: response.status,
    requestId: body?.request_id,
    retryAfter: secondsOf(response.headers.get("Retry-After") ?? ""),
    rejected: body?.rejected,
  });
}

function secondsOf(retryAfter: string): number | undefined {
  if (/^\d+$/.test(retryAfter)) return Number(retryAfter);
  const seconds = (Date.parse(retryAfter) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds);
}
