// Keys and automatic play for a match's replay. Without this script its controls are plain links.
const PAUSE_MS = 1800;
const form = document.getElementById("explore");
const slider = () => document.getElementById("step");
// The step asked for, until it is shown, so that keys pressed faster than the site answers add up.
let wanted = null;
let playing = false;
let timer;

function go(step) {
  const from = slider().value;
  slider().value = step;
  if (slider().value === from) return;
  wanted = slider().value;
  form.requestSubmit();
}

function setPlaying(on) {
  clearTimeout(timer);
  playing = on && slider().defaultValue !== slider().max;
  document.getElementById("step-play").textContent = playing ? "Pause" : "Play";
  if (playing) timer = setTimeout(() => go(slider().valueAsNumber + 1), PAUSE_MS);
}

function stop() {
  wanted = null;
  setPlaying(false);
}

document.addEventListener("keydown", (event) => {
  const inside = event.target.closest("#replay");
  const taken = event.target.closest(".scroll") || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (taken || !(inside || event.target === document.body)) return;
  const now = slider().valueAsNumber;
  // Outside the replay, Home and End still scroll the page.
  const step = { ArrowLeft: now - 1, ArrowRight: now + 1, ...(inside && { Home: 1, End: slider().max }) }[event.key];
  if (step === undefined) return;
  event.preventDefault();
  setPlaying(false);
  // The swap would drop the focus of an element that has no id or is about to leave the list.
  if (inside && !event.target.closest(".transport")) inside.focus({ preventScroll: true });
  go(step);
});

form.addEventListener("input", ({ target }) => target === slider() && stop());
form.addEventListener("click", ({ target }) => {
  if (target.closest("#replay a")) stop();
  if (target.id !== "step-play") return;
  if (slider().value !== slider().max) return setPlaying(!playing);
  playing = true;
  go(1);
});

form.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.id !== "results" || !slider()) return;
  if (wanted === slider().value) wanted = null;
  if (wanted) slider().value = wanted;
  document.getElementById("replay-status").textContent = document.getElementById("scene-head").innerText;
  setPlaying(playing);
});

// Back should leave the replay, not retrace every step that was played.
document.addEventListener("htmx:beforeHistoryUpdate", ({ detail }) => {
  if (playing || wanted) detail.history.type = "replace";
});
for (const failure of ["htmx:sendError", "htmx:responseError"]) form.addEventListener(failure, stop);
