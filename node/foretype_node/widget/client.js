// Asks a node, and remembers its answers for as long as they are fresh.

import { filtersFrom } from "./settings.js";

const MOST_REMEMBERED = 200;

export class Client {
  /** By URL, oldest first. */
  #remembered = new Map();

  /** The answer, if it takes no request. */
  recall(text, settings) {
    const { answer, expires } = this.#remembered.get(urlFor(text, settings)) ?? {};
    if (expires > Date.now()) return { ...answer, source: "memory", milliseconds: 0 };
  }

  async ask(text, settings, signal) {
    const started = performance.now();
    const url = urlFor(text, settings);
    const response = await fetch(url, {
      signal,
      credentials: "omit",
      referrerPolicy: "no-referrer",
    });
    const body = await response.json();
    if (!response.ok || !Array.isArray(body.suggestions)) {
      throw new Error(body.error ?? `${response.url} gave no suggestions`);
    }
    const answer = {
      products: [],
      degraded: false,
      ...body,
      version: response.headers.get("foretype-version"),
      source: "node",
      milliseconds: performance.now() - started,
    };
    const remembered = this.#remembered;
    remembered.delete(url);
    remembered.set(url, { answer, expires: expiry(response.headers) });
    if (remembered.size > MOST_REMEMBERED) remembered.delete(remembered.keys().next().value);
    return answer;
  }
}

/** One spelling for each question, so that a CDN sees visitors ask the same. */
function urlFor(text, { endpoint, limit, products, filters, market }) {
  const url = new URL(endpoint, document.baseURI);
  url.pathname = url.pathname.replace(/\/?$/, "/api/v1/autocomplete");
  const query = url.searchParams;
  query.set("q", text);
  query.set("limit", limit);
  query.set("detail", true);
  if (products) query.set("products", products);
  if (market) query.set("market", market.toLowerCase());
  for (const filter of filtersFrom(filters).sort()) query.append("filter", filter);
  return url.href;
}

/** The time that a reply has spent in a CDN or in the browser's cache counts against it. */
function expiry(headers) {
  const control = headers.get("cache-control") ?? "";
  if (/no-store|no-cache/.test(control)) return 0;
  const now = Date.now();
  const made = Math.min(now - headers.get("age") * 1000, Date.parse(headers.get("date")) || now);
  return made + (/max-age=(\d+)/.exec(control)?.[1] ?? 0) * 1000;
}
