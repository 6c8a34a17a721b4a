// The demo page. The search box itself is all in /foretype.js.

import { SearchHistory } from "/foretype.js";

const REASONS = {
  word: "later word",
  "any-order": "any order",
  form: "word form",
  layout: "other keyboard",
  partial: "a word less",
  history: "recent search",
};
const SOURCES = { node: "the node", memory: "memory" };
const CROWD = 12;
const TREND_SECONDS = 40;

const $ = (selector) => document.querySelector(selector);
const box = $("foretype-box");
const input = $("[name=q]");
const INVITATION = $("#no-rows").textContent;
const loosely = new Intl.Collator("en", { sensitivity: "base", ignorePunctuation: true });
const { examples, is_sample: isSample, console_url: consoleUrl } =
  await (await fetch("/demo/examples")).json();
$("#console").href = consoleUrl;
let language = "";
let onScreen = [];

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function type(text) {
  input.value = text;
  input.focus();
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

function chooseLanguage(chosen) {
  language = chosen;
  for (const button of $("#languages").children) button.ariaPressed = button.lang === language;
  const buttons = examples
    .filter((example) => example.language === language)
    .map(({ way, text }) => {
      const labels = [make("small", {}, way), make("bdi", { lang: language }, text)];
      return make("button", { value: text, onclick: () => type(text) }, ...labels);
    });
  $("#examples").replaceChildren(...buttons);
  applyFilter();
}

function applyFilter() {
  box.filters = $("#filter").checked ? [`language:${language}`] : [];
}

function languageButton(lang) {
  const name = new Intl.DisplayNames(lang, { type: "language" }).of(lang);
  const label = name[0].toUpperCase() + name.slice(1);
  return make("button", { lang, onclick: () => chooseLanguage(lang) }, label);
}

function describeAnswer({ version, source, milliseconds }) {
  $("#fault").textContent = "";
  $("#latency").textContent = `${milliseconds.toFixed(1)} ms`;
  $("#source").textContent = SOURCES[source];
  $("#version").textContent = version;
  $("#no-rows").textContent = input.value ? "Nothing matches." : INVITATION;
}

async function explainRows({ query, rows }) {
  onScreen = rows;
  $("#asked").textContent = query && rows.length ? `to “${query}”` : "";
  $("#no-rows").hidden = rows.length > 0;
  $("#no-rows").textContent = INVITATION;
  for (const button of $("#examples").children) {
    button.classList.toggle("typed", button.value === query);
  }
  showReasons(rows, []);
  // A filter leaves trends out.
  if (!query || box.filters.length || !rows.some((row) => row.kind === "query")) return;
  const trends = await get("/demo/trends", { q: query }).catch(() => []);
  if (rows === onScreen) showReasons(rows, trends);
}

function showReasons(rows, trends) {
  const options = box.querySelectorAll("[role=option]");
  const items = rows.map((row, index) => {
    const match = row.kind === "query" && trends.includes(row.text) ? "trend" : row.match;
    const reason = REASONS[match] ?? match;
    options[index].dataset.reason = reason; // a narrow window shows it in the row
    const parts = row.parts.map(({ text, matched }) => (matched ? make("mark", {}, text) : text));
    const kind = ["phrase", "history"].includes(row.kind) ? "" : row.kind;
    return make(
      "li",
      {},
      make("bdi", {}, ...parts),
      make("small", {}, row.category ? `in ${row.category}` : kind),
      make("span", { className: `why ${match}` }, reason),
    );
  });
  $("#reasons").replaceChildren(...items);
}

async function call(url, options) {
  const response = await fetch(url, { cache: "no-store", ...options }).catch(() => {
    throw new Error("the demo has stopped");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

async function get(path, parameters) {
  return (await call(`${path}?${new URLSearchParams(parameters)}`)).json();
}

/** The node adds the live worker's token. */
function report(query) {
  const headers = { "content-type": "application/json" };
  return call("/demo/searches", { method: "POST", headers, body: JSON.stringify({ query }) });
}

/** Resolves to what came of it. */
async function sendCrowd(phrase) {
  const isPhrase = (text) => !loosely.compare(text, phrase);
  const { suggestions } = await get("/api/v1/autocomplete", { q: phrase, detail: true });
  const wasKnown = suggestions.some((row) => row.match === "start" && isPhrase(row.text));
  await Promise.all(Array(CROWD).fill(phrase).map(report));
  const sent = `${CROWD} made-up visitors searched for “${phrase}”`;
  if (wasKnown) return `${sent}, which was suggested already.`;
  $("#crowd-outcome").textContent = `${sent}. Waiting for the trend…`;
  for (let seconds = 1; seconds <= TREND_SECONDS; seconds++) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    if ((await get("/demo/trends", { q: phrase })).some(isPhrase)) {
      return `After ${seconds} s, “${phrase}” is suggested. Type its first letters above.`;
    }
  }
  return `${sent}, but it did not trend. Offensive words, spam and typos never do.`;
}

box.addEventListener("foretype-rows", (event) => explainRows(event.detail));
box.addEventListener("foretype-answer", (event) => describeAnswer(event.detail));
box.addEventListener("foretype-error", (event) => {
  $("#fault").textContent = `No answer: ${event.detail.error.message}`;
  for (const figure of $("dl").querySelectorAll("[id]")) figure.textContent = "–";
});
box.addEventListener("foretype-pick", (event) => {
  const { text, url } = event.detail.row;
  if (!url) return;
  event.preventDefault();
  $("#outcome").textContent = `You picked “${text}”. Your site would now open ${url}`;
});
box.addEventListener("foretype-submit", async ({ detail: { query, category } }) => {
  const searched = `You searched for “${query}”${category ? ` in ${category}` : ""}`;
  $("#outcome").textContent = await report(query).then(
    () => `${searched}, and the live worker has it.`,
    (error) => `${searched}. It was not counted: ${error.message}.`,
  );
});
input.form.onsubmit = (event) => event.preventDefault();

$("#crowd").onsubmit = async (event) => {
  event.preventDefault();
  const button = $("#crowd button");
  button.disabled = true;
  $("#crowd-outcome").textContent = await sendCrowd(event.target.phrase.value.trim()).catch(
    (error) => `No trend: ${error.message}.`,
  );
  button.disabled = false;
};

// In a narrow window the explanation moves down, from under the open list.
new ResizeObserver(([{ target }]) => {
  $("#answer").style.setProperty("--list-height", `${target.offsetHeight}px`);
}).observe($(".foretype-list"));

const recent = new SearchHistory();
$("#remember").checked = recent.enabled;
$("#remember").onchange = (event) => (recent.enabled = event.target.checked);
$("#mirror").onchange = (event) => (document.dir = event.target.checked ? "rtl" : "ltr");
$("#fullscreen").onchange = (event) => box.toggleAttribute("fullscreen", event.target.checked);
$("#filter").onchange = applyFilter;

const languages = [...new Set(examples.map((example) => example.language))].filter(Boolean);
$("#languages").append(...languages.map(languageButton));
$("#filter").parentElement.hidden = !isSample;
if (isSample) $("#subject").textContent = "Search suggestions for a small made-up shop";
chooseLanguage(languages[0] ?? "");

const fromAddressBar = new URLSearchParams(location.search).get("q");
if (fromAddressBar) type(fromAddressBar);
