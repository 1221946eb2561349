// The board: drawing the tans, and turning pointers and keys into actions.
import { isTyping, svg } from "../dom.js";
import { extentOf, flipped, shifted, snapped, stepped, turned } from "./tans.js";

export const NAMES = ["First small triangle", "Second small triangle", "Square", "Parallelogram", "Medium triangle", "First large triangle", "Second large triangle"];
const COLOURS = ["#e4572e", "#f3a712", "#76b041", "#17bebb", "#8e6bbf", "#2e86de", "#d6558e"];
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [1, -1], ArrowDown: [1, 1] }; // axis and sign

const shadow = (tans) => svg("g", { class: "silhouette" }, ...tans.map((tan) => svg("polygon", { points: tan.join(" ") })));

const viewBox = ([least, most]) => [least, least, most - least, most - least].join(" ");

export const thumbnail = (tans) => svg("svg", { viewBox: viewBox(extentOf(tans, 1)), "aria-hidden": "true" }, shadow(tans));

// `act` is given the tans after each action.
export function board(target, start, act, signal) {
  const extent = extentOf([...(target ?? []), ...start], 2);
  let tans, drag, chosen = 0, locked = false;
  const pieces = NAMES.map((name, k) =>
    svg("polygon", { class: "tan", fill: COLOURS[k], tabindex: 0, role: "button", "aria-label": name }));
  const ghost = svg("polygon", { class: "ghost" });
  // The small tans lie on top, where no large one can bury them.
  const element = svg("svg", { class: "board", viewBox: viewBox(extent), "aria-label": "Board" }, shadow(target ?? []), pieces.toReversed(), ghost);

  function draw(shown) {
    pieces.forEach((piece, k) => {
      piece.setAttribute("points", shown[k].join(" "));
      piece.classList.toggle("chosen", k === chosen);
    });
  }

  const others = () => [...tans.toSpliced(chosen, 1), ...(target ?? [])];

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
    drag.tan = snapped(shifted(tans[chosen], dx, dy, extent), others());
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
  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase(), arrow = ARROWS[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || isTyping(event)) return;
    if (arrow) change((tan) => stepped(tan, others(), arrow[0], arrow[1] * (event.shiftKey ? 5 : 1), extent));
    else if (key === "q" || key === "e") turn((key === "e" ? 1 : -1) * (event.shiftKey ? 45 : 15));
    else if (key === "f") flip();
    else return;
    event.preventDefault();
  }, { signal });

  function show(shown, replaying = false) {
    [tans, locked] = [shown, replaying];
    ghost.removeAttribute("points");
    draw(tans);
  }
  const mark = (faulty) => pieces.forEach((piece, k) => piece.classList.toggle("faulty", faulty.includes(k)));
  function suggest(tan, corners) {
    ghost.setAttribute("points", corners.join(" "));
    ghost.setAttribute("fill", COLOURS[tan]);
    pieces[tan].focus({ preventScroll: true });
  }
  return { element, show, mark, suggest, turn, flip };
}
