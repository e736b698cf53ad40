// Long lists as one tab stop with arrow keys inside, and moving levels between a column's lines.

const ticked = () => [...document.querySelectorAll(".chip input:checked")];
const itemsOf = (list) => [...list.querySelectorAll("[data-item]")].filter((item) => item.offsetParent);

function enter(list, item) {
  for (const each of list.querySelectorAll("[data-item]")) each.tabIndex = each === item ? 0 : -1;
}

document.addEventListener("focusin", ({ target }) => target.matches("[data-item]") && enter(target.closest("[data-list]"), target));

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!target.matches("[data-item]")) return;
  const items = itemsOf(target.closest("[data-list]"));
  const at = items.indexOf(target);
  const next = items[{ ArrowUp: at - 1, ArrowLeft: at - 1, ArrowDown: at + 1, ArrowRight: at + 1, Home: 0, End: items.length - 1 }[key]];
  if (!next) return;
  event.preventDefault();
  next.focus();
});

// Escape leads back from the side to what is selected in the middle.
document.addEventListener("keydown", ({ target, key }) => {
  if (key !== "Escape" || !target.closest("#side")) return;
  document.querySelector(".node[aria-selected=true], .entry[aria-current=true] [data-item]")?.focus();
});

function filter() {
  const sought = document.getElementById("find-level")?.value.toLowerCase() ?? "";
  for (const level of document.querySelectorAll(".chip")) level.hidden = !level.textContent.toLowerCase().includes(sought);
  for (const list of document.querySelectorAll(".levels")) {
    if (!list.contains(document.activeElement)) enter(list, itemsOf(list)[0]);
  }
}

document.addEventListener("input", ({ target }) => target.id === "find-level" && filter());

// A column that is chosen, added or dropped is brought into view, in the list and in the card.
let shown = null;
document.addEventListener("workbench:drawn", () => {
  filter();
  const toggle = document.querySelector(".entry[aria-current=true] .quiet")?.ariaLabel;
  if (toggle === shown) return;
  shown = toggle;
  for (const part of document.querySelectorAll(".card-frame [aria-current=true]")) part.scrollIntoView({ block: "nearest" });
});

/** `button` is the "Move here" of the line that is to take the ticked levels. */
function regroup(button) {
  const boxes = ticked();
  workbench.send("regroup", { ...JSON.parse(button.dataset.takes), levels: boxes.map((box) => Number(box.value)) });
  for (const box of boxes) box.checked = false;
}

const takerAt = (target) => target.closest?.("#lines tbody")?.querySelector("[data-takes]");
let carried = null;

document.addEventListener("click", ({ target }) => target.dataset.takes && regroup(target));
document.addEventListener("dragstart", (event) => {
  carried = event.target.closest?.(".chip");
  if (carried) event.dataTransfer.setData("text/plain", carried.textContent.trim());
});
document.addEventListener("dragover", (event) => {
  if (!carried) return;
  for (const row of document.querySelectorAll("#lines tbody")) row.classList.toggle("target", row.contains(event.target));
  if (takerAt(event.target)) event.preventDefault();
});
document.addEventListener("drop", (event) => {
  if (!carried || !takerAt(event.target)) return;
  event.preventDefault();
  if (event.target.closest("tbody").contains(carried)) return;
  carried.querySelector("input").checked = true;
  regroup(takerAt(event.target));
});
document.addEventListener("dragend", () => {
  carried = null;
  document.querySelector("#lines .target")?.classList.remove("target");
});
