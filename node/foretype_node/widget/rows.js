// From an answer to the rows of the list.

import { identity } from "./history.js";

const CORRECTIONS = ["typo", "layout", "partial"];

/** In the order of the arrow keys: recent searches, suggestions, products. */
export function rowsFor({ suggestions = [], products = [] }, recent, settings, language) {
  const inGroup = (group) => (row) => ({
    ...row,
    group,
    url: webAddress(row.url),
    image: webAddress(row.image),
    parts: partsOf(row),
    corrected: CORRECTIONS.includes(row.match),
    priceText: priceText(row, language),
  });
  // A search shows once, and so does a product. Neither stands in for the other.
  const isRepeat = (row) =>
    row.kind === "product"
      ? products.some((product) => product.id === row.id && isSame(product, row))
      : !row.url && recent.some((search) => isSame(search, row));
  const searches = [...recent, ...suggestions.filter((row) => !isRepeat(row))];
  const rows = withCategories(searches, suggestions, settings.categories);
  return [
    ...rows.slice(0, settings.limit).map(inGroup("suggestions")),
    ...products.map(inGroup("products")),
  ];
}

const isSame = (one, other) => identity(one.text) === identity(other.text);

/** Repeats the best search that has categories, once for each, as in "lamp shade in Lighting". */
function withCategories(rows, suggestions, most) {
  const best = suggestions.find((row) => row.categories?.length && !row.url);
  const place = best ? rows.findIndex((row) => isSame(row, best)) : -1;
  if (place < 0) return rows;
  const narrowed = best.categories
    .filter((category) => !isSame({ text: category }, best))
    .slice(0, most)
    .map((category) => ({ ...best, category }));
  return rows.toSpliced(place + 1, 0, ...narrowed);
}

function priceText({ price, currency }, language) {
  if (typeof price !== "number") return;
  const format = currency
    ? { style: "currency", currency }
    : { minimumFractionDigits: price % 1 ? 2 : 0 };
  try {
    return price.toLocaleString(language || undefined, format);
  } catch {
    // The language or the currency is malformed, as "en_US" is.
    return `${price} ${currency ?? ""}`.trim();
  }
}

/** The text, cut at its highlights. They count code points, which a string's indexes do not. */
export function partsOf({ text, highlights }) {
  const characters = [...text];
  const cuts = [0, ...highlights.flat()];
  return cuts
    .map((cut, n) => ({ text: characters.slice(cut, cuts[n + 1]).join(""), matched: n % 2 > 0 }))
    .filter((part) => part.text);
}

function webAddress(address) {
  try {
    const url = new URL(address, document.baseURI);
    if (address && /^https?:$/.test(url.protocol)) return url.href;
  } catch {}
}
