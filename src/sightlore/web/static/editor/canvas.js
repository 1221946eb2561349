// The photo and its boxes, on Konva. It reports what the user does, and changes no box itself.
import { h } from "../dom.js";
import { gestures, viewport } from "./viewport.js";

const LABELLED = 10; // with more boxes than this, only the one in hand has a label
const CORNERS = ["top-left", "top-right", "bottom-left", "bottom-right"];
const SIDES = ["top-center", "middle-left", "middle-right", "bottom-center"];

const areaOf = ({ box: [x0, y0, x1, y1] }) => (x1 - x0) * (y1 - y0);
const rectOf = ([x0, y0, x1, y1]) => ({ x: x0, y: y0, width: x1 - x0, height: y1 - y0, scaleX: 1, scaleY: 1 });
export const contains = ({ box: [x0, y0, x1, y1] }, [x, y]) => x0 <= x && x <= x1 && y0 <= y && y <= y1;
export const smallestAt = (boxes, point) => boxes.filter((each) => contains(each, point)).sort((a, b) => areaOf(a) - areaOf(b))[0];

// Within the photo, to a tenth of a pixel. Undefined if nothing is left of it.
export function clipped(box, { width, height }) {
  const [x0, y0, x1, y1] = box.map((value, k) => Math.round(10 * Math.min(k % 2 ? height : width, Math.max(0, value))) / 10);
  return x1 - x0 >= 1 && y1 - y0 >= 1 ? [x0, y0, x1, y1] : undefined;
}

