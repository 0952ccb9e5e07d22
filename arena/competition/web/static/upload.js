// Refuses a file that is too large before it is sent, and says that an upload is under way.

(() => {
  const file = document.querySelector("input[type=file]");
  if (!file) return;
  const sending = document.querySelector("#sending");
  file.addEventListener("change", () => {
    const isTooLarge = file.files[0]?.size > Number(file.dataset.maxSize);
    file.setCustomValidity(isTooLarge ? file.dataset.tooLarge : "");
    file.reportValidity();
  });
  file.form.addEventListener("submit", (event) => {
    // A second click would use up a second submission.
    if (sending.textContent) event.preventDefault();
    sending.textContent = "Sending the file. Keep this page open.";
  });
  for (const [target, type] of [[window, "pageshow"], [file, "change"]]) {
    target.addEventListener(type, () => { sending.textContent = ""; });
  }
})();
