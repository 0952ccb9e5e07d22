// Plays the replay of a match. It knows no rules, because each step comes with its view and text.
"use strict";

(async () => {
  const STEP_MILLISECONDS = 900;
  const WIDEST_DRAWING = 64; // In characters. A longer line wraps before the text gets tiny.
  const PAUSE_SHAPE = "M5 3h3.5v14H5zM11.5 3H15v14h-3.5z";
  const byId = (id) => document.getElementById(id);
  const viewer = byId("viewer");
  if (!viewer) return;

  const packed = new Blob([protobuf.bytes(viewer.dataset.replay)]).stream();
  const replay = await new Response(packed.pipeThrough(new DecompressionStream("deflate"))).json();
  const last = replay.perspectives[0].views.length - 1;
  const viewpoints = [...viewer.querySelectorAll("[name=viewpoint]")];
  const picture = byId("picture");
  const story = byId("story");
  const icon = byId("play").querySelector("path");
  const playShape = icon.getAttribute("d");
  const notesAt = [];
  for (const [at, seat, text] of replay.notes) (notesAt[at] ??= []).push({ seat, text });

  let seat = null;
  let perspective = null;
  let step = 0;
  let stops = []; // The steps at which something happened, as seen from this viewpoint.
  let playing = null;
  let addressing = null;

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function sentence(line) {
    const [, audience, words] = line.match(/^(?:\[(seen by [^\]]*)\] )?(.*)$/s);
    const tag = audience ? [" ", element("span", { className: "tag" }, audience)] : [];
    return element("p", {}, words, ...tag);
  }

  function describeNote(note) {
    return element("p", { className: "remark note" }, `Note of seat ${note.seat}: `, element("bdi", {}, note.text));
  }

  // The paragraphs that tell one step.
  function tell(at) {
    const lines = [...perspective.lines[at]];
    if (at === 0 && !lines.length) lines.push("The match begins.");
    const remarks = (selector) => [...byId("remarks").content.querySelectorAll(selector)].map((found) => found.cloneNode(true));
    const notes = (notesAt[at] ?? []).filter((note) => seat === null || note.seat === seat).map(describeNote);
    const ending = at === last ? [replay.ending ? element("p", { className: "remark" }, replay.ending) : [], remarks(".verdict")] : [];
    return [remarks(`[data-step="${at}"]`), lines.map(sentence), notes, ending].flat(2);
  }

  const addressOf = (at) => `#step=${at}${seat === null ? "" : `&seat=${seat}`}`;

  function watchAs(chosen) {
    seat = Number.isInteger(chosen) && chosen in replay.seats ? chosen : null;
    perspective = replay.perspectives[seat === null ? replay.open : replay.seats[seat]];
    viewpoints[seat === null ? 0 : seat + 1].checked = true;
    const items = perspective.views.map((_, at) => element("li", { value: at }, ...tell(at)));
    const isTold = (item) => item.hasChildNodes();
    stops = [...items.keys()].filter((at) => isTold(items[at]) || perspective.views[at] !== perspective.views[at - 1]);
    story.replaceChildren(...items.filter(isTold));
    for (const link of document.querySelectorAll("a[data-step]")) link.href = addressOf(link.dataset.step);
    const isDrawn = "setup" in perspective;
    picture.setAttribute("role", isDrawn ? "img" : "group");
    if (!isDrawn) picture.replaceChildren(textBox(perspective.views));
  }

  // One box holds the text of every step and is sized for the largest, so its scroll stays put.
  function textBox(texts) {
    const positions = texts.map((text) => text.split("\n").map((line) => line.length));
    const lengths = positions.flat();
    const heights = positions.map((lines) => lines.reduce((rows, length) => rows + Math.ceil((length || 1) / WIDEST_DRAWING), 0));
    const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 1);
    const box = element("pre", { tabIndex: 0 }, element("span"));
    box.dataset.tallest = texts[heights.lastIndexOf(largest(heights))];
    box.style.setProperty("--columns", largest(lengths.filter((length) => length <= WIDEST_DRAWING)));
    box.style.setProperty("--longest", largest(lengths));
    box.style.setProperty("--rows", largest(heights));
    return box;
  }

  function showPosition() {
    if (!("setup" in perspective)) {
      picture.querySelector("pre > span").textContent = perspective.views[step];
      return;
    }
    const setup = protobuf.decode(replay.schema, replay.schema.setup, perspective.setup);
    const view = protobuf.decode(replay.schema, replay.schema.view, perspective.views[step]);
    picture.replaceChildren(draw(setup, view, pen, seat));
  }

  // A seat learns the others' secret roles, and so who won with whom, only when the match is over.
  function keepRolesSecret() {
    const isSecret = replay.hasSecretRoles && seat !== null && step < last;
    for (const part of document.querySelectorAll("[data-reveals]")) part.hidden = isSecret && part.dataset.reveals !== String(seat);
    byId("line-up").hidden = !isSecret;
  }

  function centreStory() {
    const told = story.querySelector("[aria-current]");
    story.scrollTop = told.offsetTop - Math.max(story.clientHeight - told.offsetHeight, 0) / 2;
  }

  function show(wanted) {
    step = Math.min(Math.max(Math.trunc(wanted) || 0, 0), last);
    const told = [...story.children].findLast((item) => item.value <= step);
    story.querySelector("[aria-current]")?.removeAttribute("aria-current");
    told.setAttribute("aria-current", "step");
    requestAnimationFrame(centreStory);
    byId("spoken").textContent = [...told.children].map((line) => line.textContent).join(" ");
    for (const line of viewer.querySelectorAll(".takeover")) line.hidden = step < Number(line.dataset.step);
    byId("slider").value = step;
    byId("link").textContent = `${step} / ${last}`;
    byId("link").href = addressOf(step);
    keepRolesSecret();
    showPosition();
  }

  function go(wanted) {
    show(wanted);
    // Browsers limit how often a page may change its address.
    clearTimeout(addressing);
    addressing = setTimeout(() => history.replaceState(null, "", byId("link").hash), 150);
  }

  const next = () => stops.find((at) => at > step) ?? last;
  const previous = () => stops.findLast((at) => at < step) ?? 0;

  function setPlaying(on) {
    clearInterval(playing);
    playing = on ? setInterval(advance, STEP_MILLISECONDS / byId("speed").value) : null;
    icon.setAttribute("d", on ? PAUSE_SHAPE : playShape);
    byId("play").setAttribute("aria-pressed", on);
  }

  function advance() {
    go(next());
    if (step === last) setPlaying(false);
  }

  function togglePlaying() {
    const starting = playing === null;
    setPlaying(starting);
    if (starting && step === last) go(0);
    else if (starting) advance();
  }

  function jump(wanted) {
    setPlaying(false);
    go(wanted);
  }

  function switchTo(chosen) {
    watchAs(chosen);
    go(step);
  }

  function followAddress() {
    clearTimeout(addressing);
    setPlaying(false);
    const asked = new URLSearchParams(location.hash.slice(1));
    watchAs(parseInt(asked.get("seat"), 10));
    show(Number(asked.get("step")));
  }

  const KEYS = {
    ArrowLeft: () => jump(previous()),
    ArrowRight: () => jump(next()),
    Home: () => jump(0),
    End: () => jump(last),
    " ": togglePlaying,
    s: () => switchTo(seat === null ? 0 : seat + 1),
  };

  document.addEventListener("keydown", (event) => {
    const act = KEYS[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    const ownKey = event.key === " " && event.target.matches("button");
    if (!act || ownKey || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    act();
  });
  for (const [id, act] of [["back", KEYS.ArrowLeft], ["forward", KEYS.ArrowRight]]) {
    byId(id).addEventListener("click", (event) => {
      act();
      // Space presses the button that has the focus. After a mouse click, a reader expects it to play.
      if (event.detail) byId("play").focus({ preventScroll: true });
    });
  }
  byId("play").addEventListener("click", togglePlaying);
  byId("speed").addEventListener("change", () => setPlaying(playing !== null));
  byId("slider").addEventListener("input", (event) => jump(event.target.valueAsNumber));
  byId("viewpoints").addEventListener("change", (event) => switchTo(parseInt(event.target.value, 10)));
  story.addEventListener("click", (event) => jump(event.target.closest("li")?.value ?? step));
  window.addEventListener("hashchange", followAddress);

  byId("slider").max = last;
  byId("no-secrets").hidden = replay.perspectives.length > 1;
  viewer.hidden = false;
  followAddress();
})();
