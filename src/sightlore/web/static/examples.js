// Picking example photos, and drawing or typing a box on each.
import { api, boxOver, field, h } from "./dom.js";

export function examplePicker() {
  const list = h("div", { class: "columns" });
  const examples = [];
  const input = h("input", {
    type: "file", accept: "image/*", multiple: true,
    async onchange() {
      for (const file of [...input.files]) {
        const example = exampleEditor(file, await api("uploads", file));
        examples.push(example);
        list.append(example.element);
      }
    },
  });
  return {
    element: h("div", {}, field("Example photos", input), list),
    read: () => examples.filter(({ element }) => element.isConnected).map(({ read }) => read()),
  };
}

function exampleEditor(file, photo) {
  const image = h("img", { src: URL.createObjectURL(file), alt: file.name, draggable: "false" });
  const typed = h("input", { pattern: "\\s*\\d+(\\s*,\\s*\\d+){3}\\s*", oninput: redraw });
  const numbers = () => typed.value.match(/\d+/g)?.map(Number) ?? [];
  let start;

  function point(event) {
    const area = image.getBoundingClientRect();
    const within = (share, side) => Math.round(side * Math.min(1, Math.max(0, share)));
    return [
      within((event.clientX - area.left) / area.width, photo.width),
      within((event.clientY - area.top) / area.height, photo.height),
    ];
  }

  function redraw() {
    canvas.querySelector(".box")?.remove();
    if (numbers().length === 4) canvas.append(boxOver(numbers(), photo));
  }

  const canvas = h("div", {
    class: "canvas drawable",
    onpointerdown(event) {
      start = point(event);
      canvas.setPointerCapture(event.pointerId);
    },
    onpointermove(event) {
      if (!start) return;
      const end = point(event);
      const corner = (pick) => start.map((value, axis) => pick(value, end[axis]));
      typed.value = [...corner(Math.min), ...corner(Math.max)].join(", ");
      redraw();
    },
    onlostpointercapture: () => { start = null; },
  }, image);
  const element = h("div", {}, canvas, h("div", { class: "row" },
    field("Box, if you like: drag, or type x0, y0, x1, y1", typed),
    h("button", { type: "button", onclick: () => element.remove() }, "Discard")));
  return { element, read: () => ({ upload: photo.upload, ...(numbers().length && { box: numbers() }) }) };
}
