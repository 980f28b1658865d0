
// Selecting and marking messages. Four rules hold:
// - The selection and an undo follow a message, and never a place in the list.
// - A key acts only on a row that is in view, and the selection survives Back and reload.
// - Marks are sent in order, and none is dropped when the person leaves the page.
// - What is said about a mark comes from the server.

const DOUBLE_TAP_MS = 600;
const rows = () => [...main.querySelectorAll(".row")];
const current = () => main.querySelector(".row.current");
const queue = []; // the marks that have no answer yet; the first has been sent
let whenSaved = null; // where the person wanted to go meanwhile
let lastTap = {};

const thisList = () => location.pathname + location.search;

function select(row, focus = true) {
  if (!row) return;
  current()?.classList.remove("current");
  row.classList.add("current");
  const ids = rows().map(({ id }) => id);
  memory.set(thisList(), { ids, at: ids.indexOf(row.id) });
  if (!focus) return;
  row.querySelector(".subject").focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}

function step(by) {
  select(rows()[rows().indexOf(current()) + by] ?? current());
}

function inView(row) {
  const { top, bottom } = row.querySelector(".subject").getBoundingClientRect();
  const covered = toast.textContent && !toast.matches(".fading") ? toast.getBoundingClientRect().top : innerHeight;
  return top >= 0 && bottom <= covered;
}

// A message that has been marked may have left the list. Then the next one that is not yet reviewed is selected.
function reselect() {
  const { ids, at } = memory.get(thisList(), { ids: [], at: 0 });
  const unreviewed = rows().filter((row) => !row.querySelector(".learned"));
  const next = ids.slice(at).map((id) => unreviewed.find((row) => row.id === id)).find(Boolean);
  select(document.getElementById(ids[at]) ?? next ?? unreviewed.find(({ id }) => !ids.includes(id)) ?? unreviewed[0] ?? rows()[0]);
}

function markOf(form, action) {
  const { id, batch } = Object.fromEntries(new FormData(form));
  const url = form.getAttribute("action");
  return { url, row: `m${url.match(/\d+/)}`, id, action, ...(action === "undo" && batch && { batch }) };
}

const rowOf = (mark) => document.getElementById(mark.row);

// For `u` to take back in turn. A mark that failed or changed nothing has no batch, and stops `u` once.
function keepMark(mark, batch) {
  memory.set("marks", [...memory.get("marks", []), { ...mark, action: "undo", batch }].slice(-100));
}

async function save(mark) {
  const { url, row: _, ...given } = mark;
  const address = url.replace(/&once=\w+/, ""); // the queue sends a mark once; the same mark again is meant
  let page;
  try {
    page = await request(address, { method: "POST", body: new URLSearchParams({ ...given, answer: "row" }), keepalive: true });
  } catch (error) {
    if (mark.action !== "undo") keepMark(mark);
    else if (error.isFinal) forgetMark(mark);
    throw error;
  }
  const [said, row, old] = [page.getElementById("said"), page.querySelector(".row"), rowOf(mark)];
  if (mark.action === "undo") forgetMark(mark);
  else keepMark(mark, said.dataset.batch);
  if (old) {
    const [wasCurrent, hadFocus] = [old === current(), old.contains(document.activeElement)];
    old.replaceWith(row);
    if (wasCurrent || mark.action === "undo") select(row, hadFocus || mark.action === "undo");
    document.getElementById("learning").replaceWith(page.getElementById("learning"));
  } else {
    await refresh(); // only the server knows whether the message belongs in this list
    if (rowOf(mark)) select(rowOf(mark));
    else if (rows().length) reselect();
  }
  say(said.textContent);
}

function forgetMark(mark) {
  memory.set("marks", memory.get("marks", []).filter(({ batch }) => batch !== mark.batch));
}

// What `u` undoes is known only once the marks before it in the queue have been saved.
async function undoLast({ fallback, only }) {
  const marks = memory.get("marks", []);
  const last = only && marks.at(-1)?.row !== only ? null : marks.at(-1);
  if (last && !last.batch) {
    memory.set("marks", marks.slice(0, -1));
    say("Nothing was undone, because the last mark changed nothing.");
  } else if (last ?? fallback) await save(last ?? fallback);
  else say("There is no mark to undo.");
}

async function enqueue(mark) {
  if (mark.url) rowOf(mark)?.setAttribute("aria-busy", "true");
  if (queue.push(mark) > 1) return;
  const failures = [];
  for (; queue.length; queue.shift()) {
    const [next] = queue;
    try {
      await (next.url ? save(next) : undoLast(next));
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
    const own = form && markOf(form, action);
    enqueue({ fallback: own?.batch && own, only: !row && own?.row });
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
  const [mark, before] = [markOf(form, submitter.value), lastTap];
  lastTap = { what: mark.row + mark.action, time: event.timeStamp };
  const isWaiting = queue.at(-1)?.row === mark.row && queue.at(-1).action === mark.action;
  if (!isWaiting && !(before.what === lastTap.what && lastTap.time - before.time < DOUBLE_TAP_MS)) enqueue(mark);
});

// Back, reload and closing the tab cannot wait. The rest of the queue is sent at once, in no sure order,
// so the browser asks first if the order matters.
function sendTheRest() {
  for (const mark of queue.splice(1)) if (mark.url) save(mark).catch((error) => say(error.message, 30));
}
addEventListener("beforeunload", (event) => {
  const ids = queue.map(({ row }) => row);
  if (queue.length > 1 && (ids.includes(undefined) || new Set(ids).size < ids.length)) event.preventDefault();
  else sendTheRest();
});
addEventListener("pagehide", sendTheRest); // phones may skip `beforeunload`

history.scrollRestoration = rows().length ? "manual" : "auto"; // on a list, the selection decides
if (location.hash || ["back_forward", "reload"].includes(performance.getEntriesByType("navigation")[0]?.type)) reselect();
else select(rows()[0], false);
