// Keeps a page current: it fetches the page again, and replaces its content if that has changed.

(() => {
  const FOCUSABLE = "a[href], button, input, select, summary, [tabindex]";
  const TYPING = "input:focus:not([type=file]), textarea:focus";
  const FORM_VALUES = /name="csrf" value="\w*"/g;  // They are new on each page.
  const main = document.querySelector("main");
  const used = new Set();
  const status = Object.assign(document.createElement("p"), { className: "caption", role: "status" });
  let shown = null;
  let isLeaving = false;

  // Replacing a replay or a filter would lose what the reader has done there.
  if (main.querySelector("#viewer, form:not([method=post])")) return;
  document.querySelector("footer").append(status);
  for (const type of ["input", "click"]) main.addEventListener(type, (event) => used.add(event.target.form));
  main.addEventListener("submit", () => { isLeaving = true; });
  schedule();

  function schedule() {
    const waiting = main.querySelector("[data-waiting]");
    setTimeout(refresh, 1000 * (waiting ? Number(waiting.dataset.waiting) || 1 : 10));
  }

  function isReaderBusy() {
    return isLeaving || main.querySelector(TYPING) || !getSelection().isCollapsed;
  }

  async function refresh() {
    if (!document.hidden && !isReaderBusy()) {
      try {
        const response = await fetch(location.href, { signal: AbortSignal.timeout(30_000) });
        if (response.status >= 500) throw new Error(response.statusText);
        const page = new DOMParser().parseFromString(await response.text(), "text/html");
        if (isReaderBusy()) return schedule();
        // A page that no longer refreshes has its result, which a screen reader should announce.
        if (!page.querySelector("script[src$='refresh.js']")) return location.reload();
        show(page);
        status.textContent = "";
      } catch {
        status.textContent = "The service does not answer, so this page may be out of date.";
      }
    }
    schedule();
  }

  // Keeps the reader's place: the focus, the forms in use, the open details, and each scrolled table.
  function show(page) {
    const fresh = page.querySelector("main");
    const content = fresh.innerHTML.replace(FORM_VALUES, "");
    if (content === shown) return;
    shown = content;
    const all = (selector) => [...main.querySelectorAll(selector)];
    const focused = document.activeElement;
    const alike = () => all(FOCUSABLE).filter((element) => element.href === focused.href);
    const place = alike().indexOf(focused);
    const opened = all("details").map((element) => element.open);
    const scrolled = all(".scroll").map((element) => element.scrollLeft);
    main.replaceChildren(...fresh.childNodes);
    document.querySelector("nav.top b").replaceWith(page.querySelector("nav.top b"));
    for (const form of used) if (form?.id) document.getElementById(form.id)?.replaceWith(form);
    all("details").forEach((element, index) => { element.open = opened[index] ?? element.open; });
    all(".scroll").forEach((element, index) => { element.scrollLeft = scrolled[index] ?? 0; });
    (focused.form?.isConnected ? focused : alike()[place])?.focus({ preventScroll: true });
  }
})();
