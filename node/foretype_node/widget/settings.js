// The settings, which come as an element's attributes or as a script's options.

export const DEFAULTS = {
  // The folder of this script, unless a bundler has left it no address.
  endpoint: import.meta.url?.replace(/[^/]*([?#].*)?$/, "") ?? "/",
  limit: 10,
  products: 0,
  categories: 0,
  categoryName: "category",
  filters: [],
  market: "",
  debounce: 100,
  timeout: 1500,
  history: 5,
  historyName: "foretype",
  picks: false,
  fullscreen: false,
  labelSuggestions: "Suggestions",
  labelProducts: "Products",
  labelHistory: "Recent search. Delete removes it.",
  labelRemove: "Remove",
  labelCount: "Suggestions: {count}",
  labelCorrected: "Did you mean",
  labelCategory: "in {category}",
  labelSoldOut: "Sold out",
  labelClose: "Cancel",
};

/** Fills in the defaults. A number or a switch may be written as text, as in an attribute. */
export function settingsFrom(options = {}) {
  const read = (value, usual) => {
    const isOff = /^(off|false|0)$/i.test(value);
    if (typeof usual === "boolean") return !isOff;
    if (typeof usual !== "number") return value;
    if (isOff) return 0;
    const number = Math.floor(parseFloat(value));
    return number >= 0 ? number : usual;
  };
  return Object.fromEntries(
    Object.entries(DEFAULTS).map(([name, usual]) => [name, read(options[name] ?? usual, usual)]),
  );
}

/** A list of filters, from a list, one filter or a JSON array. Throws if the JSON is broken. */
export function filtersFrom(value) {
  if (typeof value !== "string") return [...value];
  const text = value.trim();
  if (!text.startsWith("[")) return text ? [text] : [];
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`filters is not a JSON array: ${text}`);
  }
}
