// The drawing functions that a game's picture is given. docs/reports.md describes them.
"use strict";

const pen = (() => {
  const SEAT_COLOURS = 8;
  // Each face's pips, on a grid of three by three in reading order.
  const PIPS = ["", "4", "26", "246", "0268", "02468", "023568"];

  function svg(tag, attributes = {}, ...children) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    const drawn = (child) => child instanceof Node || typeof child === "string";
    element.append(...children.flat(Infinity).filter(drawn));
    return element;
  }

  function text(x, y, content, attributes = {}) {
    const centred = { "text-anchor": "middle", "dominant-baseline": "central", "font-size": 14 };
    return svg("text", { x, y, ...centred, ...attributes }, String(content));
  }

  function token(x, y, seat, radius = 11) {
    const fill = `var(--seat-${seat % SEAT_COLOURS})`;
    return svg("g", {},
      svg("circle", { cx: x, cy: y, r: radius, fill, stroke: "var(--card)", "stroke-width": 1.5 }),
      text(x, y, seat, { fill: "var(--card)", "font-size": radius * 1.2, "font-weight": 700 }));
  }

  function die(x, y, face, size = 32) {
    const pip = (at) => svg("circle", { cx: (at % 3) * 8 - 8, cy: Math.floor(at / 3) * 8 - 8, r: 2.8 });
    const outline = { fill: "var(--card)", stroke: "var(--ink)", "stroke-width": 1.5 };
    return svg("g", { transform: `translate(${x} ${y}) scale(${size / 32})` },
      svg("rect", { x: -16, y: -16, width: 32, height: 32, rx: 6, ...outline }),
      face in PIPS ? [...PIPS[face]].map(pip) : text(0, 0, face, { "font-size": 18 }));
  }

  function words(enumValue) {
    const capitalised = (word) => word[0] + word.slice(1).toLowerCase();
    return enumValue.split("_").slice(1).map(capitalised).join(" ");
  }

  return { svg, text, token, die, words };
})();
