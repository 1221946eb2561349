import { api, field, form, h, select, startJob } from "./dom.js";
import { examplePicker } from "./examples.js";

const TITLES = { commons: "Wikimedia Commons", openverse: "Openverse", searxng: "SearXNG" };

export async function learnPage() {
  const { services, folders } = await api("sources");
  const examples = examplePicker();
  const source = select("source", [
    ...services.map((name) => [name, TITLES[name]]),
    ...folders.map((path) => [path, `Folder: ${path.split(/[\\/]/).at(-1)}`]),
    ["", "Only my examples"],
  ]);
  // A private name is not sent to a search service unless the user chooses that afterwards.
  examples.element.addEventListener("change", () => {
    if (services.includes(source.value)) source.value = "";
  }, { once: true });

  const list = (text) => text.split(",").map((part) => part.trim()).filter(Boolean);
  function submit(values) {
    if (!values.source && !examples.read().length) throw new Error("Add example photos, or choose a source.");
    return startJob({
      kind: "learn",
      concepts: list(values.concepts),
      source: values.source || undefined,
      licenses: services.includes(values.source) ? list(values.licenses) : [],
      exclude: list(values.exclude),
      examples: examples.read(),
    });
  }
  return h("div", { class: "narrow" },
    h("h1", {}, "What should it learn to see?"),
    h("p", { class: "soft" }, "Name a thing. Get its visual variants, a boxed dataset and a detector."),
    h("div", { class: "card" }, form(submit,
      h("div", { class: "row" },
        field("Concept", h("input", { name: "concepts", class: "large", required: true, placeholder: "horse", autofocus: true }), { class: "wide" }),
        field("Photos from", source),
        field("Licences", select("licenses", [["", "Any"], ["commercial", "Commercial use"], ["pd,cc0", "Public domain"]])),
        field("Leave out", h("input", { name: "exclude", placeholder: "sea horse, toy" }), { class: "wide" })),
      h("details", {}, h("summary", {}, "Teach it something of your own"), examples.element),
      h("div", { class: "row" }, h("button", { class: "primary" }, "Learn")))));
}
