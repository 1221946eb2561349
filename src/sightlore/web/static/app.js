// Routing by the address's fragment, and keeping the side lists fresh.
import { api, h, showError } from "./dom.js";
import { VERBS, isActive, jobPage, modelLink } from "./job-page.js";
import { learnPage } from "./learn-page.js";
import { modelPage } from "./model-page.js";
import { tangramPage } from "./tangram-page.js";

const main = document.querySelector("main");
let listed, offline;

async function route() {
  const address = location.hash;
  const [kind, argument = ""] = address.slice(1).split("/");
  const build = new Map([["job", jobPage], ["model", modelPage], ["tangram", tangramPage]]).get(kind) ?? learnPage;
  showError("");
  const page = await build(decodeURIComponent(argument)).catch((error) => h("p", {}, error.message));
  if (address !== location.hash) return;
  main.replaceChildren(page);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
}

function list(models, jobs) {
  const recent = jobs.filter((job, k) => isActive(job) || k >= jobs.length - 4).reverse();
  const key = JSON.stringify([location.hash, models, recent.map((job) => [job.id, job.state])]);
  if (key === listed) return;
  listed = key;
  const item = (href, ...text) => h("li", {}, h("a", { href, "aria-current": href === location.hash && "page" }, text));
  document.querySelector("#models").replaceChildren(...models.map((name) => item(modelLink(name), name)));
  document.querySelector("#jobs").replaceChildren(...recent.map((job) =>
    item(`#job/${job.id}`, `${VERBS[job.order.kind]} ${job.model} `, h("small", {}, job.state))));
}

async function poll() {
  try {
    const [{ models }, { jobs }] = await Promise.all([api("models"), api("jobs")]);
    if (offline) showError("");
    offline = false;
    list(models, jobs);
    main.firstChild?.onJobs?.(jobs);
  } catch (error) {
    offline = true;
    showError(error.message);
  }
  setTimeout(poll, 800);
}

addEventListener("hashchange", route);
route();
poll();
