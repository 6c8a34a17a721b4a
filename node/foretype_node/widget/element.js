// <foretype-box>: draws the core's rows under the input that it wraps.
// There is no shadow root, as the input's ARIA attributes could not point into one.

import { Combobox } from "./combobox.js";
import { drawGroups, make } from "./drawing.js";
import { fillScreen, placeList } from "./placement.js";
import { DEFAULTS, filtersFrom } from "./settings.js";
import { adoptStyle } from "./style.js";

const PHONE = "(max-width: 600px), (pointer: coarse) and (max-height: 500px)";
const DOUBLE_CLICK_MILLISECONDS = 1000;

const attributeOf = (name) => name.replace(/[A-Z]/g, "-$&").toLowerCase();

// On a server that renders the page there is no HTMLElement, and importing must still work.
export class ForetypeBox extends (globalThis.HTMLElement ?? Object) {
  static observedAttributes = Object.keys(DEFAULTS).map(attributeOf);
  #input;
  #core;
  #drawn;
  #searching;
  #frame;
  #list = make("div", "list", {
    id: `foretype-${Math.random().toString(36).slice(2)}`,
    role: "listbox",
    popover: "manual",
    tabindex: -1,
  });
  #status = make("div", "status", { role: "status" });
  #close = make("button", "close", { type: "button" });
  /** The list is not shown while its input is scrolled out of sight. */
  #sight = new IntersectionObserver((changes) => {
    this.#list.style.visibility = changes.at(-1).isIntersecting ? "" : "hidden";
  });

  constructor() {
    super();
    // The input keeps the focus.
    this.addEventListener("mousedown", (event) => {
      const { target } = event;
      const isOurs = this.popover ? !target.matches("input, select") : this.#list.contains(target);
      if (isOurs) event.preventDefault();
    });
    this.#close.onclick = () => this.#input.blur();
    // A framework may add or replace the input after the element is in the page.
    this.addEventListener("focus", () => this.#attach(), true);
    // A value that was set before this script ran would hide the setter.
    if (Object.hasOwn(this, "filters")) {
      const { filters } = this;
      delete this.filters;
      this.filters = filters;
    }
  }

  get filters() {
    return filtersFrom(this.getAttribute("filters") ?? "");
  }

  set filters(filters) {
    this.setAttribute(
      "filters",
      typeof filters === "string" ? filters : JSON.stringify(filters ?? []),
    );
  }

  connectedCallback() {
    this.#attach();
  }

  disconnectedCallback() {
    this.#core?.destroy();
    this.#sight.disconnect();
    this.#core = this.#input = null;
  }

  attributeChangedCallback() {
    this.#core?.configure(this.#options());
  }

  #attach() {
    adoptStyle(this.getRootNode());
    const input = this.querySelector("input:is([type=search], [type=text], :not([type]))");
    if (!input || input === this.#input) return;
    this.disconnectedCallback();
    this.#input = input;
    this.#sight.observe(input);
    this.append(this.#list, this.#status);
    this.#core = new Combobox(input, this.#list.id, (state) => this.#draw(state), this.#options());
  }

  #options() {
    const names = Object.keys(DEFAULTS);
    return Object.fromEntries(names.map((name) => [name, this.getAttribute(attributeOf(name))]));
  }

  #draw({ rows, active, status, searching }) {
    const list = this.#list;
    const settings = this.#core?.settings ?? DEFAULTS;
    if (rows !== this.#drawn) list.replaceChildren(...drawGroups(rows, list.id, settings));
    this.#drawn = rows;
    this.#searching = searching;
    list.hidden = !rows.length;
    list.setAttribute("aria-label", settings.labelSuggestions);
    this.#place();
    list.querySelectorAll("[role=option]").forEach((option, index) => {
      option.setAttribute("aria-selected", index === active);
      option.onclick = (event) => this.#clicked(event, index);
      if (index === active) option.scrollIntoView({ block: "nearest" });
    });
    if (this.#status.textContent !== status) this.#status.textContent = status;
  }

  /** Runs at each frame while something shows, as no event says that the input has moved. */
  #place() {
    const list = this.#list;
    const isFull = this.#searching && this.#core.settings.fullscreen && matchMedia(PHONE).matches;
    const isFloating = !isFull && !list.hidden;
    if (isFull !== !!this.popover) this.#setFullscreen(isFull);
    if (isFloating !== list.matches(":popover-open")) list.togglePopover();
    if (isFull) fillScreen(this);
    if (isFloating) placeList(list, this.#input);
    cancelAnimationFrame(this.#frame);
    if (isFull || isFloating) this.#frame = requestAnimationFrame(() => this.#place());
  }

  /** The whole element goes to the top layer, so that the input keeps its focus and its form. */
  #setFullscreen(isFull) {
    this.popover = isFull ? "manual" : null;
    if (!isFull) return this.#close.remove();
    this.#close.textContent = this.#core.settings.labelClose;
    this.#list.before(this.#close);
    this.showPopover();
  }

  #clicked(event, index) {
    const opensTab = event.ctrlKey || event.metaKey || event.shiftKey;
    if (opensTab && event.currentTarget.href) return;
    event.preventDefault();
    ignoreDoubleClick();
    if (event.target.matches(".foretype-remove")) this.#core.forget(index);
    else this.#core.pick(index);
  }
}

/** Its second half would land on whatever has come under the pointer: a row, or the page. */
function ignoreDoubleClick() {
  const options = { capture: true, signal: AbortSignal.timeout(DOUBLE_CLICK_MILLISECONDS) };
  const ignore = (event) => {
    if (event.detail < 2) return;
    event.preventDefault();
    event.stopPropagation();
  };
  for (const type of ["mousedown", "click"]) addEventListener(type, ignore, options);
}
