// A slow action shows that it has begun, and is sent once. Back finds its button usable again.
for (const form of document.querySelectorAll("form[data-once]")) {
  const disable = (on) => form.querySelectorAll("button").forEach((each) => (each.disabled = on));
  // Only after the form is read, since a disabled button's name would be left out.
  form.addEventListener("submit", () => setTimeout(disable, 0, true));
  addEventListener("pageshow", () => disable(false));
}
