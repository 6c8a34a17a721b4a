// Where the list goes. It is in the browser's top layer, so nothing in the page clips or covers it.

const GAP = 6;
/** With less room than this below the input, the list opens on the roomier side. */
const ENOUGH_ROOM = 200;

/** Puts the list by the input, within the part of the page that a keyboard or a zoom leaves. */
export function placeList(list, input) {
  const view = visualViewport;
  const rectangle = input.getBoundingClientRect();
  const style = getComputedStyle(list);
  // In the page's coordinates: browsers differ on those of the viewport while a keyboard is up.
  const top = rectangle.top + scrollY - GAP;
  const bottom = rectangle.bottom + scrollY + GAP;
  const left = rectangle.left + scrollX;
  const above = top - view.pageTop - GAP;
  const below = view.pageTop + view.height - bottom - GAP;
  const opensUp = below < ENOUGH_ROOM && above > below;

  const wanted = style.getPropertyValue("--foretype-width") || "max(100%, 16em)";
  const ofInput = (percent) => `${(parseFloat(percent) * input.offsetWidth) / 100}px`;
  list.style.setProperty("--_width", wanted.replace(/[\d.]+%/g, ofInput));
  setPixels(list, { across: view.width - 2 * GAP, down: opensUp ? above : below });

  const { width, height } = list.getBoundingClientRect();
  const start = style.direction === "rtl" ? left + rectangle.width - width : left;
  const furthest = view.pageLeft + view.width - GAP - width;
  setPixels(list, {
    top: opensUp ? top - height : bottom,
    left: Math.max(view.pageLeft + GAP, Math.min(start, furthest)),
  });
}

/** Makes the element fill what the keyboard leaves of the screen. */
export function fillScreen(element) {
  setPixels(element, { top: visualViewport.offsetTop, down: visualViewport.height });
}

/** As variables, so that the page's own styles can still overrule the result. */
function setPixels(element, lengths) {
  for (const [name, length] of Object.entries(lengths)) {
    element.style.setProperty(`--_${name}`, `${length / (element.currentCSSZoom ?? 1)}px`);
  }
}
