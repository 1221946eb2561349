// Building elements. Strings only ever become text nodes.
import { showError } from "./messages.js";

function build(element, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), reported(value));
    else if (name === "style") for (const entry of Object.entries(value)) element.style.setProperty(...entry);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

export const h = (tag, properties = {}, ...children) => build(document.createElement(tag), properties, children);
export const svg = (tag, properties = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

const present = (children) => children.flat(Infinity).filter(Boolean);
export const fill = (element, ...children) => element.replaceChildren(...present(children));

// Rebuilds only when `state` has changed, so that buttons keep their focus and their clicks.
export function fillIfChanged(element, state, make) {
  const key = JSON.stringify(state);
  if (element.shown !== key) fill(element, make());
  element.shown = key;
}

export const reported = (handler) => async (...given) => {
  try {
    await handler(...given);
  } catch (error) {
    showError(error.message);
  }
};

// Runs one call at a time. Calls that come meanwhile become one more, afterwards.
export function coalesced(work) {
  let running, again;
  return async function call() {
    if (running) return void (again = true);
    running = true;
    try {
      do {
        again = false;
        await work();
      } while (again);
    } finally {
      running = false;
    }
  };
}

// Its buttons are off until `submit` has ended, so a double click sends one request.
export function form(submit, ...children) {
  let busy = false;
  const element = h("form", {
    async onsubmit(event) {
      event.preventDefault();
      if (busy) return;
      busy = true;
      element.setAttribute("aria-busy", true);
      showError("");
      try {
        await submit(Object.fromEntries(new FormData(element, event.submitter)));
      } finally {
        busy = false;
        element.removeAttribute("aria-busy");
      }
    },
  }, children);
  return element;
}

export function button(text, onclick, properties = {}) {
  let busy = false;
  return h("button", {
    type: "button", ...properties,
    async onclick(event) {
      if (busy) return;
      busy = true;
      await Promise.resolve().then(() => onclick(event)).finally(() => (busy = false));
    },
  }, text);
}

export function dialog(title, submit, submitText, ...children) {
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() });
  const problem = h("p", { class: "problem", role: "alert" });
  async function attempt(values) {
    try {
      await submit(values);
      element.close();
    } catch (error) {
      problem.textContent = error.message;
    }
  }
  element.append(form(attempt, h("h2", {}, title), children, problem, h("div", { class: "row end" },
    button(submit ? "Cancel" : "Close", () => element.close()),
    submit && h("button", { class: submitText === "Delete" ? "danger" : "primary" }, submitText))));
  document.body.append(element);
  element.showModal();
  return element;
}

export const field = (label, control, properties) => h("label", properties, h("span", {}, label), control);

export const select = (name, choices, chosen, properties) =>
  h("select", { name, "aria-label": properties?.label, ...properties, label: null },
    choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));

export const swatch = (colour) => h("i", { class: "swatch", style: { background: colour } });
export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : noun.endsWith("x") ? "es" : "s"}`;
export const isTyping = ({ target }) => target.matches?.("input:not([type=checkbox]), select, textarea") || document.querySelector("dialog[open]");
export const link = (...parts) => `#${parts.map(encodeURIComponent).join("/")}`;

export function creditOf(credit) {
  const outside = (href, text) => (/^https?:\/\//.test(href) ? h("a", { href, rel: "noreferrer" }, text) : text);
  return credit && [outside(credit.link, credit.author.slice(0, 60) || "Source"), " · ",
    outside(credit.licence_url, credit.licence || "licence unknown")];
}
