export interface Settings {
  /** The node's address. By default, the folder that the script came from. */
  endpoint: string;
  /** Suggestions to show, recent searches included. */
  limit: number;
  /** Products to show beside them. */
  products: number;
  /** Rows such as "lamp shade in Lighting" to show under the best suggestion. */
  categories: number;
  /** The form field that takes the category of such a row. */
  categoryName: string;
  /** Each `tag:value` or `-tag:value`. A text is one filter, or a JSON array. */
  filters: readonly string[] | string;
  /** The market whose ranking to use, such as "de". */
  market: string;
  /** Milliseconds from a keystroke to its request. */
  debounce: number;
  /** Milliseconds after which a request is given up. */
  timeout: number;
  /** Recent searches to show. With 0 or "off", none is shown or kept. */
  history: number | "off";
  /** Boxes with the same name share their recent searches. */
  historyName: string;
  /** Adds `foretype_typed`, `foretype_position` and `foretype_match` to the submitted form. */
  picks: boolean;
  /** On a phone, the element fills the screen while its input has the focus. */
  fullscreen: boolean;
  labelSuggestions: string;
  labelProducts: string;
  labelHistory: string;
  labelRemove: string;
  /** Announced when the list changes, with the number of rows for `{count}`. */
  labelCount: string;
  labelCorrected: string;
  /** With the category's name for `{category}`. */
  labelCategory: string;
  labelSoldOut: string;
  labelClose: string;
}

export interface Suggestion {
  text: string;
  kind: "query" | "phrase" | "product" | "brand" | "category" | "history";
  /** A newer node may send others. */
  match:
    | "start"
    | "word"
    | "any-order"
    | "form"
    | "synonym"
    | "completion"
    | "typo"
    | "layout"
    | "partial"
    | "pinned"
    | "history"
    | (string & {});
  /** Ranges of `text`, in code points. */
  highlights: [start: number, end: number][];
  id?: string;
  url?: string;
  image?: string;
  /** The main ones among its products, best first. */
  categories?: string[] | null;
  brand?: string | null;
  price?: number | null;
  /** An ISO 4217 code. */
  currency?: string | null;
  in_stock?: boolean | null;
  fields?: Record<string, string> | null;
}

export interface Part {
  text: string;
  matched: boolean;
}

/** A suggestion that is ready to draw. Its `url` and `image` are http(s), or undefined. */
export interface Row extends Suggestion {
  group: "suggestions" | "products";
  parts: Part[];
  /** Whether it matches a correction of the text, rather than the text as typed. */
  corrected: boolean;
  /** The category that this row searches in. */
  category?: string;
  /** The price, as the page's language writes it. */
  priceText?: string;
}

export interface Answer {
  query: string;
  suggestions: Suggestion[];
  products: Suggestion[];
  version: string | null;
  degraded: boolean;
  /** A request, or an earlier answer to this text. */
  source: "node" | "memory";
  milliseconds: number;
}

export interface State {
  /** Empty while the list is closed. */
  rows: Row[];
  /** The row that Enter would pick, or -1. */
  active: number;
  /** For a live region. */
  status: string;
  /** True from the focus until the list is closed, even while nothing matches. */
  searching: boolean;
}

export interface ForetypeEventMap {
  /** `preventDefault` stops the link from being followed, or the search from being submitted. */
  "foretype-pick": CustomEvent<{ row: Row; index: number; query: string }>;
  /** `preventDefault` keeps the search out of the history. */
  "foretype-submit": CustomEvent<{ query: string; category?: string }>;
  /** The rows on screen have changed. There are none once the list is closed. */
  "foretype-rows": CustomEvent<{ query: string; rows: Row[] }>;
  "foretype-answer": CustomEvent<Answer>;
  "foretype-error": CustomEvent<{ query: string; error: Error }>;
}

export class SearchHistory {
  constructor(name?: string);
  /** Newest first. */
  readonly searches: string[];
  /** The visitor's own choice, kept on the device. Turning it off erases the searches. */
  enabled: boolean;
  add(text: string): void;
  remove(text: string): void;
  clear(): void;
}

/** The behaviour without the look. Give the list the id `listId`, and row 0 `${listId}-0`. */
export class Combobox {
  constructor(
    input: HTMLInputElement,
    listId: string,
    render: (state: State) => void,
    options?: Partial<Settings>,
  );
  readonly history: SearchHistory;
  readonly settings: Readonly<Settings>;
  configure(options?: Partial<Settings>): void;
  pick(index: number): void;
  /** Removes the recent search in that row. */
  forget(index: number): void;
  close(): void;
  destroy(): void;
}

export class ForetypeBox extends HTMLElement {
  filters: string[];
}

export function partsOf(suggestion: Pick<Suggestion, "text" | "highlights">): Part[];

declare global {
  interface HTMLElementTagNameMap {
    "foretype-box": ForetypeBox;
  }
  interface GlobalEventHandlersEventMap extends ForetypeEventMap {}
}
