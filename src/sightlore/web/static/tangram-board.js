// The board: drawing the tans, and turning pointers and keys into actions.
import { flipped, shifted, snapped, turned } from "./tans.js";

const NAMES = ["First small triangle", "Second small triangle", "Square", "Parallelogram", "Medium triangle", "First large triangle", "Second large triangle"];
const COLOURS = ["#e4572e", "#f3a712", "#76b041", "#17bebb", "#8e6bbf", "#2e86de", "#d6558e"];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_SNAP = 0.9; // under one step, or a key could never leave a corner

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const shadow = (tans) => svg("g", { class: "silhouette" }, ...tans.map((tan) => svg("polygon", { points: tan.join(" ") })));

export const thumbnail = (tans) => svg("svg", { viewBox: "0 0 100 100", "aria-hidden": true }, shadow(tans));

// `act` is given the tans after each action.
export function board(target, act) {
  let tans, drag, chosen = 0, locked = false;
  const pieces = NAMES.map((name, k) =>
    svg("polygon", { class: "tan", fill: COLOURS[k], tabindex: 0, role: "button", "aria-label": name }));
  const element = svg("svg", { class: "board", viewBox: "0 0 100 100", "aria-label": "Board" }, shadow(target ?? []), ...pieces);

  function draw(shown) {
    pieces.forEach((piece, k) => {
      piece.setAttribute("points", shown[k].join(" "));
      piece.classList.toggle("chosen", k === chosen);
    });
  }

  const snap = (tan, reach) => snapped(tan, [...tans.toSpliced(chosen, 1), ...(target ?? [])], reach);

  function change(move) {
    if (!locked && !drag) act(tans.with(chosen, move(tans[chosen])));
  }

  const turn = (degrees) => change((tan) => turned(tan, degrees));
  const flip = () => change(flipped);
  const place = ({ clientX, clientY }) => new DOMPoint(clientX, clientY).matrixTransform(element.getScreenCTM().inverse());

  pieces.forEach((piece, k) => {
    piece.addEventListener("focus", () => {
      chosen = k;
      if (!locked) draw(tans);
    });
    piece.addEventListener("pointerdown", (event) => {
      if (locked || drag || event.button) return;
      piece.focus({ preventScroll: true });
      piece.setPointerCapture(event.pointerId);
      drag = { from: place(event), pointer: event.pointerId };
    });
  });
  element.addEventListener("pointermove", (event) => {
    if (event.pointerId !== drag?.pointer) return;
    const [dx, dy] = ["x", "y"].map((axis) => place(event)[axis] - drag.from[axis]);
    if (!drag.tan && Math.hypot(dx, dy) < 0.5) return;
    drag.tan = snap(shifted(tans[chosen], dx, dy));
    draw(tans.with(chosen, drag.tan));
  });
  for (const ending of ["pointerup", "pointercancel"]) {
    element.addEventListener(ending, (event) => {
      if (event.pointerId !== drag?.pointer) return;
      const { tan } = drag;
      drag = undefined;
      if (tan && ending === "pointerup") change(() => tan);
      else draw(tans);
    });
  }
  element.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase(), arrow = ARROWS[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (arrow) change((tan) => snap(shifted(tan, ...arrow.map((by) => by * (event.shiftKey ? 5 : 1))), KEY_SNAP));
    else if (key === "q" || key === "e") turn((key === "e" ? 1 : -1) * (event.shiftKey ? 45 : 15));
    else if (key === "f") flip();
    else return;
    event.preventDefault();
  });

  function show(shown, replaying = false) {
    [tans, locked] = [shown, replaying];
    draw(tans);
  }
  return { element, show, turn, flip };
}
