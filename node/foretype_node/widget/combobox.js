// The core: makes an input a WAI-ARIA combobox, and says what to show. It draws nothing itself.

import { Client } from "./client.js";
import { HiddenFields, submitForm } from "./form.js";
import { SearchHistory } from "./history.js";
import { rowsFor } from "./rows.js";
import { settingsFrom } from "./settings.js";

const WATCH_MILLISECONDS = 50;

export class Combobox {
  #input;
  #listId;
  #render;
  #settings;
  #client = new Client();
  #listening = new AbortController();
  /** Aborted as soon as its answer is no longer wanted, which is what keeps late ones out. */
  #lookup;
  #answer = {};
  #rows = [];
  #active = -1;
  /** What the visitor typed. The input may hold the active row's text instead. */
  #text = "";
  /** What the box itself has put in the input since then. */
  #written;
  /** The pick that the form is being submitted for. */
  #picked;
  #fields = new HiddenFields();

  constructor(input, listId, render, options) {
    this.#input = input;
    this.#listId = listId;
    this.#render = render;
    this.configure(options);
    input.autocomplete = "off";
    input.setAttribute("role", "combobox");
    input.setAttribute("aria-autocomplete", "list");
    input.setAttribute("aria-controls", listId);

    const { signal } = this.#listening;
    const on = (target, type, listener, capture) =>
      target?.addEventListener(type, listener, { signal, capture });
    // An input method may report the picked text once more as it ends its composition.
    on(input, "input", () => input.value === this.#written || this.#typed());
    on(input, "focus", () => this.#look());
    on(input, "click", () => this.#lookup || this.#look());
    on(input, "blur", () => this.close());
    on(input, "keydown", (event) => this.#onKey(event));
    // Ahead of the page's own listeners, so that they find the hidden fields.
    on(input.form, "submit", () => this.#submitted(), true);
    on(input.form, "formdata", (event) => this.#fields.overrule(event.formData));
    on(input.form, "reset", () => this.close());
    this.#show([]);
    // The visitor may have been quicker than this script.
    if (input.value !== input.defaultValue) this.#typed();
  }

  get history() {
    return new SearchHistory(this.#settings.historyName);
  }

  get settings() {
    return this.#settings;
  }

  configure(options) {
    const before = JSON.stringify(this.#settings);
    this.#settings = settingsFrom(options);
    if (this.#lookup && JSON.stringify(this.#settings) !== before) this.#look();
  }

  close() {
    this.#lookup?.abort();
    this.#lookup = this.#written = null;
    this.#show([]);
  }

  destroy() {
    this.close();
    this.#listening.abort();
    this.#fields.clear();
    for (const name of ["role", "aria-autocomplete", "aria-controls", "aria-expanded"]) {
      this.#input.removeAttribute(name);
    }
  }

  pick(index) {
    const { form } = this.#input;
    const pick = { row: this.#rows[index], index, query: this.#text };
    const { row } = pick;
    this.close();
    if (!row || !this.#fire("pick", pick)) return;
    if (row.url) return location.assign(row.url);
    this.#write(row.text);
    // By then a framework has the new text in its state.
    queueMicrotask(() => {
      this.#picked = pick;
      if (form) submitForm(form);
      else this.#submitted();
      this.#picked = null;
    });
  }

  forget(index) {
    this.history.remove(this.#rows[index].text);
    if (index === this.#active) this.#write(this.#text);
    this.#present(this.#answer);
  }

  /** Puts text in the input without looking it up. */
  #write(text) {
    const input = this.#input;
    if (input.value !== text) {
      this.#written = text;
      // Past the element's own setter, or React would not notice the change.
      Reflect.set(HTMLInputElement.prototype, "value", text, input);
      input.dispatchEvent(new Event("input", { bubbles: true }));
    }
    // A listener may have changed it, to upper case for instance.
    this.#written = input.value;
  }

  /** Drawing waits for the event to end: React would put a controlled input's old text back. */
  #typed() {
    const signal = this.#newLookup();
    this.#active = -1;
    this.#read();
    this.#fields.clear();
    setTimeout(() => signal.aborted || this.#look(this.#settings.debounce));
  }

  #read() {
    this.#text = this.#input.value;
    this.#written = null;
  }

  /** A script that changes the text fires no event, so the only way to know is to look. */
  #closeIfChanged() {
    if (this.#input.value !== (this.#written ?? this.#text)) this.close();
  }

  #newLookup() {
    this.#lookup?.abort();
    this.#lookup = new AbortController();
    return this.#lookup.signal;
  }

  async #look(delay = 0) {
    const input = this.#input;
    if (input.getRootNode().activeElement !== input) return this.close();
    if (this.#active < 0) this.#read();
    const text = this.#text;
    const settings = this.#settings;
    const signal = this.#newLookup();
    const watch = setInterval(() => this.#closeIfChanged(), WATCH_MILLISECONDS);
    signal.onabort = () => clearInterval(watch);
    this.#show(this.#rows, this.#active);

    try {
      let answer = this.#client.recall(text, settings);
      if (!answer) {
        // No node answers one ASCII character. An empty box may get the editor's list.
        const isTooShort = /^[ -~]$/.test(text);
        if (isTooShort || !text) this.#present({});
        if (isTooShort) return;
        await new Promise((resolve) => setTimeout(resolve, delay));
        if (signal.aborted) return;
        const inTime = AbortSignal.any([signal, AbortSignal.timeout(settings.timeout)]);
        answer = await this.#client.ask(text, settings, inTime);
        if (!signal.aborted) this.#closeIfChanged();
        if (signal.aborted) return;
      }
      this.#present(answer);
      this.#fire("answer", answer);
    } catch (error) {
      if (signal.aborted) return;
      if (text) this.#show([]);
      this.#fire("error", { query: text, error });
    }
  }

  #present(answer) {
    const settings = this.#settings;
    const recent = this.history.matching(this.#text, answer.suggestions ?? []);
    const language = this.#input.closest("[lang]")?.lang;
    const rows = rowsFor(answer, recent.slice(0, settings.history), settings, language);
    // The visitor may have moved to a row while the answer was on its way.
    const chosen = this.#rows[this.#active];
    const isChosen = (row) =>
      ["text", "kind", "id", "category"].every((key) => row[key] === chosen?.[key]);
    this.#answer = answer;
    this.#show(rows, rows.findIndex(isChosen));
  }

  #show(rows, active = -1) {
    const input = this.#input;
    const isNew = rows !== this.#rows && rows.length + this.#rows.length > 0;
    this.#rows = rows;
    this.#active = active;
    input.setAttribute("aria-expanded", rows.length > 0);
    if (active < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", `${this.#listId}-${active}`);
    const status = rows.length ? this.#settings.labelCount.replace("{count}", rows.length) : "";
    this.#render({ rows, active, status, searching: !!this.#lookup });
    if (isNew) this.#fire("rows", { query: this.#text, rows });
  }

  #onKey(event) {
    // These keys are the input method's. Safari ends the composition first, but still sends 229.
    if (event.isComposing || event.keyCode === 229) return;
    const { key } = event;
    const rows = this.#rows;
    const active = this.#active;
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (step && !rows.length) {
      this.#look();
      if (!event.altKey && this.#rows.length) this.#move(step);
    } else if (step) {
      if (!event.altKey) this.#move(step);
      else if (step < 0) this.close();
    } else if (key === "Enter" && active >= 0) {
      this.pick(active);
    } else if (key === "Delete" && rows[active]?.kind === "history") {
      this.forget(active);
    } else if (key === "Escape" && rows.length) {
      this.#write(this.#text);
      this.close();
      event.stopPropagation(); // a dialog around the box stays open
    } else {
      if (key === "Enter" && !this.#input.form) this.#submitted();
      else if (key === "Enter" || key === "Escape") this.close();
      else if (/^(ArrowLeft|ArrowRight|Home|End)$/.test(key)) this.#show(rows);
      return;
    }
    event.preventDefault();
  }

  /** The typed text is a stop between the last row and the first. */
  #move(step) {
    const rows = this.#rows;
    const stops = rows.length + 1;
    const active = ((this.#active + 1 + step + stops) % stops) - 1;
    this.#write(rows[active]?.text ?? this.#text);
    this.#show(rows, active);
  }

  #submitted() {
    const { form, value } = this.#input;
    const { picks, categoryName, history } = this.#settings;
    const { row, index, query: typed = value } = this.#picked ?? {};
    const category = row?.category;
    this.#fields.set(form, {
      [categoryName]: category,
      ...(picks && {
        foretype_typed: typed,
        foretype_position: row && index + 1,
        foretype_match: row?.match,
      }),
    });
    const query = value.normalize().trim();
    this.close();
    if (query && this.#fire("submit", { query, category }) && history) this.history.add(query);
  }

  /** False if a listener called `preventDefault`. */
  #fire(name, detail) {
    const options = { detail, bubbles: true, cancelable: true, composed: true };
    return this.#input.dispatchEvent(new CustomEvent(`foretype-${name}`, options));
  }
}
