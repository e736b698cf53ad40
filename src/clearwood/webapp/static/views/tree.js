// Pans and zooms the tree, and moves the selection in it. tree.css does the layout.

const MARGIN = 20;
const READABLE = 0.75; // a tree that fits only smaller than this opens at its root instead
const OVERVIEW = 0.65; // smaller than this, nodes are labelled bars, and only height shrinks
const VAST = 0.2; // one that fits only smaller than this opens whole, as an overview
const LARGEST = 2;
const DRAG_PIXELS = 4;
const NODE_PIXELS = 48; // half the height of the tallest
const PAN_PIXELS = 80;

const byId = (id) => document.getElementById(id);
const chosen = () => byId("tree").querySelector("[aria-selected=true]");
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const view = { x: 0, y: 0, zoom: 1, followsTree: true };
let anchor = null; // the selected node, and where it was last seen
let press = null;

/** The zoom at which the tree just fills the window, across and down. */
function room() {
  const [frame, tree] = [byId("tree-window"), byId("tree")];
  return {
    across: (frame.clientWidth - 2 * MARGIN) / tree.offsetWidth,
    down: (frame.clientHeight - 2 * MARGIN) / tree.offsetHeight,
  };
}

const widthZoom = () => Math.max(view.zoom, Math.min(OVERVIEW, room().across));

function boxOf(node) {
  const [box, frame] = [node.getBoundingClientRect(), byId("tree-window").getBoundingClientRect()];
  return new DOMRect(box.x - frame.x, box.y - frame.y, box.width, box.height);
}

/** Where a subtree's band has its middle, down the tree, and likewise for those within it. */
function measure(item, top) {
  const list = item.querySelector(":scope > ul");
  const children = [...(list?.children ?? [])].map((child) => measure(child, top + item.offsetTop + list.offsetTop));
  return { item, children, middle: top + item.offsetTop + item.offsetHeight / 2 };
}

/** A parent lies midway between its children, but slides between them to stay in the window. */
function slide(band, top, bottom) {
  if (!band.children.length) return band.middle;
  const ends = band.children.map((child) => slide(child, top, bottom));
  const y = clamp(clamp((ends[0] + ends.at(-1)) / 2, top, bottom), ends[0], ends.at(-1));
  band.item.style.setProperty("--slide", `${Math.round(y - band.middle)}px`);
  return y;
}

function show() {
  const [tree, across] = [byId("tree"), widthZoom()];
  tree.style.transform = `translate(${view.x}px, ${view.y}px) scale(${across}, ${view.zoom})`;
  tree.classList.toggle("overview", view.zoom < OVERVIEW);
  tree.style.setProperty("--across", across);
  tree.style.setProperty("--down", view.zoom);
  tree.style.setProperty("--hair-x", `${Math.max(1, 1 / across).toFixed(0)}px`);
  tree.style.setProperty("--hair-y", `${Math.max(1, 1 / view.zoom).toFixed(0)}px`);
  const inside = (y) => (y - view.y) / view.zoom;
  tree.bands ??= measure(tree.firstElementChild, 0);
  slide(tree.bands, inside(0) + NODE_PIXELS, inside(byId("tree-window").clientHeight) - NODE_PIXELS);
  anchor = { id: chosen().id, box: boxOf(chosen()) };
}

function pan(x, y) {
  Object.assign(view, { x: view.x + x, y: view.y + y, followsTree: false });
  show();
}

/** The point (x, y) of the window stays where it is. */
function zoomBy(factor, x, y) {
  const [across, down] = [widthZoom(), view.zoom];
  view.zoom = clamp(down * factor, Math.min(room().across, room().down, OVERVIEW), LARGEST);
  pan((x - view.x) * (1 - widthZoom() / across), (y - view.y) * (1 - view.zoom / down));
}

function fit(smallest = 0) {
  const [frame, tree, { across, down }] = [byId("tree-window"), byId("tree"), room()];
  view.zoom = clamp(Math.min(across, down), smallest, 1);
  view.x = Math.max(MARGIN, (frame.clientWidth - tree.offsetWidth * widthZoom()) / 2);
  view.y = (frame.clientHeight - tree.offsetHeight * view.zoom) / 2;
  view.followsTree = Math.min(across, down) >= READABLE;
  show();
}

