// What every page has: notices, requests, forms, dropped files and the Ledger's confirmation.
// Every form also works without a script.
"use strict";

const main = document.querySelector("main");
const REFIT_POLL_MS = 1500;
const FADE_MS = 600; // as in frame.css
const toast = document.getElementById("toast");
let toastTimer;

// Kept for this tab, and apart for each ledger.
const memory = {
  get: (key, otherwise) => JSON.parse(sessionStorage.getItem(document.body.dataset.ledger + key)) ?? otherwise,
  set: (key, value) => sessionStorage.setItem(document.body.dataset.ledger + key, JSON.stringify(value)),
};

function say(text, seconds = 8) {
  toast.textContent = text;
  toast.classList.remove("fading");
  clearTimeout(toastTimer);
  toastTimer = setTimeout(dismiss, seconds * 1000);
}

function dismiss() {
  toast.classList.add("fading");
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.textContent = ""), FADE_MS);
}
toast.addEventListener("click", dismiss);

// Fetch a page, or throw the cause that it gives. The server has escaped whatever came from mail.
async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("hamwise does not answer. Is it still running?");
  });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.ok) return page;
  const otherwise = response.status === 401 ? "You are signed out. Reload the page to sign in." : `hamwise could not do that (status ${response.status}).`;
  const isFinal = [400, 404, 409].includes(response.status); // trying again would not help
  throw Object.assign(new Error(page.getElementById("cause")?.textContent ?? otherwise), { isFinal });
}

function show(page) {
  main.replaceChildren(...page.querySelector("main").childNodes);
}

// Draw the page again, and keep doing so for as long as it says that a refit is under way.
async function refresh() {
  const [page, focused] = [await request(location.href), document.activeElement.closest(".marking button")];
  // Marks must not go to the ledger of someone who has signed in since, in another tab.
  if (page.body.dataset.ledger !== document.body.dataset.ledger) return location.reload();
  show(page);
  if (focused) main.querySelector(`.marking [value=${focused.value}]`)?.focus();
  followRefit();
}

function followRefit() {
  if (main.querySelector("#refitting")) setTimeout(() => refresh().catch(() => {}), REFIT_POLL_MS);
}
followRefit();

document.addEventListener("change", (event) => {
  if (event.target.matches("select[name=day]")) event.target.form.requestSubmit();
});

// A page that the browser kept for Back may be out of date, and so may the choices that it puts back in a form.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted && !location.pathname.startsWith("/why")) location.reload();
  else main.querySelector("[role=search]")?.reset();
});

// Reloading a page that reports an error must not send the form again.
if (document.getElementById("cause")) history.replaceState(null, "", location.href);

// The second half of a double tap neither acts nor takes the focus: by then another button may be under the finger.
for (const type of ["mousedown", "click"]) {
  document.addEventListener(type, (event) => {
    if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
  }, true);
}

// After a form the person is where they were: at the item that they acted on, or else at the next that is left.
document.addEventListener("submit", ({ target: form, submitter }) => {
  if (form.method !== "post" || form.matches(".marking")) return;
  const item = form.querySelector("input[id]") ?? (submitter ?? form).closest("[id]");
  const siblings = [...(item?.parentElement.children ?? [])];
  const at = siblings.indexOf(item);
  const ids = [...siblings.slice(at), ...siblings.slice(0, at).reverse()].map(({ id }) => id).filter(Boolean);
  memory.set("place", { ids, top: item?.getBoundingClientRect().top });
});

function returnToPlace() {
  const [notice, place] = [document.getElementById("notice"), memory.get("place")];
  memory.set("place", null);
  if (!notice) return;
  const found = place?.ids.map((id) => document.getElementById(id)).find(Boolean);
  const item = found && found !== main ? found : notice;
  if (!item.matches("input")) item.tabIndex = -1;
  item.focus({ preventScroll: true });
  if (item !== notice) scrollBy(0, item.getBoundingClientRect().top - Math.max(place.top, notice.offsetHeight + 24));
}
returnToPlace();

// A confirmation is brought into view as it opens.
main.addEventListener("toggle", ({ target }) => {
  if (target.matches(".confirm[open]")) target.querySelector("form").scrollIntoView({ block: "nearest" });
}, true);

// It closes on Escape, and as soon as the focus goes to anything that it might cover.
const confirmations = () => document.querySelectorAll("details.confirm[open]");
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  for (const open of confirmations()) {
    open.open = false;
    open.querySelector("summary").focus();
  }
});
for (const type of ["focusin", "click"]) {
  document.addEventListener(type, ({ target }) => {
    if (type === "focusin" && target === main) return; // Safari does not focus a button that is clicked
    for (const open of confirmations()) open.open = open.contains(target);
  });
}

async function explain(file) {
  if (!file) return;
  const options = { method: "POST", body: file, headers: { "Content-Type": "message/rfc822" } };
  try {
    show(await request(`/why/file${location.search}`, options));
    main.focus();
  } catch (error) {
    say(error.message, 20);
  }
}

if (location.pathname.startsWith("/why")) {
  main.addEventListener("change", (event) => explain(event.target.files?.[0]));
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      main.classList.toggle("dropping", type === "dragover");
      if (type === "drop") explain(event.dataTransfer.files[0]);
    });
  }
}
