// Conveniences on the form for an agent. The server checks everything again.

const entry = document.querySelector("form.entry");

// The turn protocol and the remote strategy go only with each other.
entry?.addEventListener("change", ({ target }) => {
  const { strategy, "e0-protocol": protocol, "e0-provider": provider } = entry.elements;
  const byTurns = protocol.value === "mashq" && !provider.value;
  if (byTurns === (strategy.value === "remote")) return;
  if (target === protocol || target === provider) strategy.value = byTurns ? "remote" : "single";
  else if (target.name === "strategy") {
    protocol.value = byTurns ? "openai" : "mashq";
    provider.value = "";
    outdate(protocol.closest(".member"));
  }
});

// A test's result holds only for the fields that it was made with.
function outdate(part) {
  for (const result of part.querySelectorAll(".result")) {
    result.replaceChildren();
    result.dataset.outdated = "";
  }
}

entry?.addEventListener("input", ({ target }) => {
  const part = target.closest("#settings") ? entry : target.closest(".member");
  if (part) outdate(part);
});

entry?.addEventListener("htmx:beforeRequest", ({ detail }) => {
  if (detail.elt.name !== "test") return;
  detail.target.replaceChildren();
  delete detail.target.dataset.outdated;
});

entry?.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if ("outdated" in detail.target.dataset) detail.shouldSwap = false;
});

for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  entry?.addEventListener(failure, ({ detail }) => {
    const notice = document.createElement("p");
    notice.className = "notice error";
    notice.textContent = "This site did not answer, so the test has no result. Try it again.";
    detail.target.replaceChildren(notice);
  });
}