// `on` has drawn(box), changed(box), tapped(point, event), and isPanning().
export function editorCanvas(colourOf, on, signal) {
  const element = h("div", { class: "stage", tabindex: 0, autofocus: true, role: "application", "aria-label": "Photo. Press ? for the keys." });
  const stage = new Konva.Stage({ container: element, width: 1, height: 1 });
  const picture = new Konva.Image(), shapes = new Konva.Group({ listening: false }), labels = new Konva.Group({ listening: false });
  const line = { strokeScaleEnabled: false, strokeWidth: 2, perfectDrawEnabled: false };
  const sketch = new Konva.Rect({ ...line, listening: false, visible: false });
  const held = new Konva.Rect({ ...line, draggable: true, visible: false });
  const coarse = matchMedia("(pointer: coarse)").matches;
  const handles = new Konva.Transformer({
    rotateEnabled: false, flipEnabled: false, keepRatio: false, ignoreStroke: true, borderEnabled: false,
    anchorSize: coarse ? 14 : 9, anchorCornerRadius: 2, anchorStroke: "#111",
    anchorStyleFunc: (anchor) => anchor.hitStrokeWidth(coarse ? 18 : 4),
  });
  const backdrop = new Konva.Layer({ listening: false }).add(picture);
  stage.add(backdrop, new Konva.Layer().add(shapes, labels, sketch, held, handles));
  let photo = { width: 1, height: 1 }, state = { boxes: [], doubtful: [] }, hovered;

  const view = viewport(stage, () => {
    backdrop.imageSmoothingEnabled(stage.scaleX() < 6);
    drawLabels();
  }, signal);
  const spanning = ([x0, y0], [x1, y1]) => clipped([Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)], photo);
  const pointer = gestures(element, view, {
    begin: ([x, y]) => (on.isPanning() ? "pan" : stage.getIntersection({ x, y }) ? "none" : "draw"),
    drawing(...corners) {
      const box = spanning(...corners), colour = colourOf(state.concept);
      sketch.setAttrs({ visible: Boolean(box), stroke: colour, fill: `${colour}22`, ...(box && rectOf(box)) });
    },
    drawn(...corners) {
      sketch.hide();
      const box = spanning(...corners);
      if (box && Math.min(box[2] - box[0], box[3] - box[1]) * stage.scaleX() > 3) on.drawn(box);
    },
    tap: (point, event) => on.tapped(point, event),
    hover(point) {
      if (hovered !== (hovered = smallestAt(state.boxes, point))) drawLabels();
      element.classList.toggle("over-held", Boolean(state.selected && contains(state.selected, point)));
    },
    cancel() {
      sketch.hide();
      if (held.isDragging()) held.setAttrs(rectOf(state.selected.box)).stopDrag();
    },
  }, signal);

  held.on("dragstart transformstart", () => labels.hide());
  held.on("dragmove", () => held.position({
    x: Math.min(photo.width - held.width(), Math.max(0, held.x())), y: Math.min(photo.height - held.height(), Math.max(0, held.y())),
  }));
  held.on("dragend transformend", () => {
    const { x, y } = held.position();
    labels.show();
    on.changed(clipped([x, y, x + held.width() * held.scaleX(), y + held.height() * held.scaleY()], photo));
  });

  // Above its box, or else below it, and never past the view's sides.
  function drawLabels() {
    const scale = stage.scaleX(), [left, top] = view.inPhoto([0, 0]), [right] = view.inPhoto([stage.width(), 0]);
    const { boxes, selected, proposal, hidden } = state, taken = [];
    labels.destroyChildren();
    if (selected) handles.enabledAnchors(Math.sqrt(areaOf(selected)) * scale < 60 ? CORNERS : [...CORNERS, ...SIDES]);
    for (const each of new Set(hidden ? [] : [proposal, selected, hovered, ...(boxes.length <= LABELLED ? boxes : [])].filter(Boolean))) {
      const mark = each === proposal ? "?" : each.source === "person" ? "✓" : each.score.toFixed(2);
      const label = new Konva.Label({ scaleX: 1 / scale, scaleY: 1 / scale }).add(
        new Konva.Tag({ fill: colourOf(each.concept), cornerRadius: 3 }),
        new Konva.Text({ text: `${each.concept} ${mark}`, fontSize: 12, fontStyle: "600", fontFamily: "Inter, system-ui, sans-serif", padding: 3, fill: "#000" }));
      const [width, height, gap] = [label.width(), label.height(), each === selected ? 7 : 2].map((pixels) => pixels / scale);
      const [x0, y0, , y1] = each.box;
      const place = [y0 - height - gap, y1 + gap].map((y) => ({ x: Math.max(left, Math.min(x0, right - width)), y, width, height }))
        .find((spot) => spot.y >= top && !taken.some((other) => Konva.Util.haveIntersection(spot, other)));
      if (!place || x0 > right || each.box[2] < left) continue;
      taken.push(place);
      labels.add(label.position(place));
    }
  }

  function outline({ box, concept, source }, style) {
    const colour = colourOf(concept), own = source === "person";
    return [
      new Konva.Rect({ ...line, ...rectOf(box), stroke: "#0007", strokeWidth: style ? 0 : own ? 5 : 4 }),
      new Konva.Rect({ ...line, ...rectOf(box), stroke: colour, strokeWidth: own ? 3 : 2, fill: own ? `${colour}1c` : undefined, ...style }),
    ];
  }

  signal.addEventListener("abort", () => stage.destroy());
  return {
    element, view,
    isBusy: pointer.isPressed,
    middle: () => view.inPhoto([stage.width() / 2, stage.height() / 2]),
    scale: () => stage.scaleX(),
    open(size) {
      photo = { width: size.width || 1, height: size.height || 1 };
      picture.setAttrs({ ...photo, image: undefined });
      view.fit(photo);
    },
    setImage: (image) => picture.image(image),
    // Boxes, doubtful, selected, proposal, concept and hidden.
    draw(given) {
      [state, hovered] = [given, undefined];
      const { boxes, doubtful, selected, proposal, hidden } = state;
      shapes.destroyChildren().visible(!hidden);
      for (const shape of [
        ...doubtful.flatMap((each) => outline(each, { dash: [2, 4], opacity: 0.8 })),
        ...boxes.filter((each) => each !== selected).flatMap((each) => outline(each)),
        ...(proposal ? outline(proposal, { dash: [8, 5], strokeWidth: 3, fill: "#ffffff22" }) : []),
      ]) shapes.add(shape);
      const holding = Boolean(selected && !hidden);
      if (!(held.isDragging() || handles.isTransforming())) {
        held.setAttrs({ visible: holding, listening: !on.isPanning() });
        if (holding) held.setAttrs({ ...rectOf(selected.box), stroke: colourOf(selected.concept), fill: `${colourOf(selected.concept)}26` });
        handles.nodes(holding ? [held] : []).listening(!on.isPanning());
      }
      element.classList.toggle("panning", on.isPanning());
      drawLabels();
    },
  };
}
