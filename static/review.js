// A key presses the button or link that names it in aria-keyshortcuts.
let leaving = false;
addEventListener("pageshow", () => (leaving = false));
// Once a label is on its way, a second key must not replace it.
addEventListener("submit", () => (leaving = true));

addEventListener("keydown", (event) => {
  // A key that is held down would label answers unread.
  if (leaving || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const target = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}" i]`);
  if (target) {
    event.preventDefault();
    target.click();
  }
});
