// Lets a person play a match. It knows no rules: the server lists the moves, and the game's picture
// says which of its spots make each one. docs/play.md describes that.
(async () => {
  const MOST_LISTED = 200;
  const FEW = 12;
  const RETRY_MILLISECONDS = 2000;
  const byId = (id) => document.getElementById(id);

  let state = { step: 0 };
  let spots = new Map(); // The elements of the picture, by their names.
  let moves = []; // For each option: its index, words, limit, and the path of spots that makes it.
  let path = []; // The spots that have been clicked for the next pick.
  let plan = []; // The moves that have been picked.
  let sent = null; // The words of the last answer, until the next decision.
  let area = "options"; // Where the last move was made, and so where the next one gets the focus.
  let linesSeen = 0;

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  // A button that can't be used stays in place, so that it keeps the focus.
  function button(key, properties, act, ...children) {
    const made = element("button", { type: "button", ariaDisabled: !act, ...properties }, ...children);
    made.dataset.key = key;
    if (act) made.addEventListener("click", act);
    return made;
  }

  function complain(problem) {
    Object.assign(byId("problem"), { textContent: problem, hidden: !problem });
  }

  const isAsked = () => Boolean(state.choice) && sent === null;
  const isPlan = () => state.choice.picks > 1;
  const timesPicked = (move) => plan.filter((picked) => picked === move).length;
  const mayPick = (move) => plan.length < state.choice.picks && timesPicked(move) < move.limit;
  const along = (start) => moves.filter((move) => start.every((spot, at) => move.path[at] === spot));

  async function problemOf(response) {
    if (response.headers.get("Content-Type") === "application/json") return (await response.json()).problem;
    return `The server refused the request, with the status ${response.status}. Reload the page.`;
  }

  async function send(fields, words) {
    const { step } = state;
    sent = words;
    linesSeen = byId("story").children.length;
    complain("");
    showChoice();
    const body = new URLSearchParams({ csrf: byId("table").dataset.csrf, step, ...fields });
    const problem = await fetch("move", { method: "POST", body }).then(
      (response) => (response.ok ? "" : problemOf(response)),
      () => "The move did not reach the server. Try again.");
    if (problem && step === state.step) {
      sent = null;
      if (!isPlan()) plan = [];
      complain(problem);
      showChoice();
      focusOnMoves();
    }
  }

  function sendPlan() {
    if (!isAsked() || plan.length < state.choice.picks) return;
    send({ choices: plan.map((move) => move.index).join(" ") }, plan.map((move) => move.words).join(", "));
  }

  function pick(move, event) {
    // Bots answer at once, so the second half of a double click would make the next move too.
    if (!isPlan() && event.detail === 2) return;
    plan.push(move);
    path = [];
    if (!isPlan()) return sendPlan();
    showChoice();
    if (plan.length === state.choice.picks) focusOnMoves();
  }

  function unpick(move) {
    plan.splice(plan.indexOf(move), 1);
    showChoice();
  }

  function follow(wanted, event) {
    const left = along(wanted).filter(mayPick);
    if (left.length === 1 && left[0].path.length === wanted.length) return pick(left[0], event);
    path = wanted;
    showChoice();
  }

  function startAgain() {
    if (!isAsked()) return;
    [path, plan, byId("find").value] = [[], [], ""];
    showChoice();
  }

  // A spot leads on, or takes back a click, or begins another move.
  function spotButton(name) {
    const picked = plan.filter((move) => move.path.at(-1) === name).length;
    const count = picked ? [element("b", {}, picked)] : [];
    const described = (start) => {
      const words = along(start).map((move) => move.words);
      const title = words.length > 3 ? `${words.slice(0, 3).join("; ")}; and ${words.length - 3} more` : words.join("; ");
      return { title, ariaLabel: picked ? `${title}: picked ${picked}` : title };
    };
    const leading = (start, properties) => along(start).some(mayPick) &&
      button(name, { ...described(start), ...properties }, (event) => follow(start, event), ...count);
    const takeBack = () => {
      path = path.slice(0, path.indexOf(name));
      showChoice();
    };
    return (
      leading([...path, name], { className: "next" }) ||
      (path.includes(name) && button(name, { ariaLabel: "Take back this click", ariaPressed: true }, takeBack)) ||
      leading([name], { tabIndex: -1 }) ||
      (picked ? button(name, described([name]), null, ...count) : [])
    );
  }

  function placeSpots() {
    const frame = byId("spots").getBoundingClientRect();
    for (const made of byId("spots").children) {
      const { left, top, width, height } = spots.get(made.dataset.key).getBoundingClientRect();
      const box = { left: left - frame.left, top: top - frame.top, width, height };
      for (const [side, pixels] of Object.entries(box)) made.style[side] = `${pixels}px`;
    }
  }

  function listItem(move) {
    const times = timesPicked(move);
    const count = times ? [element("b", {}, `×${times}`)] : [];
    const more = button(`pick ${move.index}`, { className: "button" }, mayPick(move) && ((event) => pick(move, event)), move.words, ...count);
    if (!isPlan()) return element("li", {}, more);
    const labelled = { className: "button less", ariaLabel: `Take back: ${move.words}` };
    return element("li", {}, more, button(`less ${move.index}`, labelled, times && (() => unpick(move)), "−"));
  }

  function showList() {
    const wanted = byId("find").value.trim().toLowerCase();
    const found = along(path).filter((move) => move.words.toLowerCase().includes(wanted));
    byId("options").replaceChildren(...found.slice(0, MOST_LISTED).map(listItem));
    byId("options").className = moves.some((move) => move.words.length > 32) ? "long" : isPlan() ? "plan" : "";
    const unlisted = found.length - MOST_LISTED;
    byId("more").textContent = unlisted > 0 ? `${unlisted} more. Type to find one.` : found.length ? "" : "No move has those words.";
    byId("finding").hidden = moves.length <= FEW;
    byId("send").hidden = !isPlan();
    byId("send").ariaDisabled = plan.length < state.choice.picks;
    byId("clear").hidden = !isPlan() && !path.length;
    byId("typing").hidden = state.choice.example === null;
    byId("example").textContent = state.choice.example;
  }

  function headings() {
    if (state.ending) return [state.ending.verdict, state.ending.why];
    if (!isAsked()) return [sent === null && !state.step ? "The bots are starting." : "The others are thinking.", sent ? `You chose: ${sent}` : ""];
    const where = moves.some((move) => move.path.length) ? "on the board or in the list" : "in the list";
    const role = state.role.toLowerCase() === `seat ${state.seat}` ? "" : ` (${state.role})`;
    const status = `Your move, seat ${state.seat}${role}.`;
    if (isPlan()) return [status, `Pick ${state.choice.picks} ${where}, and then send the plan. You have picked ${plan.length}.`];
    if (!path.length) return [status, `Choose ${where}.`];
    return [status, along(path).some((move) => move.path.length > path.length) ? `Finish the move ${where}.` : "Finish the move in the list."];
  }

  function focusOnMoves() {
    const usable = (id) => byId(id).querySelector(".next, .button[aria-disabled=false], textarea");
    const isWhole = isPlan() && plan.length === state.choice.picks;
    const first = isWhole ? byId("send") : (!byId(area).hidden && usable(area)) || usable("options");
    first?.focus({ preventScroll: !document.body.classList.contains("keys") });
  }

  function showChoice() {
    const focused = document.activeElement;
    const within = focused.closest("#spots, #options, #typing");
    const [status, hint] = headings();
    if (byId("status").textContent !== status) byId("status").textContent = status;
    byId("hint").textContent = hint;
    byId("spots").replaceChildren(...(isAsked() ? [...spots.keys()].flatMap(spotButton) : []));
    placeSpots();
    // While the others think, the list keeps its room, so that the page does not jump.
    byId("choosing").hidden = !moves.length || Boolean(state.ending);
    byId("choosing").inert = !isAsked();
    byId("resign").hidden = !moves.length || Boolean(state.ending);
    byId("resign").ariaDisabled = !isAsked();
    area = within?.id ?? area;
    if (!isAsked()) return;
    showList();
    if (focused.isConnected && focused.checkVisibility()) return;
    const same = [...(within?.querySelectorAll("button") ?? [])].find((made) => made.dataset.key === focused.dataset.key);
    if (same && isPlan()) same.focus({ preventScroll: true });
    else focusOnMoves();
  }

  function showPosition() {
    let drawn = null;
    try {
      if (state.view) drawn = draw(state.setup, state.view, pen, state.seat);
    } catch (error) {
      console.error(error); // The match can still be played, with the position in words.
    }
    Object.assign(byId("drawing"), { hidden: !drawn, ariaLabel: state.position }).replaceChildren(drawn ?? "");
    Object.assign(byId("position"), { hidden: drawn || !state.position, textContent: state.position });
    spots = new Map([...byId("drawing").querySelectorAll("[data-spot]")].map((part) => [part.dataset.spot, part]));
  }

  function pathOf(action) {
    try {
      const names = action && typeof clicks === "function" ? clicks(state.setup, state.view, action, state.seat).map(String) : [];
      return names.every((name) => spots.has(name)) ? names : [];
    } catch (error) {
      console.error(error);
      return [];
    }
  }

  function showStory() {
    const story = byId("story");
    for (const line of state.story) story.append(element("p", {}, line));
    [...story.children].forEach((line, at) => line.classList.toggle("new", at >= linesSeen));
    story.scrollTop = story.scrollHeight;
  }

  function showResults(kind, values = []) {
    const [heading, ...cells] = byId("seats").querySelectorAll(`.${kind}`);
    heading.hidden = !values.length;
    values.forEach((value, seat) => Object.assign(cells[seat], { hidden: false, textContent: +value.toPrecision(10) }));
  }

  function show(next) {
    const hasMoved = sent !== null;
    state = next;
    [path, plan] = [[], []];
    showPosition();
    showStory();
    if (state.choice) {
      const { words, limits, actions } = state.choice;
      moves = words.map((text, index) => ({ index, words: text, limit: limits[index], path: pathOf(actions[index]) }));
      [sent, byId("find").value, byId("typed").value, byId("options").scrollTop] = [null, "", "", 0];
    }
    showChoice();
    if (state.choice && hasMoved) focusOnMoves();
    if (state.ending) {
      showResults("rank", state.ending.ranks);
      showResults("score", state.ending.scores);
      byId("status").focus();
    }
    byId("table").dataset.step = state.step;
  }

  function onKey(event) {
    document.body.classList.add("keys");
    const group = event.target.closest("#spots, #options");
    const direction = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape") startAgain();
    if (event.key === "Enter" && event.repeat) event.preventDefault();
    if (group && direction) {
      const all = [...group.querySelectorAll("button:not([tabindex])")];
      all.at((all.indexOf(event.target) + direction) % all.length).focus();
      event.preventDefault();
    }
  }

  document.addEventListener("keydown", onKey);
  document.addEventListener("pointerdown", () => document.body.classList.remove("keys"));
  byId("send").addEventListener("click", sendPlan);
  byId("clear").addEventListener("click", startAgain);
  byId("find").addEventListener("input", showList);
  byId("resign").addEventListener("click", () => isAsked() && confirm("Give up this match?") && send({ resign: "" }, "to give up"));
  byId("typing").addEventListener("submit", (event) => {
    event.preventDefault();
    if (isAsked()) send({ text: byId("typed").value }, byId("typed").value);
  });
  new ResizeObserver(placeSpots).observe(byId("board"));

  // Asking for news also tells the server that the page is still open.
  for (let isCutOff = false; !state.ending; ) {
    const asked = new URLSearchParams({ after: state.step, lines: byId("story").children.length });
    const response = await fetch(`state?${asked}`).catch(() => null);
    if (response && !response.ok && response.status < 500) return complain(await problemOf(response));
    const next = response?.ok && (await response.json().catch(() => null));
    if (!next || isCutOff) complain(next ? "" : "The server does not answer. This page keeps trying.");
    isCutOff = !next;
    if (isCutOff) await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
    else if (next.step !== state.step) show(next);
  }
})();