function reveal(node) {
  const [box, frame] = [boxOf(node), byId("tree-window")];
  const shift = (low, high, size) => (low < 0 ? MARGIN - low : high > size ? size - MARGIN - high : 0);
  const [x, y] = [shift(box.left, box.right, frame.clientWidth), shift(box.top, box.bottom, frame.clientHeight)];
  if (x || y) pan(x, y);
}

function zoomKey(key) {
  if (key === "0") return fit();
  const [box, frame] = [boxOf(chosen()), byId("tree-window")];
  const [x, y] = [clamp(box.x, 0, frame.clientWidth), clamp(box.y + box.height / 2, 0, frame.clientHeight)];
  zoomBy(key === "-" ? 1 / 1.4 : 1.4, x, y);
}

/** Shows at once what the server will confirm. */
function choose(node) {
  Object.assign(chosen(), { ariaSelected: "false", tabIndex: -1 });
  Object.assign(node, { ariaSelected: "true", tabIndex: 0 });
  node.focus({ preventScroll: true });
  show();
  reveal(node);
  workbench.select({ node: Number(node.dataset.node) });
}

/** Up and down keep to the node's depth, or go to a leaf that ends sooner. */
function neighbour(node, key) {
  const level = (each) => Number(each.ariaLevel);
  const nodes = [...byId("tree").querySelectorAll(".node")];
  const abreast = nodes.filter((each) => level(each) === level(node) || (level(each) < level(node) && !each.nextElementSibling));
  return {
    ArrowLeft: node.closest("ul").previousElementSibling,
    ArrowRight: node.nextElementSibling?.querySelector(".node"),
    ArrowUp: abreast[abreast.indexOf(node) - 1],
    ArrowDown: abreast[abreast.indexOf(node) + 1],
    Home: nodes[0],
    End: nodes.at(-1),
  }[key];
}

// An edit moves the branches about, so the window follows the selected node.
document.addEventListener("workbench:drawn", ({ detail: { part } }) => {
  if (byId("start")) [anchor, view.followsTree] = [null, true]; // a new start is fitted anew
  if (!part.querySelector("#tree")) return;
  const before = anchor;
  if (view.followsTree || byId("tree").querySelectorAll(".node").length === 1) fit(!before && room().down < VAST ? 0 : READABLE);
  else show();
  if (!view.followsTree && before?.id === anchor.id) pan(before.box.x - anchor.box.x, before.box.y - anchor.box.y);
  else if (!document.activeElement.matches(".node")) reveal(chosen());
});

addEventListener("resize", () => byId("tree") && view.followsTree && fit(READABLE));

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!target.closest(".tree-frame") || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[key];
  if (["+", "=", "-", "0"].includes(key)) zoomKey(key);
  else if (step && event.shiftKey) pan(step[0] * PAN_PIXELS, step[1] * PAN_PIXELS);
  else if (target.matches(".node") && key === "Enter") byId("node-title")?.focus();
  else if (target.matches(".node") && neighbour(target, key)) choose(neighbour(target, key));
  else return;
  event.preventDefault();
});

document.addEventListener("click", ({ target }) => target.dataset.zoom && zoomKey(target.dataset.zoom));

document.addEventListener("dblclick", ({ target, clientX, clientY }) => {
  const frame = target.closest("#tree-window")?.getBoundingClientRect();
  if (frame && view.zoom < 1) zoomBy(1 / view.zoom, clientX - frame.x, clientY - frame.y);
});

document.addEventListener(
  "wheel",
  (event) => {
    const frame = event.target.closest("#tree-window")?.getBoundingClientRect();
    if (!frame) return;
    event.preventDefault();
    const pixels = clamp(event.deltaY * (event.deltaMode ? 30 : 1), -150, 150);
    zoomBy(Math.exp(-pixels / 500), event.clientX - frame.x, event.clientY - frame.y);
  },
  { passive: false },
);

document.addEventListener("pointerdown", ({ target, button, clientX: x, clientY: y }) => {
  if (button === 0 && target.closest("#tree-window")) press = { x, y, id: target.closest(".node")?.id };
});

document.addEventListener("pointermove", ({ clientX: x, clientY: y }) => {
  if (!press || (!press.hasMoved && Math.hypot(x - press.x, y - press.y) < DRAG_PIXELS)) return;
  pan(x - press.x, y - press.y);
  press = { x, y, hasMoved: true };
});

document.addEventListener("pointercancel", () => (press = null));
document.addEventListener("pointerup", () => {
  if (press?.id && byId(press.id)) choose(byId(press.id));
  press = null;
});
