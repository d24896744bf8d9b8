// The controls of a page that follows α and β. Without this script they are a plain form.
const form = document.getElementById("explore");
const slider = document.getElementById("slider");
const betaField = document.getElementById("beta");
const presets = [...form.querySelectorAll(".presets button")];

// The slider holds log10(β), and its leftmost stop stands for 0.
function fromSlider() {
  return slider.value === slider.min ? 0 : Number((10 ** slider.value).toPrecision(2));
}

function showBeta({ moveSlider }) {
  const value = Number(betaField.value.replace(",", "."));
  if (moveSlider && value >= 0) slider.value = value ? Math.log10(value) : slider.min;
  slider.setAttribute("aria-valuetext", betaField.value);
  for (const preset of presets) preset.ariaPressed = Number(preset.value) === value;
}

// Captured, so that the field holds the new β before htmx reads the form.
form.addEventListener("input", ({ target }) => {
  if (target === slider) betaField.value = fromSlider();
  showBeta({ moveSlider: target === betaField });
}, true);

// The search box sends as it is typed in, so leaving it has nothing to add.
form.addEventListener("change", (event) => {
  if (event.target.type === "search") event.stopImmediatePropagation();
}, true);

// A click must not first leave a weight's field: the results that this fetches would replace
// whatever is being clicked. The click takes the typed weight along instead.
document.addEventListener("mousedown", (event) => {
  const typing = document.activeElement.matches("#alpha, #beta");
  if (typing && event.target.closest("a, button, label, [type=checkbox]")) event.preventDefault();
});

document.addEventListener("click", (event) => {
  const preset = event.target.closest(".presets button");
  const link = event.target.closest("a[href]");
  if (link && new URLSearchParams(link.search).has("beta")) takeWeights(link);
  if (preset) {
    event.preventDefault();
    betaField.value = preset.value;
    showBeta({ moveSlider: true });
    form.requestSubmit();
  } else if (link?.matches('#explore [href^="?"]') && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    follow(link);
  }
});

function takeWeights(link) {
  const params = new URLSearchParams(link.search);
  for (const name of ["alpha", "beta"]) params.set(name, document.getElementById(name).value.replace(",", "."));
  const cost = link.dataset.cost ?? document.getElementById("cost").value;
  cost ? params.set("cost", cost) : params.delete("cost");
  link.setAttribute("href", link.getAttribute("href").replace(/\?[^#]*/, `?${params}`));
}

// Sent from #results, which outlives every swap, so that a click made during one is not lost.
async function follow(link) {
  const pagedList = link.closest(".pager")?.closest("[id]").id;
  await htmx.ajax("GET", form.getAttribute("action") + link.search, { source: "#results" });
  if (pagedList) document.getElementById(pagedList).scrollIntoView();
}

// A wide table stays scrolled to the columns that were in view.
const tables = () => [...form.querySelectorAll("#results .scroll")];
let scrolled = [];
form.addEventListener("htmx:beforeSwap", () => (scrolled = tables().map((table) => table.scrollLeft)));
form.addEventListener("htmx:afterSwap", () => tables().forEach((table, i) => (table.scrollLeft = scrolled[i] ?? 0)));

// However often its keys are pressed, one use of the slider is one step for Back.
let keyed = null;
slider.addEventListener("keydown", () => (keyed ??= { recorded: false }));
for (const end of ["blur", "pointerdown"]) slider.addEventListener(end, () => (keyed = null));
document.addEventListener("htmx:beforeHistoryUpdate", ({ detail }) => {
  if (keyed?.recorded) detail.history.type = "replace";
  if (keyed) keyed.recorded = true;
});

function report(text) {
  const notice = Object.assign(document.createElement("p"), { className: "notice error" });
  notice.textContent = text;
  document.getElementById("problem").replaceChildren(...(text ? [notice] : []));
}

form.addEventListener("htmx:beforeSwap", ({ detail }) => detail.xhr.status === 200 && report(""));
for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  form.addEventListener(failure, () => report("The site did not answer, so these results are out of date. Try again."));
  document.addEventListener(failure, ({ target }) => target.id === "progress" && target.querySelector(".offline")?.removeAttribute("hidden"));
}

// A preset writes to the field, so it needs no value of its own in the request.
for (const preset of presets) preset.removeAttribute("name");
showBeta({ moveSlider: true });
