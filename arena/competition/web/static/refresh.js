// Keeps a page current: it fetches the page again, and replaces its content if that has changed.

(() => {
  const FOCUSABLE = "a[href], summary, [tabindex]";
  const main = document.querySelector("main");
  const seconds = main.querySelector("[data-waiting]") ? 1 : 10;
  const status = Object.assign(document.createElement("p"), { className: "caption", role: "status" });
  let shown = null;

  // Replacing a replay or a form would lose what the reader has done there.
  if (main.querySelector("#viewer, form")) return;
  document.querySelector("footer").append(status);
  setTimeout(refresh, seconds * 1000);

  async function refresh() {
    if (!document.hidden && getSelection().isCollapsed) {
      try {
        const response = await fetch(location.href, { signal: AbortSignal.timeout(30_000) });
        if (response.status >= 500) throw new Error(response.statusText);
        const page = new DOMParser().parseFromString(await response.text(), "text/html");
        // A page that no longer refreshes has its result, which a screen reader should announce.
        if (!page.querySelector("script[src$='refresh.js']")) return location.reload();
        show(page);
        status.textContent = "";
      } catch {
        status.textContent = "The service does not answer, so this page may be out of date.";
      }
    }
    setTimeout(refresh, seconds * 1000);
  }

  // Keeps the reader's place: the focus, the open details, and how far each table is scrolled.
  function show(page) {
    const fresh = page.querySelector("main");
    if (fresh.innerHTML === shown) return;
    shown = fresh.innerHTML;
    const all = (selector) => [...main.querySelectorAll(selector)];
    const focused = document.activeElement;
    const alike = () => all(FOCUSABLE).filter((element) => element.href === focused.href);
    const place = alike().indexOf(focused);
    const opened = all("details").map((element) => element.open);
    const scrolled = all(".scroll").map((element) => element.scrollLeft);
    main.replaceChildren(...fresh.childNodes);
    document.querySelector("nav.top b").replaceWith(page.querySelector("nav.top b"));
    all("details").forEach((element, index) => { element.open = opened[index] ?? element.open; });
    all(".scroll").forEach((element, index) => { element.scrollLeft = scrolled[index] ?? 0; });
    alike()[place]?.focus({ preventScroll: true });
  }
})();
