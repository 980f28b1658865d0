
// Selecting and marking messages. Three rules hold:
// - A key acts only on a row that is in view, and the selection survives Back and reload.
// - Marks are sent in order, and none is dropped when the person leaves the page.
// - What is said about a mark comes from the server.

const rows = () => [...main.querySelectorAll(".row")];
const current = () => main.querySelector(".row.current");
const queue = []; // the marks that have no answer yet; the first has been sent
let whenSaved = null; // where the person wanted to go meanwhile

// Kept for this tab: the selection on each list, and each ledger's marks for `u` to take back in turn.
const memory = {
  get: (key, otherwise) => JSON.parse(sessionStorage.getItem(document.body.dataset.ledger + key)) ?? otherwise,
  set: (key, value) => sessionStorage.setItem(document.body.dataset.ledger + key, JSON.stringify(value)),
};
const thisList = () => location.pathname + location.search;

function select(row, focus = true) {
  if (!row) return;
  current()?.classList.remove("current");
  row.classList.add("current");
  memory.set(thisList(), { id: row.id, index: rows().indexOf(row) });
  if (!focus) return;
  row.querySelector(".subject").focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}

function step(by) {
  select(rows()[rows().indexOf(current()) + by] ?? current());
}

function inView(row) {
  const { top, bottom } = row.querySelector(".subject").getBoundingClientRect();
  return top >= 0 && bottom <= innerHeight;
}

// A row that has been marked elsewhere has moved away. The one now in its place is the next to look at.
function restoreSelection() {
  const returning = location.hash || ["back_forward", "reload"].includes(performance.getEntriesByType("navigation")[0]?.type);
  const saved = returning && memory.get(thisList());
  if (saved) select(document.getElementById(saved.id) ?? rows()[saved.index] ?? rows().at(-1));
  else select(rows()[0], false);
}

function markOf(form, action) {
  const { id, batch } = Object.fromEntries(new FormData(form));
  return { url: form.getAttribute("action"), id, action, ...(action === "undo" && batch && { batch }) };
}

const rowOf = (mark) => rows().find((row) => row.querySelector("form").getAttribute("action") === mark.url);

function post({ url, ...given }) {
  return request(url, { method: "POST", body: new URLSearchParams({ ...given, answer: "row" }), keepalive: true });
}

async function save(mark) {
  const page = await post(mark);
  const said = page.getElementById("said");
  const marks = memory.get("marks", []).filter(({ batch }) => batch !== mark.batch);
  if (said.dataset.batch) marks.push({ ...mark, action: "undo", batch: said.dataset.batch });
  memory.set("marks", marks.slice(-100));
  const [list, row] = [main.querySelector(".rows"), page.querySelector(".row")];
  if (list) {
    const old = document.getElementById(row.id);
    const [wasCurrent, hadFocus] = [old && old === current(), old?.contains(document.activeElement)];
    if (old) old.replaceWith(row);
    else list.prepend(row); // undone after it had left the list
    if (wasCurrent || mark.action === "undo") select(row, hadFocus || mark.action === "undo");
    document.getElementById("learning").replaceWith(page.getElementById("learning"));
  } else await refresh();
  say(said.textContent);
}

// Which mark is the last is known only once those before it in the queue have been saved.
function lastMark(fallback) {
  const marks = memory.get("marks", []);
  const last = marks.pop();
  memory.set("marks", marks);
  return last ?? fallback;
}

async function enqueue(mark) {
  if (mark.url) rowOf(mark)?.setAttribute("aria-busy", "true");
  if (queue.push(mark) > 1) return;
  const failures = [];
  for (; queue.length; queue.shift()) {
    const next = queue[0].url ? queue[0] : lastMark(queue[0].fallback);
    try {
      if (next) await save(next);
      else say("There is no mark to undo.");
    } catch (error) {
      failures.push(error.message);
      rowOf(next)?.removeAttribute("aria-busy");
      rowOf(next)?.classList.add("failed");
    }
  }
  const go = whenSaved;
  whenSaved = null;
  if (failures.length) say(`${failures.length} not saved. ${failures.at(-1)}`, 30);
  else go?.();
}

function press(action) {
  const row = current();
  const form = row ? inView(row) && row.querySelector("form") : main.querySelector(".marking");
  if (action === "undo") {
    const own = form?.querySelector?.("[value=undo]") && markOf(form, action);
    if (row) enqueue({ fallback: own });
    else if (form) enqueue(own || markOf(form, action));
  } else if (form) {
    enqueue(markOf(form, action));
    step(1);
  } else if (row) {
    select(row);
    say("Nothing was marked, because the selected message was out of view. Here it is.");
  }
}

const keys = {
  j: () => step(1),
  k: () => step(-1),
  ArrowDown: () => step(1),
  ArrowUp: () => step(-1),
  h: () => press("ham"),
  s: () => press("spam"),
  u: () => press("undo"),
  n: () => main.querySelector("[rel=next]")?.click(),
  "/": () => main.querySelector("[type=search]")?.select(),
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Escape") return select(current());
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, textarea, select")) return;
  if (key === "Enter" && [document.body, main].includes(target)) return current()?.querySelector(".subject").click();
  if (!Object.hasOwn(keys, key) || !main.querySelector(key.startsWith("Arrow") ? ".row" : ".marking, [type=search]")) return;
  event.preventDefault();
  if (!(event.repeat && "hsu".includes(key))) keys[key](); // a key held down must not teach a whole page
});

for (const type of ["focusin", "click"]) {
  main.addEventListener(type, (event) => select(event.target.closest(".row"), false));
}

// Our own links and forms wait for the queue, so that the next page shows every mark.
function holdUntilSaved(event, go) {
  if (!queue.length) return;
  event.preventDefault();
  whenSaved = go;
  say(`Saving ${queue.length} more first…`, 60);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) holdUntilSaved(event, () => location.assign(link.href));
});

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (!form.matches(".marking")) return holdUntilSaved(event, () => form.requestSubmit(submitter));
  event.preventDefault();
  enqueue(markOf(form, submitter.value));
});

// Back, reload and closing the tab cannot wait. The rest of the queue is sent at once, in no sure order,
// so the browser asks first if the order matters.
function sendTheRest() {
  for (const mark of queue.splice(1)) if (mark.url) save(mark).catch((error) => say(error.message, 30));
}
addEventListener("beforeunload", (event) => {
  const urls = queue.map(({ url }) => url);
  if (queue.length > 1 && (urls.includes(undefined) || new Set(urls).size < urls.length)) event.preventDefault();
  else sendTheRest();
});
addEventListener("pagehide", sendTheRest); // phones may skip `beforeunload`

history.scrollRestoration = rows().length ? "manual" : "auto"; // on a list, the selection decides
restoreSelection();
