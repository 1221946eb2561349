// Building elements, and calling the API. Strings only ever become text nodes.

export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), reported(value));
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

export const present = (children) => children.flat(Infinity).filter(Boolean);

export function showError(message) {
  document.querySelector("#alert").textContent = message;
}

function reported(handler) {
  return async (event) => {
    try {
      await handler(event);
    } catch (error) {
      showError(error.message);
    }
  };
}

export async function api(path, body) {
  const json = body && !(body instanceof Blob);
  const options = body && {
    method: "POST",
    body: json ? JSON.stringify(body) : body,
    headers: json ? { "Content-Type": "application/json" } : {},
  };
  const response = await fetch(`/api/${path}`, options).catch(() => {
    throw new Error("The server does not answer. Start sightlore serve again; jobs will resume.");
  });
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export async function startJob(order) {
  location.hash = `job/${(await api("jobs", order)).id}`;
}

export const field = (label, control, properties) => h("label", properties, label, control);

export const select = (name, choices) =>
  h("select", { name }, choices.map(([value, text]) => h("option", { value }, text)));

export const form = (submit, ...children) =>
  h("form", {
    onsubmit(event) {
      event.preventDefault();
      return submit(Object.fromEntries(new FormData(event.target)));
    },
  }, children);

export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

export function boxOver([x0, y0, x1, y1], { width, height }, label) {
  const box = h("div", { class: "box" }, label && h("span", {}, label));
  const percent = (value, side) => `${(100 * value) / side}%`;
  Object.assign(box.style, {
    left: percent(x0, width), width: percent(x1 - x0, width),
    top: percent(y0, height), height: percent(y1 - y0, height),
  });
  return box;
}
