// Sliders on a track, moved by mouse or keys: a column's cuts, the cut-off and the tiers' ends.
// A track lists the stops that they snap to, as [value, position from 0 to 1, text], rising.
// Its action gets the values of all its sliders.

const PAUSE_MILLISECONDS = 350; // key presses closer than this make one edit
const STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10, Home: -1e9, End: 1e9 };

const byId = (id) => document.getElementById(id);
const stopsOf = (track) => (track.stops ??= JSON.parse(track.dataset.stops));
const slidersOf = (track) => [...track.querySelectorAll("[role=slider]")];
const valueOf = (slider) => Number(slider.dataset.value);

let moved = null; // the slider that is ahead of the server: its id, and its stop
let dragged = null;
let timer = null;

/** The stops between a slider's neighbours. */
function reach(slider) {
  const track = slider.closest(".track");
  const [sliders, stops] = [slidersOf(track), stopsOf(track)];
  const [before, after] = [-1, 1].map((side) => sliders[sliders.indexOf(slider) + side]);
  return stops.filter(([value]) => (!before || value > valueOf(before)) && (!after || value < valueOf(after)));
}

function nearest(stops, track, x) {
  const box = track.getBoundingClientRect();
  const distance = (stop) => Math.abs(box.x + stop[1] * box.width - x);
  return stops.reduce((best, stop) => (distance(stop) < distance(best) ? stop : best));
}

function place(marker, [value, position, text]) {
  marker.dataset.value = value;
  marker.style.setProperty("--at", position);
  marker.querySelector("output").textContent = text;
}

function move(slider, stop) {
  if (stop[0] === valueOf(slider)) return;
  place(slider, stop);
  Object.assign(slider, { ariaValueNow: stop[0], ariaValueText: stop[2] });
  moved = { id: slider.id, stop };
}

function send(track, values) {
  return workbench.send(track.dataset.sends, { ...JSON.parse(track.dataset.arguments), values });
}

async function commit() {
  clearTimeout(timer);
  const last = moved;
  const track = last && !last.isSent && byId(last.id)?.closest(".track");
  if (!track) return;
  last.isSent = true;
  await send(track, slidersOf(track).map(valueOf));
  if (moved === last) moved = null;
}

function remove(slider) {
  const track = slider.closest(".track");
  clearTimeout(timer);
  moved = null;
  send(track, slidersOf(track).filter((each) => each !== slider).map(valueOf));
}

// The answer to an earlier move must not take back a later one.
document.addEventListener("workbench:drawn", () => {
  if (moved && !moved.isSent && byId(moved.id)) place(byId(moved.id), moved.stop);
});

document.addEventListener("pointerdown", (event) => {
  commit(); // before a click can put another column's sliders in its place
  const slider = event.target.closest(".track [role=slider]");
  if (!slider || event.button !== 0 || event.target.matches(".remove")) return;
  const box = slider.getBoundingClientRect();
  dragged = { id: slider.id, grip: event.clientX - box.x - box.width / 2 };
});

document.addEventListener("pointermove", ({ target, clientX }) => {
  const slider = dragged && byId(dragged.id);
  if (slider) move(slider, nearest(reach(slider), slider.closest(".track"), clientX - dragged.grip));
  else if (target.matches(".track:has(.ghost)")) place(target.querySelector(".ghost"), nearest(stopsOf(target), target, clientX));
});

for (const name of ["pointerup", "pointercancel"]) {
  document.addEventListener(name, () => {
    if (dragged) commit();
    dragged = null;
  });
}

// A press on the bare track adds a slider there, or else brings the nearest one.
document.addEventListener("pointerdown", (event) => {
  const { target: track, clientX } = event;
  if (!track.matches(".track") || event.button !== 0) return;
  const [stop, sliders] = [nearest(stopsOf(track), track, clientX), slidersOf(track)];
  const values = sliders.map(valueOf);
  if (values.includes(stop[0])) return;
  if (track.querySelector(".ghost")) send(track, [...values, stop[0]].sort((a, b) => a - b));
  else if (sliders.length === 1) {
    event.preventDefault(); // or the press would take the focus away again
    sliders[0].focus();
    move(sliders[0], stop);
    dragged = { id: sliders[0].id, grip: 0 };
  }
});

document.addEventListener("click", ({ target }) => target.matches(".track .remove") && remove(target.closest("[role=slider]")));

document.addEventListener("keydown", (event) => {
  const { target: slider, key } = event;
  if (!slider.matches(".track [role=slider]")) return;
  if (key in STEPS) {
    const stops = reach(slider);
    const at = stops.findIndex(([value]) => value >= valueOf(slider)) + STEPS[key] * (event.shiftKey ? 10 : 1);
    move(slider, stops[Math.min(Math.max(at, 0), stops.length - 1)]);
    clearTimeout(timer);
    timer = setTimeout(commit, PAUSE_MILLISECONDS);
  } else if (["Delete", "Backspace"].includes(key) && slider.querySelector(".remove")) remove(slider);
  else return key === "Shift" || commit();
  event.preventDefault();
});
