// Refuses a file that is too large before it is sent, and says that an upload is under way.
// It listens on the document, because the form is replaced when the page updates.

(() => {
  const sending = () => document.querySelector("#sending");
  document.addEventListener("change", ({ target: file }) => {
    if (file.type !== "file") return;
    const isTooLarge = file.files[0]?.size > Number(file.dataset.maxSize);
    file.setCustomValidity(isTooLarge ? file.dataset.tooLarge : "");
    file.reportValidity();
    sending().textContent = "";
  });
  document.addEventListener("submit", (event) => {
    if (!event.target.contains(sending())) return;
    // A second click would start the upload again from its first byte.
    if (sending().textContent) event.preventDefault();
    sending().textContent = "Sending the file. Keep this page open.";
  });
  // A form on a page that the browser has kept would count as sent already.
  addEventListener("pageshow", (event) => event.persisted && location.reload());
})();
