// The editor: one photo at full size, with its tools and its boxes.
import { api } from "../api.js";
import { creditOf, fill, fillIfChanged, h, link, number, swatch } from "../dom.js";
import { icon } from "../icons.js";
import { toast } from "../messages.js";
import { modelPanel } from "../review/model-panel.js";
import { outbox } from "../review/outbox.js";
import { openReview } from "../review/session.js";
import { editorCanvas } from "./canvas.js";
import { listenToKeys, showHelp } from "./keys.js";
import { checkingSequence, gridSequence, imageLoader } from "./sequence.js";
import { editorSession } from "./session.js";

const control = (text, onclick, properties) => h("button", { ...properties, onclick: () => onclick() }, text);
const tool = (name, label, onclick) => control(icon(name), onclick, { class: "square", "aria-label": label, title: label });

// The photo "next", or the query "check", follows `review`. Any other query is the grid's filter.
export async function editorPage({ parts: [name, id], query, signal }) {
  const review = await openReview(name, signal), load = imageLoader(review), checking = id === "next" || query.has("check");
  const sequence = checking ? checkingSequence(review, load) : await gridSequence(review, load, query);
  const first = await (id === "next" ? sequence.step(1) : api(`${review.path}/photos/${id}`));
  const grid = link("review", name) + (query.size && !checking ? `?${query}` : "");
  if (!first) {
    return h("div", { class: "page empty" }, icon("check"), h("h1", {}, "Every photo is checked"), h("a", { class: "button primary", href: grid }, "Back to the review"));
  }
  const modes = { panTool: false, panKey: false, hidden: false };
  const setMode = (changed) => (Object.assign(modes, changed), show());
  const leave = () => (location.hash = grid);
  const canvas = editorCanvas(review.colour, {
    drawn: (box) => commands.draw(box), changed: (box) => commands.change(box),
    tapped: (point, event) => commands.tap(point, event.shiftKey), isPanning: () => modes.panTool || modes.panKey,
  }, signal);
  const session = editorSession(review, sequence, { show, open, finish, isBusy: canvas.isBusy });
  const { state, commands, edits } = session;

  const [title, saved, hint] = [h("div", { class: "file" }), h("span", { class: "saved", role: "status" }), h("div", { class: "hint" })];
  const [concepts, boxes, about] = [h("div", { class: "concepts", role: "group", "aria-label": "Concept" }), h("section", { class: "stack" }), h("section", { class: "stack" })];
  const [undo, redo] = [tool("undo", "Undo", commands.undo), tool("redo", "Redo", commands.redo)];
  const [drawTool, panTool] = [["box", "Draw", false], ["move", "Pan", true]].map(([shape, label, pans]) => tool(shape, label, () => setMode({ panTool: pans })));
  const done = control("", commands.complete, { class: "primary done" });

  function open(photo) {
    history.replaceState(null, "", `${link("edit", name, photo.id)}?${checking ? "check" : query}`);
    canvas.open(photo);
    canvas.element.removeAttribute("data-shown");
    let sharp = false;
    const shown = (large) => (image) => {
      if (!image || sharp || state.photo.id !== photo.id || signal.aborted) return;
      canvas.setImage(image);
      if ((sharp = large)) canvas.element.dataset.shown = photo.file;
    };
    load(photo).then(shown(true));
    setTimeout(() => sharp || load(photo, "small").then(shown(false)), 30);
  }

  function finish() {
    toast(checking ? "No photo is left to check." : "That was the last photo.");
    leave();
  }

  function show() {
    const { photo, selected, proposals: [proposal], concept } = state, { overview } = review;
    if (!photo || signal.aborted) return;
    canvas.draw({ ...photo, selected, proposal, concept, hidden: modes.hidden });
    const position = sequence.position() || `${number(overview.photos.checked)} of ${number(overview.photos.exported)} checked`;
    fill(title, h("h1", { title: photo.file }, photo.file), h("small", {}, position, photo.checked && h("span", { class: "badge done" }, "checked")));
    [undo.disabled, redo.disabled] = [!edits.canUndo(), !edits.canRedo()];
    [drawTool.ariaPressed, panTool.ariaPressed] = [!modes.panTool, modes.panTool];
    const verdict = photo.checked || !photo.readable ? "Next" : photo.boxes.length ? "Boxes are right" : "Nothing here";
    fillIfChanged(done, verdict, () => [icon("check"), verdict, h("kbd", { "aria-hidden": "true" }, "Enter")]);
    const active = (selected ?? proposal)?.concept ?? concept;
    fillIfChanged(concepts, active, () => overview.concepts.map((each, k) => control(
      [swatch(each.colour), h("span", {}, each.name), k < 9 && h("kbd", { "aria-hidden": "true" }, `${k + 1}`)],
      () => commands.label(each.name), { "aria-pressed": String(each.name === active) })));
    const [text, ...actions] = hintOf(state, overview, commands);
    fillIfChanged(hint, [text, actions.map((each) => each?.textContent)], () => [text && h("span", {}, text), actions]);
    fillIfChanged(boxes, [photo.boxes, photo.boxes.indexOf(selected)], () => boxList(state, review, commands));
    fillIfChanged(about, [photo.id, photo.checked, photo.dropped], () => [
      h("h2", {}, "Photo"),
      h("small", {}, `${photo.width} × ${photo.height} px`, photo.credit && " · ", creditOf(photo.credit)),
      photo.dropped && h("p", { class: "note" }, `Left out of the dataset (${photo.dropped}).`),
      h("div", { class: "row" },
        photo.checked && control("Mark as not checked", commands.reopen, { class: "quiet" }),
        control(photo.dropped === "excluded" ? "Put back" : "Leave out", commands.remove, { class: "quiet" })),
    ]);
  }

  function showSaved() {
    saved.textContent = outbox.offline ? "Not saved yet" : outbox.waiting ? "Saving" : "Saved";
    saved.classList.toggle("problem", outbox.offline);
  }

  outbox.addEventListener("change", showSaved, { signal });
  showSaved();
  review.watch((changed) => changed && !canvas.isBusy() && show());
  listenToKeys(session, canvas, {
    leave, concepts: () => review.overview.concepts.map((each) => each.name),
    toggleBoxes: () => setMode({ hidden: !modes.hidden }), holdPanning: (held) => held !== modes.panKey && setMode({ panKey: held }),
  }, signal);

  const page = h("div", {
    class: "editor",
    // After a click, Enter is for the photo again, and not for that button.
    onclick: ({ detail }) => !document.querySelector("dialog") && (detail || document.activeElement === document.body) && canvas.element.focus({ preventScroll: true }),
  },
  h("header", {},
    h("a", { class: "button square", href: grid, "aria-label": "Back to the review", title: "Back to the review" }, icon("grid")),
    title, saved, undo, redo, tool("help", "Help", showHelp)),
  h("div", { class: "work" }, canvas.element,
    h("div", { class: "tools", role: "toolbar", "aria-label": "Tools" }, drawTool, panTool,
      tool("plus", "Zoom in", () => canvas.view.zoom(1.5)), tool("minus", "Zoom out", () => canvas.view.zoom(1 / 1.5)), tool("fit", "Fit", () => canvas.view.fit())),
    hint),
  h("aside", {}, h("section", { class: "stack" }, h("h2", {}, "Concept"), concepts), modelPanel(review), boxes, about),
  h("footer", {}, tool("left", "Previous photo", () => commands.step(-1)), done, tool("right", "Skip", () => commands.step(1))));
  page.onShown = () => session.arrive(first);
  return page;
}

