// Every page works without this. It keeps #live up to date while an editor types, or while the
// server is still working something out.

const TYPING_MS = 120;
const PENDING_MS = 500;

const status = Object.assign(document.createElement("p"), { className: "unseen", role: "status" });
document.querySelector("main").append(status);
let request, timer;

async function refresh(url) {
  request?.abort();
  request = new AbortController();
  try {
    const response = await fetch(url, { signal: request.signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.querySelector("#live");
    if (!fresh) return location.assign(url); // signed out, or an error to show
    document.querySelector("#live").replaceWith(fresh);
    history.replaceState(null, "", url);
    if (!waitForMore()) status.textContent = fresh.dataset.says ?? "";
  } catch (error) {
    if (error.name === "AbortError") return;
    const fault = { className: "fault", role: "alert", textContent: "The console does not answer." };
    document.querySelector("#live").replaceChildren(Object.assign(document.createElement("p"), fault));
  }
}

function waitForMore() {
  const isPending = document.querySelector("#live[data-pending]");
  return isPending && setTimeout(refresh, PENDING_MS, location.href);
}

addEventListener("input", ({ target: { form } }) => {
  if (!form?.matches("[data-live]")) return;
  const fields = new URLSearchParams(new FormData(form));
  for (const [name, value] of fields) {
    const copy = document.querySelector(`[data-with="${form.id}"] [name="${name}"]`);
    if (copy) copy.value = value;
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, TYPING_MS, `${location.pathname}?${fields}`);
});
addEventListener("submit", () => {
  clearTimeout(timer);
  request?.abort(); // a late preview would change the address while the form is on its way
});
waitForMore();
