// What every page has: notices, requests, dropped files and the Ledger's confirmation.
// Every form also works without a script.
"use strict";

const main = document.querySelector("main");
const REFIT_POLL_MS = 1500;
let toastTimer;

function say(text, seconds = 8) {
  const toast = document.getElementById("toast");
  toast.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.textContent = ""), seconds * 1000);
}

// Fetch a page, or throw the cause that it gives. The server has escaped whatever came from mail.
async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("hamwise does not answer. Is it still running?");
  });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Error(page.getElementById("cause")?.textContent ?? `Error ${response.status}.`);
  return page;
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

// A confirmation closes on Escape, and as soon as the focus goes to anything that it might cover.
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
