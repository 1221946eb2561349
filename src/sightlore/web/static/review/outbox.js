// Sending edits in order. Each waits in the browser's storage until the server has it.
import { api, modelPath, patiently } from "../api.js";
import { showError } from "../messages.js";

const PREFIX = "sightlore-edit:";
let tail = Promise.resolve(), sequence = 0;

// It fires "change" whenever `waiting` or `offline` does.
export const outbox = Object.assign(new EventTarget(), { waiting: 0, offline: false });

function note(change) {
  Object.assign(outbox, change).dispatchEvent(new Event("change"));
}

function enqueue(key, { model, edits }, isWanted = () => true) {
  note({ waiting: outbox.waiting + 1 });
  const sent = tail
    .then(() => patiently(() => isWanted() && api(`${modelPath(model)}/edits`, { edits }), () => note({ offline: true })))
    .finally(() => {
      localStorage.removeItem(key);
      note({ waiting: outbox.waiting - 1, offline: false });
    });
  tail = sent.catch(() => {});
  return sent;
}

export function send(model, edits) {
  const key = `${PREFIX}${Date.now()}-${String(++sequence).padStart(6, "0")}`;
  try {
    localStorage.setItem(key, JSON.stringify({ model, edits }));
  } catch {
    // An edit of thousands of photos may not fit. It then waits in this page only.
  }
  return enqueue(key, { model, edits });
}

export const drained = () => tail;

// From a page that was closed or reloaded before the server answered. Its tab may yet send them itself.
export function sendLeftovers() {
  for (const key of Object.keys(localStorage).filter((each) => each.startsWith(PREFIX)).sort()) {
    enqueue(key, JSON.parse(localStorage.getItem(key)), () => key in localStorage)
      .catch((error) => showError(`An earlier edit was not saved. ${error.message}`));
  }
}