// What the bar under the photo says, and its buttons.
function hintOf({ photo, selected, proposals, proposing }, { draft }, commands) {
  const action = (shape, text, run) => control([shape && icon(shape), text], run);
  if (!photo.readable) return [`This photo cannot be shown (${photo.dropped}).`];
  if (proposing) return ["Looking for the object…"];
  if (proposals.length) {
    return ["", action("check", "Add this box", commands.accept), proposals.length > 1 && action("", "Another", commands.another), action("close", "No", commands.select)];
  }
  if (selected) return ["", selected.source === "model" && action("check", "Accept", commands.accept), action("close", "Reject", commands.reject)];
  if (photo.pending) return ["Finding its boxes…"];
  return [draft ? "Box every object: drag around it, or click it." : "Drag to draw. Click a box to fix it, or an object to box it."];
}

function boxList(state, review, commands) {
  const { photo: { boxes }, selected } = state;
  return [
    h("h2", {}, `Boxes: ${boxes.length}`),
    h("ul", { class: "choices", "aria-label": "Boxes" }, boxes.map((each, k) => h("li", {}, control(
      [swatch(review.colour(each.concept)), h("span", {}, each.variant), h("span", { class: "count" }, each.source === "person" ? "yours" : each.score.toFixed(2))],
      () => commands.select(state.photo.boxes[k]), { "aria-pressed": String(each === selected) })))),
  ];
}
