// Routing by the address's fragment, and watching the jobs.
import { api, poll } from "./api.js";
import { fill, h } from "./dom.js";
import { editorPage } from "./editor/page.js";
import { homePage } from "./home-page.js";
import { isActive, jobPage, titleOf } from "./job-page.js";
import { showError } from "./messages.js";
import { detectPage, variantsPage } from "./model-page.js";
import { sendLeftovers } from "./review/outbox.js";
import { reviewPage } from "./review/page.js";
import { startPage } from "./start/page.js";
import { tangramPage } from "./tangram/page.js";

// A page is given its address's parts and query, and a signal that ends with it.
const PAGES = new Map(Object.entries({
  models: homePage, new: startPage, job: jobPage, review: reviewPage, edit: editorPage,
  model: variantsPage, detect: detectPage, tangram: tangramPage,
}));
const main = document.querySelector("main");
let current;

async function route() {
  current?.abort();
  const { signal } = (current = new AbortController());
  const [path, query] = location.hash.slice(1).split("?");
  let [kind, ...parts] = path.split("/");
  showError("");
  document.querySelector("dialog")?.close();
  const slow = setTimeout(() => signal.aborted || document.body.classList.add("loading"), 300);
  let page;
  try {
    if (!PAGES.has(kind)) {
      kind = (await api("summaries")).models.length ? "models" : "new";
      if (!signal.aborted) history.replaceState(null, "", `#${kind}`); // so that Back finds this page again
    }
    page = await PAGES.get(kind)({ parts: parts.map(decodeURIComponent), query: new URLSearchParams(query), signal });
  } catch (error) {
    page = h("div", { class: "page empty" }, h("h1", {}, "This page cannot be shown"), h("p", {}, error.message),
      h("a", { class: "button", href: "#models" }, "Go to the models"));
  }
  clearTimeout(slow);
  if (signal.aborted) return;
  document.body.classList.remove("loading");
  main.replaceChildren(page);
  document.title = [page.querySelector("h1")?.textContent, "Sightlore"].filter(Boolean).join(" · ");
  const section = ["new", "tangram"].includes(kind) ? kind : "models";
  for (const item of document.querySelectorAll(".top nav a")) item.ariaCurrent = item.hash === `#${section}` ? "page" : null;
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  page.onShown?.();
  dispatchEvent(new Event("pageshown"));
}

async function showRunning() {
  const [job] = (await api("jobs")).jobs.filter(isActive), element = document.querySelector("#running");
  element.hidden = !job;
  if (!job) return;
  element.href = `#job/${job.id}`;
  fill(element, h("i", { class: "spinner" }), h("span", {}, titleOf(job)), job.progress?.overall && `${Math.round(100 * job.progress.overall)}%`);
}

addEventListener("hashchange", route);
// A file that misses its drop zone would otherwise replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
sendLeftovers();
route();
poll(showRunning, 1500);
