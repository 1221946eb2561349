// Picking example photos, and drawing or typing a box on each.
import { api } from "../api.js";
import { button, field, fill, h, select } from "../dom.js";
import { overlay } from "../overlay.js";
import { dropZone } from "./drop-zone.js";

const COLOUR = "#ffd60a";

// `concepts` gives the names that an example may show. `earlier` are examples of an order.
export function examplePicker(concepts, earlier = [], onAdd = () => {}) {
  const [list, problems] = [h("div", { class: "examples" }), h("div", { class: "stack" })];
  const editors = [];
  let busy = Promise.resolve();

  // One that fails is named, and does not stop those after it.
  function add(name, fetchPhoto, example = {}) {
    const place = list.appendChild(h("p", { class: "soft" }, h("i", { class: "spinner" }), name));
    busy = busy.then(fetchPhoto).then((photo) => {
      editors.push(exampleEditor(name, photo, example));
      editors.at(-1).offer(concepts());
      place.replaceWith(editors.at(-1).element);
    }, (error) => {
      place.remove();
      problems.append(h("p", { class: "problem" }, `${name} was not added. ${error.message}`));
    });
  }

  function take(files) {
    fill(problems);
    onAdd();
    for (const { file, name } of files) add(name, () => api("uploads", file));
  }

  earlier.forEach((example, k) => add(`Example ${k + 1}`, () => api(`uploads/${example.upload}`), example));
  return {
    element: h("div", { class: "stack" }, dropZone("Drop in photos that show it", take, [["Example photos", { multiple: true }]]), problems, list),
    offerConcepts: () => editors.forEach((editor) => editor.offer(concepts())),
    // It waits for uploads, and stops if one of those fails, as the user has not seen that yet.
    async read() {
      const known = problems.children.length;
      for (let awaited; awaited !== busy;) await (awaited = busy);
      if (problems.children.length > known) throw new Error(`${problems.lastChild.textContent} Try again to go on without it.`);
      return editors.filter(({ element }) => element.isConnected).map(({ read }) => read());
    },
  };
}

function exampleEditor(name, photo, example) {
  const image = h("img", { src: `/api/uploads/${photo.upload}/image`, alt: name, draggable: "false" });
  const typed = h("input", { pattern: "\\s*\\d+(\\s*,\\s*\\d+){3}\\s*", value: example.box?.map(Math.round).join(", "), oninput: redraw });
  const numbers = () => typed.value.match(/\d+/g)?.map(Number) ?? [];
  const shows = h("div");
  let start, concept = example.concept;

  function point(event) {
    const area = image.getBoundingClientRect();
    const within = (share, side) => Math.round(side * Math.min(1, Math.max(0, share)));
    return [
      within((event.clientX - area.left) / area.width, photo.width),
      within((event.clientY - area.top) / area.height, photo.height),
    ];
  }

  function redraw() {
    const [x0, y0, x1, y1] = numbers(), fits = x0 < x1 && x1 <= photo.width && y0 < y1 && y1 <= photo.height;
    typed.setCustomValidity(fits || !typed.value.trim() ? "" : `The box must lie within ${photo.width} by ${photo.height}.`);
    canvas.querySelector(".overlay")?.remove();
    if (fits) canvas.append(overlay(photo, [{ box: numbers(), colour: COLOUR }]));
  }

  function offer(names) {
    concept = names.length < 2 ? undefined : names.includes(concept) ? concept : names[0];
    const choices = names.map((each) => [each, each]);
    fill(shows, concept && field("It shows", select(null, choices, concept, { onchange: ({ target }) => (concept = target.value) })));
  }

  const canvas = h("div", {
    class: "whole drawable",
    onpointerdown(event) {
      start = point(event);
      canvas.setPointerCapture(event.pointerId);
    },
    onpointermove(event) {
      if (!start) return;
      const end = point(event);
      const corner = (pick) => start.map((value, axis) => pick(value, end[axis]));
      if (start.every((value, axis) => value !== end[axis])) typed.value = [...corner(Math.min), ...corner(Math.max)].join(", ");
      redraw();
    },
    onlostpointercapture: () => { start = null; },
  }, image);
  const element = h("div", { class: "stack" }, canvas, field("Box, if you like: drag, or type x0, y0, x1, y1", typed), shows,
    h("div", {}, button("Discard", () => element.remove(), { class: "quiet" })));
  redraw();
  return { element, offer, read: () => ({ upload: photo.upload, concept, ...(numbers().length && { box: numbers() }) }) };
}
