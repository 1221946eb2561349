// Starting a model: a name, photos, and perhaps examples.
import { api, go, startJob } from "../api.js";
import { field, form, h, link, select } from "../dom.js";
import { icon } from "../icons.js";
import { examplePicker } from "./examples.js";
import { sourcePicker } from "./source-picker.js";

const LICENCES = [["", "Any"], ["commercial", "Commercial use"], ["pd,cc0", "Public domain"]];

const listed = (text) => text.split(",").map((part) => part.trim()).filter(Boolean);

export async function boxFirst(order) {
  await go(link("edit", (await api("drafts", order)).model, "next"));
}

// With a job's number, it starts from that job's order. Back finds the order in the history.
export async function startPage({ parts: [job] }) {
  const earlier = history.state?.order ?? (job ? (await api(`jobs/${job}`)).order : undefined);
  const names = h("input", {
    name: "concepts", class: "large", required: true, placeholder: "horse", autofocus: true, autocomplete: "off",
    value: earlier?.concepts.join(", "), oninput: () => examples.offerConcepts(),
  });
  const licences = field("Licences", select("licenses", LICENCES, earlier?.licenses?.join(",")));
  const everyPhoto = h("label", { class: "tick" }, h("input", { type: "checkbox", name: "all", checked: earlier?.all_photos }), "Every photo shows it");
  const byHand = h("button", { name: "how", value: "boxes" }, icon("box"), "Box a few first");
  const examples = examplePicker(() => listed(names.value), earlier?.examples, () => source.keepPrivate());
  let source, suggested = "";

  function adapt(classes) {
    if (names.value === suggested) names.value = suggested = classes.join(", ");
    if (!source) return;
    licences.hidden = !source.isService();
    everyPhoto.hidden = !source.isFolder();
    byHand.hidden = !source.isFolder() || classes.length > 0;
  }

  async function submit({ how }) {
    await source.settled();
    const given = await examples.read(), values = Object.fromEntries(new FormData(element));
    if (!values.source && !given.length) throw new Error("Add photos, or choose where they come from.");
    const order = {
      kind: "learn",
      concepts: listed(values.concepts),
      source: values.source || undefined,
      boxes: values.boxes || undefined,
      all_photos: source.isFolder() && "all" in values,
      licenses: source.isService() ? listed(values.licenses) : [],
      exclude: listed(values.exclude),
      examples: given,
    };
    history.replaceState({ order }, "");
    await (how && !order.boxes ? boxFirst(order) : startJob(order));
  }

  source = await sourcePicker(earlier, adapt);
  adapt([]);
  const step = (place, title, ...children) => h("section", { class: "card stack" }, h("h2", {}, h("span", { class: "step" }, place), title), children);
  const element = form(submit,
    step("1", "Name it", field("Concept", names), h("p", { class: "soft" }, "Put commas between several, as in car, bicycle, person.")),
    step("2", "Choose photos", source.element, licences),
    h("details", { class: "card", open: Boolean(earlier?.examples?.length) }, h("summary", {}, "Teach it something of your own"), examples.element),
    h("details", { class: "card", open: Boolean(earlier?.exclude?.length || earlier?.all_photos) }, h("summary", {}, "More options"), h("div", { class: "stack" },
      field("Leave out", h("input", { name: "exclude", placeholder: "sea horse, toy", value: earlier?.exclude?.join(", ") })), everyPhoto)),
    h("div", { class: "row launch" }, h("button", { class: "primary large" }, "Learn"), byHand));
  return h("div", { class: "page narrow" },
    h("div", {}, h("h1", {}, "What should it learn to see?"),
      h("p", { class: "soft" }, "Sightlore boxes it in your photos. You fix a few, and the rest improve.")),
    element);
}
