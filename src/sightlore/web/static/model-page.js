import { api, boxOver, counted, field, form, h, select, startJob } from "./dom.js";
import { examplePicker } from "./examples.js";

const PAGE = 7;

export async function modelPage(name) {
  const path = `models/${encodeURIComponent(name)}`;
  const [model, { folders }] = await Promise.all([api(path), api("sources")]);
  const revise = (changes) => startJob({ kind: "revise", model: name, ...changes });
  const context = { path, model, revise };
  return h("div", {},
    h("div", { class: "row apart" }, h("h1", {}, name), h("a", { class: "button", href: `/api/${path}/atlas` }, "Open the atlas")),
    h("p", { class: "soft" }, `${model.notice} All boxes are model-labelled.`),
    h("div", { class: "columns" }, detectCard(path), exportCard(name)),
    model.concepts.map((concept) => conceptSection(concept, context)),
    h("h2", {}, "Corrections"),
    addCard(context, folders),
    excludedCard(context));
}

function detectCard(path) {
  const result = h("div", { "aria-live": "polite" });
  async function detect(file) {
    if (!file) return;
    result.replaceChildren("Detecting…");
    const found = await api(`${path}/detect`, file).finally(() => result.replaceChildren());
    const label = ({ variant, score }) => `${variant} ${score.toFixed(2)}`;
    const more = ({ labels, parts, period }) => [...labels.slice(1), ...parts].map(({ name }) => name).concat(period ?? []);
    const described = (one) => label(one) + (more(one).length ? ` (${more(one).join(", ")})` : "");
    result.append(
      h("div", { class: "canvas" },
        h("img", { src: URL.createObjectURL(file), alt: file.name }),
        found.detections.map((one) => [boxOver(one.box, found, label(one)), one.parts.map((part) => boxOver(part.box, found))])),
      h("p", {}, found.detections.length ? `Found: ${found.detections.map(described).join(", ")}` : "Nothing found."));
  }
  const input = h("input", { type: "file", accept: "image/*", onchange: () => detect(input.files[0]) });
  return h("section", {
    class: "card",
    ondragover: (event) => event.preventDefault(),
    ondrop(event) {
      event.preventDefault();
      return detect(event.dataTransfer.files[0]);
    },
  }, h("h2", {}, "Detect"), field("Drop in a photo, or choose one", input), result);
}

function exportCard(model) {
  const formats = [["coco", "COCO"], ["voc", "VOC"], ["yolo", "YOLO"], ["onnx", "ONNX detector"]];
  return h("section", { class: "card" }, h("h2", {}, "Take it with you"),
    form((values) => startJob({ kind: "export", model, ...values }), h("div", { class: "row" },
      field("Format", select("format", formats)),
      field("Variants as", select("variants", [["attributes", "Attributes"], ["classes", "Classes"]])),
      h("button", { class: "primary" }, "Export"))));
}

function conceptSection(concept, context) {
  const action = (text, label, changes) =>
    h("button", { class: "quiet", "aria-label": label, onclick: () => context.revise(changes) }, text);
  const card = (title, entry, button, note) => h("section", { class: "card" },
    h("div", { class: "row apart" }, h("h3", {}, `${title} `, h("small", {}, counted(entry.photos, "photo"))), button),
    note && h("p", { class: "soft" }, note),
    gallery(entry.examples, context, action));
  return [
    h("h2", {}, `${concept.name}: ${counted(concept.variants.length, "variant")}`),
    h("p", { class: "soft" }, concept.basis),
    concept.senses.map((sense, k) => card(
      `Sense ${k + 1}: ${sense.words.join(", ")}`, sense,
      sense.learned ? h("small", {}, "learned") : action("Learn this sense", `Learn sense ${k + 1}`, { sense: k + 1 }))),
    concept.variants.map((variant, k) => card(
      variant.name, variant,
      k > 0 && action("Remove, with its photos", `Remove ${variant.name}`, { exclude: [variant.name] }),
      variant.phrases.length > 1 && variant.phrases.join(" · "))),
  ];
}

function gallery(examples, { path, model }, action) {
  const link = (href, text) => (/^https?:\/\//.test(href) ? h("a", { href, rel: "noreferrer" }, text) : text);
  function figure({ file, box = [] }) {
    const query = new URLSearchParams([["file", file], ...box.map((value) => ["box", value])]);
    const credit = model.credits[file];
    return h("figure", {},
      h("img", { src: `/api/${path}/photo?${query}`, alt: file, title: file, loading: "lazy" }),
      action("✕", `Remove the photo ${file}`, { exclude_photos: [file] }),
      credit && h("figcaption", {}, link(credit.link, credit.author.slice(0, 60) || "Source"), " · ",
        link(credit.licence_url, credit.licence || "licence unknown")));
  }
  const grid = h("div", { class: "photos" });
  const more = h("button", { class: "quiet", onclick: () => extend(4 * PAGE) }, "Show more");
  function extend(count) {
    grid.append(...examples.slice(grid.children.length, grid.children.length + count).map(figure));
    if (grid.children.length === examples.length) more.remove();
  }
  const element = h("div", {}, grid, more);
  extend(PAGE);
  return element;
}

function addCard({ model, revise }, folders) {
  const examples = examplePicker();
  const submit = ({ concept, folder, phrase }) => revise({
    examples: examples.read().map((example) => ({ ...example, concept })),
    add: folder ? [folder] : [],
    exclude: phrase.trim() ? [phrase.trim()] : [],
  });
  return h("section", { class: "card" }, form(submit, examples.element, h("div", { class: "row" },
    field("They show", select("concept", model.concepts.map(({ name }) => [name, name]))),
    folders.length && field("Add a folder", select("folder", [["", "None"], ...folders.map((path) => [path, path])])),
    field("Leave out a phrase", h("input", { name: "phrase" })),
    h("button", { class: "primary" }, "Relearn"))));
}

function excludedCard({ model, revise }) {
  return model.excluded.length && h("section", { class: "card" }, h("h3", {}, "Removed"),
    model.excluded.map((name) => h("div", { class: "row apart" }, name,
      h("button", { class: "quiet", "aria-label": `Restore ${name}`, onclick: () => revise({ restore: [name] }) }, "Restore"))));
}
