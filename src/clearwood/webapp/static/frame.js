// Sends the page's actions to the server (tab.py), and shows what comes back.

import { forgetDrawn, redraw } from "./redraw.js";

const QUIET_MILLISECONDS = 400; // shorter work shows no progress
const LONGEST_PRESS_MILLISECONDS = 2000;
const byId = (id) => document.getElementById(id);

const waiting = new Map(); // the requests that have no reply yet, by id
let requests = 0;
let screen = null; // the last that the server sent
let saidAt = null; // the revision that the message at the foot is about
let step = null; // how far the server's work has come
let upload = null; // the XMLHttpRequest under way
let timer = null;
let released = Promise.resolve(); // settles when no button is held down
let isDrawing = false; // a field that is replaced while someone types in it reports a change

document.documentElement.lang = "en";

// Requests and replies

function send(name, args = {}, source = null) {
  const request = { name, arguments: args, view: screen?.view, revision: screen?.revision };
  const key = JSON.stringify(request);
  const twin = [...waiting.values()].find((each) => each.key === key);
  if (twin && !["undo", "redo", "select", "show", "choose"].includes(name)) return twin.reply; // a double click
  const entry = { key, name, source };
  entry.reply = new Promise((resolve) => (entry.resolve = resolve));
  waiting.set(++requests, entry);
  Shiny.setInputValue("request", { id: requests, ...request }, { priority: "event" });
  showProgress();
  return entry.reply;
}

// A script's actions go in turn, so that a held key's next edit is not stale for its last one.
let queue = Promise.resolve();
window.workbench = {
  send: (name, args) => (queue = queue.then(() => send(name, args))),
  select: (selected) => send("select", selected),
};

function show(next, sent) {
  const fresh = next.view !== screen?.view;
  screen = next;
  document.title = next.title;
  sessionStorage.setItem(location.pathname, JSON.stringify(next.kept));
  byId("middle").setAttribute("aria-label", next.view);
  if (fresh) forgetDrawn();
  isDrawing = true;
  const changed = Object.entries(next.parts).map(([id, html]) =>
    redraw(byId(id), html, { fresh: fresh && id !== "header", sent }),
  );
  isDrawing = false;
  for (const part of changed.filter(Boolean)) {
    document.dispatchEvent(new CustomEvent("workbench:drawn", { detail: { part } }));
  }
}

function answered(reply) {
  const entry = waiting.get(reply.id);
  const isQuiet = !entry || ["connect", "select", "cancel"].includes(entry.name);
  if (!reply.ok) forgetDrawn();
  if (reply.screen) show(reply.screen, reply.ok && !isQuiet ? entry.source : null);
  if (!isQuiet) say(reply);
  else if (saidAt && saidAt !== screen.revision) say({}); // the model was changed elsewhere
  if (reply.download) {
    Object.assign(document.createElement("a"), { href: `download/${reply.download}`, download: "" }).click();
  }
  waiting.delete(reply.id);
  showProgress();
  entry?.resolve(reply);
}

function say({ ok, message, warnings = [], screen: about }) {
  saidAt = about?.revision;
  const line = (text, className) => Object.assign(document.createElement("p"), { textContent: text, className });
  const lines = warnings.map((warning) => line(warning, "warned"));
  if (message) lines.unshift(line(message, ok ? "done" : "refused"));
  byId("message").replaceChildren(...lines);
}

// Progress

function showProgress() {
  const isBusy = Boolean(waiting.size || step || upload);
  document.documentElement.dataset.state = isBusy ? "busy" : "ready";
  const { label = "Working", done, total } = upload?.step ?? step ?? {};
  if (byId("step").textContent !== `${label}…`) byId("step").textContent = `${label}…`;
  if (total > 0) byId("bar").value = done / total;
  else byId("bar").removeAttribute("value");
  byId("cancel").hidden = !step && !upload;
  if (isBusy) timer ??= setTimeout(() => (byId("progress").hidden = false), QUIET_MILLISECONDS);
  else {
    clearTimeout(timer);
    timer = null;
    byId("progress").hidden = true;
  }
}

// Uploads. The server answers with a key, which then stands for the file in an action.

async function sendFiles(input) {
  if (!input.files.length || upload) return;
  const files = {};
  try {
    for (const file of [...input.files]) files[await uploaded(file)] = file.name;
    send(input.dataset.action, { files });
  } catch (reply) {
    say(reply);
  }
  upload = null;
  input.value = "";
  showProgress();
}

