// The default look. System colours make it follow the page's `color-scheme`.

const icon = (path) =>
  `url("data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 24 24' fill='none' stroke='black' stroke-width='2' stroke-linecap='round' stroke-linejoin='round'><path d='${path}'/></svg>")`;

// A page's reset may zero every padding and border, so rows also have gaps and a least height.
const LOOK = `
foretype-box:where(:not([hidden])) { display: contents; }
.foretype-list, foretype-box:popover-open {
  --_line: var(--foretype-border, color-mix(in srgb, currentColor 16%, transparent));
  --_tint: var(--foretype-active, color-mix(in srgb, currentColor 8%, transparent));
  --_radius: var(--foretype-radius, 12px);
  box-sizing: border-box; margin: 0; padding: 0; border: 0; overscroll-behavior: contain;
  background: var(--foretype-background, Canvas); color: var(--foretype-color, CanvasText);
}
.foretype-list {
  position: absolute; inset: var(--_top) auto auto var(--_left);
  display: flex; flex-wrap: wrap; gap: 1px; overflow: hidden auto;
  width: var(--_width); max-width: var(--_across);
  max-height: min(var(--foretype-max-height, 32em), var(--_down));
  outline: 1px solid var(--_line); outline-offset: -1px; border-radius: var(--_radius);
  box-shadow: var(--foretype-shadow, 0 12px 32px -8px #0004);
  font: var(--foretype-font, inherit); line-height: 1.3; text-align: start; white-space: normal;
}
.foretype-list[hidden] { display: none !important; }
.foretype-list > * { flex: 1 1 15em; min-width: 0; padding: 6px; }
.foretype-suggestions + * { box-shadow: 0 0 0 1px var(--_line); }

.foretype-row {
  display: flex; align-items: center; gap: .65em; box-sizing: border-box; min-height: 2.2em; padding: .4em 0;
  border-radius: calc(var(--_radius) - 5px); color: inherit; text-decoration: none; cursor: pointer;
}
.foretype-row::before, .foretype-row::after { content: ""; }
.foretype-row[aria-selected=true] {
  background: var(--_tint); outline: 2px solid var(--foretype-accent, Highlight); outline-offset: -2px;
}
.foretype-text { flex: 1; min-width: 0; overflow-wrap: anywhere; }
.foretype-match { background: none; color: var(--foretype-match, inherit); font-weight: 700; }
.foretype-corrected, .foretype-category, .foretype-brand { opacity: .75; }
.foretype-corrected { font-size: .85em; line-height: 2.2; text-indent: .75em; }
.foretype-details { display: flex; flex-wrap: wrap; gap: 0 .6em; font-size: .85em; line-height: 1.5; }
.foretype-category { display: inline-block; }
.foretype-price { font-weight: 600; }
.foretype-sold-out { padding: 0 .5em; border-radius: 4px; background: var(--_tint); }
.foretype-row:has(.foretype-sold-out) .foretype-image { opacity: .45; }

.foretype-icon, .foretype-remove::before, .foretype-picture:empty::before {
  content: ""; flex: none; width: 1em; height: 1em; opacity: .55; forced-color-adjust: none;
  background: currentColor; mask: var(--_icon) center / contain no-repeat;
}
.foretype-row { --_icon: ${icon("M21 21l-5.5-5.5M17 10A7 7 0 1 0 3 10a7 7 0 0 0 14 0")}; }
.foretype-row[href] { --_icon: ${icon("M6 18L18 6M8 6h10v10")}; }
.foretype-row:has(.foretype-category) { --_icon: ${icon("M6 4v11h13M15 11l4 4-4 4")}; }
.foretype-row[data-kind=product] { --_icon: ${icon("M3 3h8l10 10-8 8L3 11zM8 8h.01")}; }
.foretype-row[data-kind=history] { --_icon: ${icon("M12 7v5l3 2M21 12A9 9 0 1 0 3 12a9 9 0 0 0 18 0")}; }
.foretype-remove, .foretype-picture { display: grid; place-items: center; flex: none; border-radius: 8px; }
.foretype-remove { --_icon: ${icon("M6 6l12 12M18 6L6 18")}; width: 2.2em; aspect-ratio: 1; margin: -.65em; margin-inline-start: 0; }
.foretype-products .foretype-row { min-height: calc(var(--foretype-image-size, 3.5em) + .8em); }
.foretype-picture {
  width: var(--foretype-image-size, 3.5em); aspect-ratio: 1; overflow: hidden; background: var(--_tint);
}
.foretype-image { width: 100%; aspect-ratio: 1; object-fit: contain; }
.foretype-status { position: fixed; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
@media (hover: hover) { .foretype-row:hover, .foretype-remove:hover { background: var(--_tint); } }
@media (any-pointer: coarse) { .foretype-row { min-height: 44px; } .foretype-remove { width: 44px; } }

foretype-box:popover-open {
  inset: var(--_top) 0 auto; width: auto; height: var(--_down); overflow: hidden;
  display: grid; grid-template: 0 auto minmax(0, 1fr) / 0 minmax(0, 1fr) auto; gap: 8px;
}
foretype-box::backdrop { background: var(--foretype-background, Canvas); }
foretype-box:popover-open > * { grid-area: 2 / 2; min-width: 0; }
foretype-box:popover-open > .foretype-close {
  grid-column: 3; min-width: 5em; min-height: 44px; border: 0; background: none; color: inherit; font: inherit;
}
foretype-box:popover-open > .foretype-list {
  position: static; grid-area: 3 / 1 / 4 / 4; align-content: start;
  width: auto; max-width: none; height: auto; max-height: none;
  outline: 0; border-radius: 0; box-shadow: 0 -1px var(--_line);
}
`;

// Bootstrap styles an input as its group's child, which it no longer is once the element wraps it.
const BOOTSTRAP = `
.input-group > foretype-box { border-radius: var(--bs-border-radius); }
.input-group > foretype-box:not([popover]) > input { flex: 1; min-width: 0; margin-left: inherit !important; border-radius: inherit !important; }
.input-group > foretype-box > :focus { z-index: 5; }
.form-floating > foretype-box > input { height: calc(3.5rem + 2px); padding: 1.625rem .75rem .625rem !important; }
.form-floating > foretype-box:not([popover]) > ::placeholder { opacity: 0 !important; }
.form-floating > foretype-box:has(input:focus, input:not(:placeholder-shown)) ~ label { transform: scale(.85) translate(.15rem, -.5rem); }
`;

// In a layer, the look loses to the page's rules. The last rule excepts those for all links or marks.
const STYLE = `
@layer foretype { ${LOOK} ${BOOTSTRAP} }
foretype-box :where(.foretype-list, .foretype-list *, .foretype-close) { all: revert-layer; }
`;
const LAYER = "@layer foretype;";

let sheet;

/** Unlike a <style>, a constructed sheet is allowed under a strict Content-Security-Policy. */
export function adoptStyle(root) {
  if (!sheet) (sheet = new CSSStyleSheet()).replaceSync(STYLE);
  if (!root.adoptedStyleSheets.includes(sheet)) root.adoptedStyleSheets.push(sheet);
  putLayerFirst(root);
}

/** An adopted sheet comes last, so its layer would beat the page's, unless named before them. */
function putLayerFirst(root) {
  for (const own of root.styleSheets) {
    // A script that fills an empty <style> counts on the positions of its rules.
    if (!own.href && !own.ownerNode.textContent) continue;
    try {
      if (own.cssRules[0]?.cssText !== LAYER) own.insertRule(LAYER);
      return;
    } catch {
      // A sheet from another origin is closed to scripts.
    }
  }
}
