// The editor's keys, and the dialog that lists them.
import { dialog, h, isTyping } from "../dom.js";
import { clipped } from "./canvas.js";

const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const HELP = [
  ["Enter", "The boxes are right: mark the photo complete, and go on"],
  ["← →", "The photo before, or the next"],
  ["J K", "Select the next box, or the one before"],
  ["A", "Accept the selected or proposed box"],
  ["X Delete", "Reject it"],
  ["1–9", "Choose a concept, or relabel the selected box"],
  ["Arrows", "Move the selected box. With Shift, resize it; with Alt, finely. With none selected and zoomed in, pan"],
  ["N", "A new box in the middle of the view"],
  ["P", "Propose a box for the middle of the view, or the next proposal"],
  ["Z Y", "Undo and redo"],
  ["+ − 0", "Zoom in, zoom out, and fit"],
  ["Space", "Hold it and drag, to pan"],
  ["H", "Hide the boxes, or show them"],
  ["Esc", "Deselect, or go back to the grid"],
];

export const showHelp = () => dialog("Using the editor", undefined, undefined,
  h("p", {}, "Drag to draw a box. Click a box to move, resize or reject it. Click an object that has none to get a proposal, and click that to take it. Scroll or pinch to zoom, and use two fingers or the right button to pan."),
  h("dl", { class: "keys" }, HELP.map(([keys, text]) => [h("dt", {}, keys.split(" ").map((key) => h("kbd", {}, key))), h("dd", {}, text)])));

// `page` has concepts(), leave(), toggleBoxes() and holdPanning(held).
export function listenToKeys({ state, commands }, canvas, page, signal) {
  function arrow([dx, dy], { shiftKey, altKey }) {
    const pixels = altKey ? 1 : Math.max(1, Math.round(6 / canvas.scale()));
    if (state.selected) return commands.nudge(dx * pixels, dy * pixels, shiftKey);
    return canvas.view.isFitted() ? dx && commands.step(dx) : canvas.view.pan(-80 * dx, -80 * dy);
  }

  function drawInMiddle() {
    const [x, y] = canvas.middle(), half = 50 / canvas.scale(), box = clipped([x - half, y - half, x + half, y + half], state.photo);
    return box && commands.draw(box, { select: true });
  }

  const keys = {
    enter: ({ repeat }) => repeat || (state.proposals.length ? commands.accept() : commands.complete()),
    escape: () => (state.selected || state.proposals.length || state.proposing ? commands.select() : page.leave()),
    j: () => commands.cycle(1), k: () => commands.cycle(-1),
    a: commands.accept, x: commands.reject, delete: commands.reject, backspace: commands.reject,
    n: drawInMiddle,
    p: () => (state.proposals.length ? commands.another() : commands.propose(canvas.middle())),
    z: ({ shiftKey }) => (shiftKey ? commands.redo() : commands.undo()), y: commands.redo,
    "+": () => canvas.view.zoom(1.5), "=": () => canvas.view.zoom(1.5), "-": () => canvas.view.zoom(1 / 1.5), 0: () => canvas.view.fit(),
    " ": () => page.holdPanning(true), h: page.toggleBoxes, "?": showHelp,
  };

  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase(), concept = /^[1-9]$/.test(key) && page.concepts()[key - 1];
    const onControl = ["enter", " "].includes(key) && event.target.matches("button, a, summary, input");
    const forBrowser = (event.ctrlKey || event.metaKey) ? !["z", "y"].includes(key) : event.altKey && !(state.selected && key in ARROWS);
    if (isTyping(event) || onControl || forBrowser || !(concept || key in ARROWS || key in keys)) return;
    event.preventDefault();
    if (concept) commands.label(concept);
    else if (key in ARROWS) arrow(ARROWS[key], event);
    else keys[key](event);
  }, { signal });
  addEventListener("keyup", ({ key }) => key === " " && page.holdPanning(false), { signal });
  addEventListener("blur", () => page.holdPanning(false), { signal });
}
