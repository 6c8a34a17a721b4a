// From rows to the elements of the list.

/** The list's children: a group of suggestions and one of products, where they have rows. */
export function drawGroups(rows, listId, settings) {
  const group = (name, label) => make("div", name, { role: "group", "aria-label": label });
  const groups = {
    suggestions: group("suggestions", settings.labelSuggestions),
    products: group("products", settings.labelProducts),
  };
  const firstCorrected = rows.find((row) => row.corrected);
  rows.forEach((row, index) => {
    const parent = groups[row.group];
    if (row === firstCorrected) {
      parent.append(make("div", "corrected", { "aria-hidden": true }, settings.labelCorrected));
    }
    parent.append(drawRow(row, `${listId}-${index}`, settings));
  });
  return Object.values(groups).filter((element) => element.firstChild);
}

function drawRow(row, id, settings) {
  const isRecent = row.kind === "history";
  const attributes = {
    id,
    role: "option",
    "data-kind": row.kind,
    "data-match": row.match,
    "aria-description": isRecent ? settings.labelHistory : row.corrected && settings.labelCorrected,
    ...(row.url && { href: row.url, tabindex: -1 }),
  };
  return make(
    row.url ? "a" : "div",
    "row",
    attributes,
    row.group === "products" ? drawPicture(row) : make("span", "icon"),
    drawText(row, settings),
    // No button, as an option may hold no control. The keyboard has Delete.
    isRecent && make("span", "remove", { "aria-hidden": true, title: settings.labelRemove }),
  );
}

function drawPicture(row) {
  const image = row.image && make("img", "image", { src: row.image, alt: "" });
  if (image) image.onerror = () => image.remove();
  return make("span", "picture", {}, image);
}

function drawText(row, { labelCategory, labelSoldOut }) {
  const words = row.parts.map(({ text, matched }) =>
    matched ? make("mark", "match", {}, text) : text,
  );
  // The space keeps the words apart for a screen reader.
  const note = (name, text) => (text ? [" ", make("bdi", name, {}, text)] : []);
  const details = [
    ...note("price", row.priceText),
    ...note("brand", row.brand),
    ...note("sold-out", row.in_stock === false && labelSoldOut),
  ];
  return make(
    "span",
    "text",
    {},
    make("bdi", "words", {}, ...words),
    ...note("category", row.category && labelCategory.replace("{category}", () => row.category)),
    details.length && make("span", "details", {}, ...details),
  );
}

/** A string among the children becomes text, never markup. What is false or missing is left out. */
export function make(tag, name, attributes = {}, ...children) {
  const element = document.createElement(tag);
  element.className = `foretype-${name}`;
  for (const [key, value] of Object.entries(attributes)) {
    if (value || value === "") element.setAttribute(key, value);
  }
  element.append(...children.filter(Boolean));
  return element;
}
