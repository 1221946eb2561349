// Boxes over a picture that is fitted into its frame.
import { svg } from "./dom.js";

// Each box has a `colour`, and perhaps a `style` of line.
export const overlay = ({ width, height }, boxes) =>
  svg("svg", { class: "overlay", viewBox: `0 0 ${width || 1} ${height || 1}`, "aria-hidden": "true" },
    boxes.map(({ box: [x0, y0, x1, y1], colour, style }) =>
      svg("rect", { x: x0, y: y0, width: x1 - x0, height: y1 - y0, stroke: colour, class: style })));
