// Draws the figures that the server describes, in the page's theme, with labels that don't collide.
const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false, doubleClick: false };
const LABEL = { size: 12, height: 16 };
// Where a label may sit: a direction, then its distance from the point. Frontiers run from lower
// left to upper right, so the upper left is tried first.
const SIDES = [[-1, 1, 6], [1, -1, 6], [1, 1, 6], [-1, -1, 6], [-1, 0, 12], [1, 0, 12], [0, 1, 11], [0, -1, 11]];
const ruler = document.createElement("canvas").getContext("2d");
// Where the page's links open, which for an embedded board is a new tab.
const linkTarget = document.querySelector("base")?.target ?? "_self";
const figures = new WeakMap();

function draw(frame) {
  const { data, layout: given } = structuredClone(figures.get(frame));
  const style = getComputedStyle(frame);
  const layout = {
    ...given,
    width: frame.clientWidth,
    height: frame.clientHeight,
    font: { family: style.fontFamily, size: LABEL.size, color: style.color },
    hoverlabel: { bgcolor: style.backgroundColor, align: "left", font: { color: style.color } },
    // On a touch screen a drag must scroll the page.
    dragmode: matchMedia("(pointer: fine)").matches && "zoom",
  };
  layout.annotations = annotations(frame, layout);
  return Plotly.react(frame, data, layout, CONFIG);
}

function annotations(frame, layout) {
  const { labels, layout: given } = figures.get(frame);
  return [...(given.annotations ?? []), ...(labels.length ? place(labels, layout) : [])];
}

// Each label takes the first free side of its point on which no other mark is nearer to it.
// One with no such side is left to the tooltip.
function place(labels, { width, height, margin, xaxis, yaxis, font }) {
  ruler.font = `${font.size}px ${font.family}`;
  const area = { right: width - margin.l - margin.r, bottom: height - margin.t - margin.b };
  const share = (value, [from, to]) => (value - from) / (to - from);
  const points = labels.map(({ x, y }) => [
    share(x, xaxis.range) * area.right,
    (1 - share(y, yaxis.range)) * area.bottom,
  ]);
  // A point beneath an earlier one gets no label, which would seem to name the one on top.
  const covered = points.map(([x, y], i) => points.slice(0, i).some(([u, v]) => Math.hypot(x - u, y - v) < 6));
  const taken = points.map(([x, y], i) => (covered[i] ? box(x, y, 0, 0) : box(x, y, 17, 17)));
  return labels.flatMap(({ text, x, y }, i) => {
    if (covered[i]) return [];
    const wide = ruler.measureText(text).width + 4;
    for (const [across, up, gap] of SIDES) {
      const [xshift, yshift] = [across * (wide / 2 + gap), up * (LABEL.height / 2 + gap)];
      const spot = box(points[i][0] + xshift, points[i][1] - yshift, wide, LABEL.height);
      const nearest = points.every((point, j) => covered[j] || distance(spot, point) >= distance(spot, points[i]));
      if (nearest && inside(spot, area) && !taken.some((other, j) => j !== i && overlap(spot, other))) {
        taken.push(spot);
        return { text, x, y, xshift, yshift, showarrow: false, borderpad: 0, xanchor: "center", yanchor: "middle" };
      }
    }
    return [];
  });
}

function box(x, y, width, height) {
  return { left: x - width / 2, right: x + width / 2, top: y - height / 2, bottom: y + height / 2 };
}

function distance(a, [x, y]) {
  return Math.hypot(Math.max(a.left - x, 0, x - a.right), Math.max(a.top - y, 0, y - a.bottom));
}

function inside(a, area) {
  return a.left >= 0 && a.top >= 0 && a.right <= area.right && a.bottom <= area.bottom;
}

function overlap(a, b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

function listen(frame) {
  frame.on("plotly_click", ({ points }) => points[0].customdata && open(points[0].customdata, linkTarget));
  frame.on("plotly_doubleclick", () => draw(frame));
  frame.on("plotly_relayout", (change) => {
    if (!change.annotations) Plotly.relayout(frame, { annotations: annotations(frame, frame.layout) });
  });
  new ResizeObserver(() => {
    if (frame.isConnected && frame.clientWidth !== frame.layout.width) draw(frame);
  }).observe(frame);
}

function drawAll(root = document) {
  for (const source of root.querySelectorAll("data[data-chart]")) {
    const frame = document.getElementById(source.dataset.chart);
    const isNew = !figures.has(frame);
    figures.set(frame, JSON.parse(source.value));
    draw(frame).then(() => isNew && listen(frame));
  }
}

document.addEventListener("htmx:afterSwap", ({ target }) => target.id === "results" && drawAll(target));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawAll());
drawAll();