function uploaded(file) {
  return new Promise((resolve, reject) => {
    const request = (upload = new XMLHttpRequest()); // fetch() reports no progress
    request.upload.onprogress = ({ loaded, total }) => {
      request.step = { label: `Opening ${file.name}`, done: loaded, total };
      showProgress();
    };
    request.onabort = () => reject({ ok: true, message: "Cancelled. Nothing was changed." });
    request.onerror = () => reject({ ok: false, message: `${file.name} could not be uploaded.` });
    request.onload = () =>
      request.status === 200 ? resolve(request.responseText) : reject({ ok: false, message: request.responseText });
    request.open("POST", "upload");
    request.send(file);
    showProgress();
  });
}

// What the attributes of view.py mean

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  return field.type === "select-multiple" ? [...field.selectedOptions].map((each) => each.value) : field.value;
}

async function act(element, more = {}) {
  if (element.getAttribute("aria-disabled") === "true") return;
  if (element.dataset.action === "cancel" && upload) return upload.abort();
  const source = element.matches("form, input, select, textarea") ? element : null;
  // Leaving a field to press a button sends the field's edit, which the button must follow.
  const typed = [...waiting.values()].findLast((each) => each.source?.matches("input") && each.source !== element);
  const isPress = !source || source.matches("form");
  if (typed && isPress && !["cancel", "show"].includes(element.dataset.action) && !(await typed.reply).ok) return;
  send(element.dataset.action, { ...JSON.parse(element.dataset.arguments), ...more }, source);
}

function clickable(target) {
  const element = target.closest?.("[data-action], button, a, input, select, textarea, summary");
  return element?.matches("[data-action]:not(form, input, select, textarea)") ? element : null;
}

document.addEventListener("click", (event) => {
  const { target } = event;
  if (event.defaultPrevented) return;
  if (target.dataset.opens) byId(target.dataset.opens).showModal();
  if ("closes" in target.dataset) target.closest("dialog").close();
  if (target.id === "reload") location.reload();
  const element = clickable(target);
  if (element) act(element);
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const fields = [...event.target.elements].filter(
    (field) =>
      field.name &&
      !field.disabled &&
      (field.type !== "radio" || field.checked) &&
      (!field.matches("button") || field === event.submitter),
  );
  const values = Object.fromEntries(fields.map((field) => [field.name, valueOf(field)]));
  if (event.target.hasAttribute("data-action")) act(event.target, values);
});

document.addEventListener("change", ({ target }) => {
  if (!target.dataset.action || isDrawing) return;
  if (target.type === "file") sendFiles(target);
  else act(target, { [target.dataset.action === "select" ? target.name : "value"]: valueOf(target) });
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
  const isTyping = target.matches("textarea, input:not([type=checkbox], [type=radio], [type=file], [type=range])");
  if ((event.ctrlKey || event.metaKey) && /^[zy]$/i.test(key)) {
    if (isTyping && target.value !== target.defaultValue) return; // the field's own undo
    event.preventDefault();
    byId(event.shiftKey || /y/i.test(key) ? "redo" : "undo")?.click();
  } else if (target.matches("#header [role=tab]") && /^(Arrow(Left|Right)|Home|End)$/.test(key)) {
    const tabs = [...target.parentElement.children];
    const at = tabs.indexOf(target);
    const next = tabs.at({ ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[key]);
    next.focus();
    next.click();
  } else if ((key === "Enter" || key === " ") && clickable(target) === target && !target.matches("button, a")) {
    event.preventDefault();
    act(target);
  }
});

// A button that was replaced between the press and the release would get no click.
document.addEventListener("pointerdown", ({ target }) => {
  if (!target.closest("button")) return;
  released = Promise.all([
    released,
    new Promise((resolve) => {
      addEventListener("pointerup", () => setTimeout(resolve), { once: true });
      setTimeout(resolve, LONGEST_PRESS_MILLISECONDS);
    }),
  ]);
});

// A file dropped beside its box would replace the page.
for (const name of ["dragover", "drop"]) {
  document.addEventListener(name, (event) => {
    if (event.dataTransfer.types.includes("Files") && event.target.type !== "file") event.preventDefault();
  });
}

// The connection

Shiny.addCustomMessageHandler("notice", (notice) => say(notice));
Shiny.addCustomMessageHandler("reply", (reply) => void released.then(() => answered(reply)));
Shiny.addCustomMessageHandler("progress", (progress) => {
  step = progress.step;
  showProgress();
});
Shiny.initializedPromise.then(() => send("connect", JSON.parse(sessionStorage.getItem(location.pathname)) ?? {}));
$(document).on("shiny:disconnected", () => byId("lost").showModal());
byId("lost").addEventListener("cancel", (event) => event.preventDefault());
