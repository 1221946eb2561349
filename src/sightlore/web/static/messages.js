// The banner for errors, and the toast for what has just been done.

const TOAST_MILLISECONDS = 8000;
let timer;

function show(id, message, action) {
  const element = document.getElementById(id);
  element.replaceChildren(message);
  if (!message) return;
  const [text, act] = action ?? ["Dismiss"];
  const control = Object.assign(document.createElement("button"), { textContent: text });
  control.addEventListener("click", () => {
    element.replaceChildren();
    act?.();
  });
  element.append(control);
}

export const showError = (message) => show("alert", message);

export function clearError(message) {
  if (document.getElementById("alert").firstChild?.data === message) showError("");
}

// `action` is a button's text and what it does.
export function toast(message, action) {
  clearTimeout(timer);
  show("toast", message, action);
  timer = setTimeout(() => show("toast", ""), TOAST_MILLISECONDS);
}
