// What every page of a model starts with: its name, its tabs, and what can be done to it.
import { api, go, modelPath, remove, startJob } from "./api.js";
import { button, dialog, field, h, link } from "./dom.js";
import { exportDialog } from "./export-dialog.js";
import { icon } from "./icons.js";

export function modelHeader(name, tab, { draft } = {}, ...actions) {
  const item = (kind, text) => h("a", { href: link(kind, name), "aria-current": kind === tab && "page" }, text);
  return h("div", { class: "model-header" },
    h("div", { class: "title" }, h("h1", {}, name), modelMenu(name, { draft })),
    h("nav", { class: "tabs", "aria-label": "Model" }, item("review", "Review"), !draft && [
      item("model", "Variants"), item("detect", "Detect"), h("a", { href: `/api/${modelPath(name)}/atlas` }, "Atlas")]),
    h("div", { class: "row actions" }, !draft && button([icon("download"), "Export"], () => exportDialog(name)), actions));
}

// With `stay`, renaming leads back to the list of models.
export function modelMenu(name, { draft, stay }) {
  async function rename(values) {
    const renamed = await api(`${modelPath(name)}/rename`, values);
    go(stay ? "#models" : link("review", renamed.name));
  }
  const distill = ({ minutes }) => startJob({ kind: "distill", teacher: name, minutes: Number(minutes) });
  async function deleteModel() {
    await remove(modelPath(name));
    go("#models");
  }
  const menu = h("details", {
    class: "menu",
    onfocusout: ({ relatedTarget }) => relatedTarget && !menu.contains(relatedTarget) && (menu.open = false),
    onkeydown: ({ key }) => key === "Escape" && (menu.open = false),
  },
  h("summary", { class: "button quiet square", role: "button", "aria-label": `More for ${name}` }, icon("more")),
  h("div", { onclick: () => (menu.open = false) },
    button("Rename", () => dialog(`Rename ${name}`, rename, "Rename",
      field("Name", h("input", { name: "name", value: name, required: true, maxlength: 60 })))),
    !draft && h("a", { class: "button", href: `/api/${modelPath(name)}/download` }, "Download the model"),
    !draft && button("Make a small model", () => dialog(`Make a small model of ${name}`, distill, "Start",
      h("p", {}, "It detects many times as fast, and needs no encoder. It suits photos of one kind of scene."),
      field("Minutes to train", h("input", { name: "minutes", type: "number", min: 0.1, max: 1440, step: "any", value: 5, required: true })))),
    button("Delete", () => dialog(`Delete ${name}?`, deleteModel, "Delete",
      h("p", {}, "The model and all the boxes that you drew or checked for it go for good. Its photos stay.")))));
  return menu;
}
