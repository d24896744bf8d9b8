// The controls of a published board, which holds its ranking at each of some dozens of βs.
// It is no module, because a browser loads none from a folder.
{
  const [form, results, slider, field, problem] = ["explore", "results", "slider", "beta", "problem"].map((id) => document.getElementById(id));
  const rankings = [...document.querySelectorAll("template[data-beta]")];
  const presets = [...form.querySelectorAll(".presets button")];
  let shown = field.value;
  let sort = null;

  // The slider holds log10(β), and its leftmost stop stands for 0.
  const logOf = (beta) => Math.max(Math.log10(beta), -300);
  const distance = (ranking, beta) => Math.abs(logOf(ranking.dataset.beta) - logOf(beta));

  function show(wanted, { moveSlider }) {
    const ranking = rankings.reduce((best, each) => (distance(each, wanted) < distance(best, wanted) ? each : best));
    const { beta } = ranking.dataset;
    field.value = beta;
    if (moveSlider) slider.value = logOf(beta);
    slider.setAttribute("aria-valuetext", beta);
    for (const preset of presets) preset.ariaPressed = preset.value === beta;
    report(moveSlider && Number(beta) !== wanted ? `This copy has no ranking at β = ${wanted}, so it shows the nearest.` : "");
    if (beta === shown) return;
    shown = beta;
    swap(ranking.content.cloneNode(true));
    history.replaceState(null, "", `?beta=${beta}${location.hash}`);
  }

  // As htmx would on the live site: the chart keeps its frame, and the table its place.
  function swap(fresh) {
    const scrolled = results.querySelector(".scroll").scrollLeft;
    for (const kept of results.querySelectorAll("[hx-preserve]")) fresh.getElementById(kept.id)?.replaceWith(kept);
    results.replaceChildren(fresh);
    results.querySelector(".scroll").scrollLeft = scrolled;
    if (sort) sortRows();
    results.dispatchEvent(new Event("htmx:afterSwap", { bubbles: true }));
  }

  function report(text) {
    const notice = Object.assign(document.createElement("p"), { className: "notice", textContent: text });
    problem.replaceChildren(...(text ? [notice] : []));
  }

  function showTyped(text) {
    const beta = Number(text.replace(",", "."));
    if (text.trim() && beta >= 0 && beta < Infinity) return show(beta, { moveSlider: true });
    field.value = shown;
    report("β must be a number such as 0.01.");
  }

  // Each group is sorted by itself, and rows without a figure come last either way.
  function sortRows() {
    const { column, sign } = sort;
    const table = results.querySelector("table.standings");
    [...table.tHead.rows[0].cells].forEach((cell, i) => (cell.ariaSort = i === column ? (sign > 0 ? "ascending" : "descending") : null));
    let group = 0;
    const rows = [...table.tBodies[0].rows].map((row) => {
      const heading = row.matches(".group");
      const text = heading ? "" : row.cells[column].textContent.trim();
      const figure = parseFloat(text.replace("=", "0").replace("−", "-").replace(/[$,]/g, ""));
      return { row, heading, text, figure, group: (group += heading), named: row.cells[column]?.matches("th") };
    });
    const order = (a, b) => (a.named ? sign * a.text.localeCompare(b.text) : isNaN(a.figure) - isNaN(b.figure) || sign * (a.figure - b.figure) || 0);
    rows.sort((a, b) => a.group - b.group || b.heading - a.heading || order(a, b));
    table.tBodies[0].append(...rows.map(({ row }) => row));
  }

  function openAgent() {
    const target = document.getElementById(location.hash.slice(1));
    if (target?.matches("details")) target.open = true;
  }

  slider.addEventListener("input", () => show(slider.value === slider.min ? 0 : 10 ** slider.value, { moveSlider: false }));
  field.addEventListener("change", () => field.value !== shown && showTyped(field.value));
  // Enter would press the first preset.
  field.addEventListener("keydown", (event) => event.key === "Enter" && (event.preventDefault(), showTyped(field.value)));
  form.addEventListener("click", (event) => {
    const preset = event.target.closest(".presets button");
    const heading = event.target.closest("thead a");
    if (preset || heading) event.preventDefault();
    if (preset) showTyped(preset.value);
    if (heading) {
      const { cellIndex: column, ariaSort } = heading.parentElement;
      const best = heading.dataset.best.startsWith("-") ? -1 : 1;
      sort = { column, sign: ariaSort ? (ariaSort === "ascending" ? -1 : 1) : best };
      sortRows();
    }
  });
  addEventListener("hashchange", openAgent);
  showTyped(new URLSearchParams(location.search).get("beta") ?? shown);
  openAgent();
}
