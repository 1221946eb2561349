// A model's variants and corrections, and trying it on a photo.
import { api, modelPath, request, startJob } from "./api.js";
import { button, counted, creditOf, field, fill, form, h, link, select, swatch } from "./dom.js";
import { icon } from "./icons.js";
import { showError } from "./messages.js";
import { modelHeader } from "./model-header.js";
import { overlay } from "./overlay.js";
import { dropZone } from "./start/drop-zone.js";
import { examplePicker } from "./start/examples.js";
import { folderName } from "./start/source-picker.js";

const PAGE = 6;

export async function variantsPage({ parts: [name] }) {
  const [model, { folders }] = await Promise.all([api(modelPath(name)), api("sources")]);
  const revise = (changes) => startJob({ kind: "revise", model: name, ...changes });
  const action = (text, label, changes, style = "quiet") =>
    !model.problem && !model.agreement && button(text, () => revise(changes), { class: style, "aria-label": label, title: label });
  const context = { name, model, revise, action };
  return h("div", {}, modelHeader(name, "model"), h("div", { class: "page" },
    model.problem && h("p", { class: "note" }, `${model.problem} Until then, these are the few small pictures that the model keeps, and it can still detect.`),
    model.agreement && h("p", { class: "note" }, model.agreement.summary),
    model.notice && h("p", { class: "soft" }, model.notice),
    model.concepts.map((concept) => conceptSection(concept, context)),
    !model.problem && !model.agreement && [h("h2", {}, "Corrections"), addCard(context, folders), excludedCard(context)]));
}

function conceptSection(concept, context) {
  const { name, model, action } = context;
  const card = (title, entry, controls, note) => h("section", { class: "card stack" },
    h("div", { class: "row apart" }, h("h3", {}, `${title} `, h("small", {}, counted(entry.photos, "photo"))), h("div", { class: "row" }, controls)),
    note && h("p", { class: "soft" }, note),
    gallery(entry.examples, concept.name, context));
  const inReview = (variant, k) => !model.problem && h("a", {
    class: "button quiet", href: `${link("review", name)}?${new URLSearchParams({ concept: concept.name, ...(k && { variant }) })}`,
  }, "Review its boxes");
  return [
    h("div", {}, h("h2", {}, swatch(concept.colour), `${concept.name}: ${counted(concept.variants.length, "variant")}`),
      h("p", { class: "soft" }, `${concept.basis} Each photo shows the one box that was learned from.`)),
    concept.senses.map((sense, k) => card(
      `Sense ${k + 1}: ${sense.words.join(", ")}`, sense,
      sense.learned ? h("span", { class: "badge done" }, "learned") : action("Learn this sense", `Learn sense ${k + 1}`, { sense: k + 1 }))),
    concept.variants.map((variant, k) => card(
      variant.name, variant,
      [inReview(variant.name, k), k > 0 && action("Remove, with its photos", `Remove ${variant.name}`, { exclude: [variant.name] })],
      variant.phrases.length > 1 && variant.phrases.join(" · "))),
  ];
}

function gallery(all, concept, { name, model, action }) {
  const examples = model.problem ? all.filter(({ file }) => model.previews.includes(file)) : all;
  function figure({ id, file, box = [] }) {
    const query = new URLSearchParams([["file", file], ["concept", concept], ...box.map((value) => ["box", value])]);
    const image = h("img", {
      src: `/api/${modelPath(name)}/${model.problem ? "preview" : "photo"}?${query}`, alt: file, title: file, loading: "lazy",
      onerror: () => image.replaceWith(h("span", { class: "unreadable" }, `${file} cannot be read`)),
    });
    return h("figure", {},
      h(model.problem ? "div" : "a", { class: "frame", href: !model.problem && link("edit", name, id) }, image),
      action(icon("close"), `Remove the photo ${file}`, { exclude_photos: [file] }, "corner"),
      model.credits[file] && h("figcaption", {}, creditOf(model.credits[file])));
  }
  const grid = h("div", { class: "photos" });
  const more = button("Show more", () => extend(4 * PAGE), { class: "quiet" });
  function extend(count) {
    grid.append(...examples.slice(grid.children.length, grid.children.length + count).map(figure));
    more.hidden = grid.children.length === examples.length;
  }
  extend(PAGE);
  return h("div", {}, grid, more);
}

function addCard({ model, revise }, folders) {
  const examples = examplePicker(() => model.concepts.map(({ name }) => name));
  async function submit({ folder, phrase }) {
    const changes = { examples: await examples.read(), add: folder ? [folder] : [], exclude: phrase.trim() ? [phrase.trim()] : [] };
    if (!Object.values(changes).flat().length) throw new Error("Add an example, a folder or a phrase first.");
    await revise(changes);
  }
  return h("section", { class: "card" }, form(submit, examples.element, h("div", { class: "row bottom" },
    folders.length && field("Add a folder", select("folder", [["", "None"], ...folders.map((path) => [path, folderName(path)])])),
    field("Leave out a phrase", h("input", { name: "phrase", maxlength: 100 })),
    h("button", { class: "primary" }, "Relearn"))));
}

function excludedCard({ model, action }) {
  return model.excluded.length && h("section", { class: "card stack" }, h("h3", {}, "Removed"),
    model.excluded.map((name) => h("div", { class: "row apart" }, name, action("Restore", `Restore ${name}`, { restore: [name] }))));
}

export async function detectPage({ parts: [name] }) {
  const { concepts } = await api(modelPath(name));
  const colours = new Map(concepts.map((concept) => [concept.name, concept.colour]));
  const result = h("div", { class: "detected", "aria-live": "polite" });
  let latest, shown;

  async function detect([{ file }]) {
    latest = file;
    showError("");
    fill(result, h("p", { class: "soft" }, h("i", { class: "spinner" }), "Detecting…"));
    const [found, pixels] = await Promise.all([api(`${modelPath(name)}/detect`, file), request("image", file).then((answer) => answer.blob())])
      .finally(() => latest === file && fill(result));
    if (latest !== file) return;
    URL.revokeObjectURL(shown);
    shown = URL.createObjectURL(pixels);
    const boxes = found.detections.map(({ box, concept, parts }) => [
      { box, colour: colours.get(concept) }, ...parts.map((part) => ({ box: part.box, colour: colours.get(concept), style: "part" }))]);
    const drawn = overlay(found, boxes.flat());
    const only = (k) => fill(drawn, [...overlay(found, boxes[k] ?? boxes.flat()).children]);
    fill(result,
      h("div", { class: "whole" }, h("img", { src: shown, alt: file.name }), drawn),
      h("div", { class: "card stack" },
        h("h2", {}, found.detections.length ? `Found ${counted(found.detections.length, "object")}` : "Nothing found"),
        h("ul", { class: "list" }, found.detections.map((one, k) =>
          h("li", { tabindex: 0, onpointerenter: () => only(k), onfocus: () => only(k), onpointerleave: () => only(), onblur: () => only() },
            described(one, colours)))),
        found.detections.some(({ parts }) => parts.length) && h("p", { class: "soft" }, "Dashed boxes are parts.")));
  }
  return h("div", {}, modelHeader(name, "detect"), h("div", { class: "page" },
    dropZone("Drop in a photo, or choose one", detect, [["Choose a photo", {}]]), result));
}

function described({ concept, variant, score, labels, parts, period }, colours) {
  const more = [...labels.slice(1), ...parts].map(({ name }) => name).concat(period ?? []);
  return [h("div", {}, swatch(colours.get(concept)), h("b", {}, variant), ` ${score.toFixed(2)}`), more.length && h("small", {}, more.join(", "))];
}
