// A page as a React user would write it. The tests check its types, then build and run it.

import { StrictMode, useState } from "react";
import { createRoot } from "react-dom/client";
import { useForetype } from "foretype/react";
import { type Answer, SearchHistory, partsOf } from "foretype";

function Search({ endpoint }: { endpoint: string }) {
  const [text, setText] = useState("");
  const [isOffice, setOffice] = useState(false);
  const [log, setLog] = useState<string[]>([]);
  const { inputRef, rows, listProps, rowProps, statusProps } = useForetype({
    endpoint,
    debounce: 0,
    timeout: 60_000,
    filters: isOffice ? "category:office" : [],
    history: "off",
    market: "de",
    picks: true,
    onPick: ({ row, query }) => setLog((log) => [...log, `picked ${row.text} for ${query}`]),
    onSubmit: ({ query }) => setLog((log) => [...log, `submitted ${query}`]),
  });
  function submit(event: { preventDefault(): void }) {
    event.preventDefault();
    setLog((log) => [...log, `searched ${text}`]);
  }
  return (
    <form onSubmit={submit}>
      <input
        ref={inputRef}
        name="q"
        aria-label="Search"
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <ul {...listProps}>
        {rows.map((row, index) => (
          <li key={index} {...rowProps(index)}>
            {row.parts.map((part, n) =>
              part.matched ? <mark key={n}>{part.text}</mark> : part.text,
            )}
          </li>
        ))}
      </ul>
      <div {...statusProps} />
      <label>
        <input type="checkbox" onChange={(event) => setOffice(event.target.checked)} /> Office
      </label>
      <p>{log.join(", ")}</p>
    </form>
  );
}

const main = document.querySelector<HTMLElement>("#app")!;
const root = createRoot(main);
root.render(
  <StrictMode>
    <Search endpoint={main.dataset.endpoint!} />
  </StrictMode>,
);
Object.assign(window, { root });

export function typesAlone(box = document.createElement("foretype-box")) {
  box.addEventListener("foretype-answer", ({ detail }) =>
    partsOf((detail satisfies Answer).products[0]),
  );
  new SearchHistory().enabled = false;
  // @ts-expect-error: filters are text
  box.filters = [1];
}
