// The models, as cards, and the latest jobs.
import { api, modelPath, poll } from "./api.js";
import { counted, fillIfChanged, h, link, number, swatch } from "./dom.js";
import { icon } from "./icons.js";
import { titleOf } from "./job-page.js";
import { modelMenu } from "./model-header.js";

const CONCEPTS_SHOWN = 4, JOBS_SHOWN = 8;

export async function homePage({ signal }) {
  const [cards, history] = [h("div", { class: "models" }), h("section", { "aria-label": "Jobs" })];
  async function refresh() {
    const [{ models }, { jobs }] = await Promise.all([api("summaries"), api("jobs")]);
    fillIfChanged(cards, models, () => models.length ? models.map(card)
      : h("p", { class: "soft" }, "There are no models yet. Name a thing, and Sightlore finds it in your photos."));
    const latest = jobs.slice(-JOBS_SHOWN).reverse();
    fillIfChanged(history, latest.map((job) => [job.id, job.state, job.model]), () => latest.length && [
      h("h2", {}, "Latest jobs"),
      h("ul", { class: "card list" }, latest.map((job) => h("li", {},
        h("a", { href: `#job/${job.id}` }, h("span", {}, titleOf(job)), " ", h("span", { class: `badge ${job.state}` }, job.state))))),
    ]);
  }
  await refresh();
  poll(refresh, 2000, signal);
  return h("div", { class: "page" },
    h("div", { class: "row apart" }, h("h1", {}, "Models"), h("a", { class: "button primary", href: "#new" }, icon("plus"), "New model")),
    cards, history);
}

function card({ name, changed, concepts, photos, checked, variants, small, draft, problem }) {
  const cover = (place) => h("img", {
    src: `/api/${modelPath(name)}/cover?number=${place}&changed=${changed}`, alt: "", loading: "lazy",
    onerror: (event) => event.target.remove(),
  });
  const date = new Date(1000 * changed);
  const counts = [photos && counted(photos, "photo"), checked && `${number(checked)} checked`, small ? "a small model" : variants && counted(variants, "variant")];
  return h("article", { class: "card model" },
    h("div", { class: "cover" }, icon("box"), !(draft || problem) && [0, 1, 2].map(cover)),
    h("div", { class: "row apart" }, h("h2", {}, h("a", { href: link("review", name) }, name)), modelMenu(name, { draft, stay: true })),
    h("ul", { class: "chips" },
      concepts.slice(0, CONCEPTS_SHOWN).map((concept) => h("li", {}, swatch(concept.colour), concept.name)),
      concepts.length > CONCEPTS_SHOWN && h("li", {}, `+${concepts.length - CONCEPTS_SHOWN}`)),
    h("p", { class: problem ? "problem" : "soft" }, problem ?? (draft ? "Not learned yet. Box a few photos." : counts.filter(Boolean).join(" · "))),
    h("time", { class: "soft", datetime: date.toISOString() }, date.toLocaleString("en", { dateStyle: "medium", timeStyle: "short" })));
}
