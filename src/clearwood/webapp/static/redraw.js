// Replacing a part of the page, while keeping the person's focus, scroll and unsent typing.

const drawn = new Map(); // each part's last HTML
const FIELDS = "input, select, textarea";

/** Makes the next redraw replace every part, to put back what a refused action had moved. */
export function forgetDrawn() {
  drawn.clear();
}

/** `sent` is the form or field whose action has succeeded: it takes the server's values. */
export function redraw(part, html, { fresh, sent }) {
  if (drawn.get(part) === html && !(sent && part.contains(sent))) return;
  drawn.set(part, html);
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  const before = fresh ? [] : [...part.querySelectorAll("[id]")];
  const scrolls = before.map((old) => [old.scrollLeft, old.scrollTop]);
  const top = fresh ? 0 : part.scrollTop;

  part.innerHTML = html;

  const successors = before.map((old) => document.getElementById(old.id));
  before.forEach((old, at) => successors[at] && inherit(successors[at], old, sent));
  scrolls.forEach(([x, y], at) => (x || y) && successors[at]?.scrollTo(x, y));
  part.scrollTop = top;
  if (focused && focused !== part) refocus(part, focused);
  return part;
}

function inherit(element, old, sent) {
  for (const name of element.dataset.keep?.split(" ") ?? []) {
    if (old.hasAttribute(name)) element.setAttribute(name, old.getAttribute(name));
  }
  if (element.matches("details")) element.open = old.open;
  if (element.matches(FIELDS) && old.matches(FIELDS) && !sent?.contains(old)) keepTyping(element, old);
}

function keepTyping(field, old) {
  const isTyped = !field.matches("select, [type=checkbox], [type=radio], [type=file], [type=hidden]");
  if (isTyped) {
    if (field.defaultValue === old.defaultValue) field.value = old.value;
  } else if (!field.dataset.action && field.outerHTML === old.outerHTML) {
    // One with an action of its own has sent its choice, and shows the server's answer.
    if (field.matches("select")) {
      [...old.options].forEach((option, at) => (field.options[at].selected = option.selected));
    } else field.checked = old.checked;
  }
}

function refocus(part, old) {
  const same = old.id && document.getElementById(old.id);
  (same || part.querySelector("[data-focus]"))?.focus({ preventScroll: true });
  if (!part.contains(document.activeElement)) part.focus({ preventScroll: true });
  if (same && old.selectionStart != null && same.selectionStart != null && same.value === old.value) {
    same.setSelectionRange(old.selectionStart, old.selectionEnd);
  }
}
