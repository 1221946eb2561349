// Calling the server.
import { clearError, showError } from "./messages.js";

const MAX_UPLOAD = 50e6;
const OFFLINE = "The server does not answer. Start sightlore serve again; jobs will resume, and your edits will be sent.";

export const modelPath = (name) => `models/${encodeURIComponent(name)}`;
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// An error has `offline`, or the answer's `status`.
export async function request(path, body, { method = body ? "POST" : "GET", headers = {} } = {}) {
  if (body?.size > MAX_UPLOAD) throw new Error(`It is larger than the limit of ${MAX_UPLOAD / 1e6} MB.`);
  const json = body && !(body instanceof Blob);
  const response = await fetch(`/api/${path}`, {
    method,
    body: json ? JSON.stringify(body) : body,
    headers: json ? { "Content-Type": "application/json", ...headers } : headers,
  }).catch(() => {
    throw Object.assign(new Error(OFFLINE), { offline: true });
  });
  clearError(OFFLINE);
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Error(error), { status: response.status });
}

export const api = async (...given) => (await request(...given)).json();
export const remove = (path) => api(path, undefined, { method: "DELETE" });

// Tries again for as long as the server is away.
export async function patiently(call, onOffline) {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (!error.offline) throw error;
      onOffline?.();
      await pause(1000);
    }
  }
}

// Until `signal` ends the page. A hidden tab rests, and catches up when it is shown.
export async function poll(work, milliseconds, signal) {
  let failure;
  while (!signal?.aborted) {
    if (!document.hidden) {
      try {
        await work();
        if (failure) clearError(failure);
        failure = undefined;
      } catch (error) {
        if (error.message !== failure && !signal?.aborted) showError(error.message);
        failure = error.message;
      }
    }
    await pause(milliseconds);
  }
}

// It ends when the job's page has replaced this one, so that a form stays busy until then.
export async function startJob(order) {
  await go(`#job/${(await api("jobs", order)).id}`);
}

export function go(address) {
  const shown = new Promise((resolve) => addEventListener("pageshown", resolve, { once: true }));
  if (location.hash === address) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = address;
  return shown;
}
