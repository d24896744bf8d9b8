// Conveniences on the admin's pages. The server checks everything again.

// A file over the limit is refused before it is sent.
for (const input of document.querySelectorAll("input[data-most]")) {
  input.addEventListener("change", () => {
    const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
    input.setCustomValidity(size > input.dataset.most ? input.dataset.over : "");
    input.reportValidity();
  });
}

// A new schedule starts in the browser's time zone.
const zones = document.querySelector("[data-own-zone] select");
const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zones && [...zones.options].some((option) => option.value === ownZone)) zones.value = ownZone;
