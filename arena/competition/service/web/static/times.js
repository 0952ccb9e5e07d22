// Shows the <time> inside each <local-time> in the reader's own time zone.

const LOCAL_TIME = new Intl.DateTimeFormat("en-GB", {
  weekday: "short", day: "numeric", month: "short", year: "numeric",
  hour: "2-digit", minute: "2-digit", timeZoneName: "shortOffset",
});

customElements.define("local-time", class extends HTMLElement {
  connectedCallback() {
    const time = this.querySelector("time");
    time.title ||= time.textContent;
    time.textContent = LOCAL_TIME.format(new Date(time.dateTime));
  }
});
