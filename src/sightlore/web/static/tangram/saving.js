// Saving a recording: at once, in order, again if the server is away, and never over another tab's work.
import { api, patiently, request } from "../api.js";
import { coalesced } from "../dom.js";

const pathOf = (id) => `tangram/recordings/${encodeURIComponent(id)}`;
const keyOf = (id) => `sightlore-recording:${id}`;

// What an earlier visit could not send takes the place of the server's copy.
export async function openRecording(first) {
  let id = first;
  const [response, verdict] = await Promise.all([request(pathOf(id)), api(`${pathOf(id)}/faults`)]);
  const unsent = JSON.parse(localStorage.getItem(keyOf(id)));
  const recording = unsent?.recording ?? (await response.json());
  let tag = unsent?.tag ?? response.headers.get("ETag"), changes = 0, on;
  const keep = () => localStorage.setItem(keyOf(id), JSON.stringify({ tag, recording }));

  async function post() {
    try {
      return await request(pathOf(id), recording, { headers: { "If-Match": tag } });
    } catch (error) {
      if (![404, 412].includes(error.status)) throw error;
      const copy = await api("tangram/recordings", recording);
      localStorage.removeItem(keyOf(id));
      id = copy.id;
      on.copied(id);
      return request(pathOf(id), recording);
    }
  }

  const send = coalesced(async () => {
    const change = changes, answer = await patiently(post, on.offline);
    tag = answer.headers.get("ETag");
    if (change !== changes) return keep();
    localStorage.removeItem(keyOf(id));
    const judged = await answer.json();
    if (change === changes) on.saved(judged);
  });

  return {
    recording, verdict, isUnsent: Boolean(unsent),
    // `listeners` are saved(verdict), offline() and copied(id).
    watch: (listeners) => (on = listeners),
    hint: () => api(`${pathOf(id)}/hint`),
    save() {
      changes++;
      keep();
      return send();
    },
  };
}
