// What the editor shows, and what each of its commands does to that.
import { api } from "../api.js";
import { reported } from "../dom.js";
import { showError, toast } from "../messages.js";
import { historyOf } from "../review/history.js";
import { outbox } from "../review/outbox.js";
import { clipped, contains, smallestAt } from "./canvas.js";

const isSame = (a, b) => a.concept === b.concept && String(a.box) === String(b.box);
const named = ({ concept, box, difficult, source }) => ({ concept, box, difficult, source });

// `show` draws the state. `open` is told of each new photo, and `finish` that there is none left.
export function editorSession(review, sequence, { show, open, finish, isBusy }) {
  const edits = historyOf(review.name);
  const state = { photo: undefined, selected: undefined, proposals: [], proposing: false, concept: review.overview.concepts[0].name };
  let changes = 0, moving = false, asked = 0;

  function update(changed) {
    Object.assign(state, changed);
    show();
  }

  function take(photo) {
    update({ photo, selected: state.selected && photo.boxes.find((each) => isSame(each, state.selected)) });
  }

  // With `whole`, the model's boxes may change too. Otherwise they hold still while they are judged.
  async function refresh(whole) {
    const before = changes, photo = await api(`${review.path}/photos/${state.photo.id}`);
    if (before !== changes || outbox.waiting || isBusy()) return;
    if (whole || ["annotated", "pending", "dropped", "content"].some((key) => photo[key] !== state.photo[key])) take(photo);
  }

  function arrive(photo) {
    changes++;
    asked++;
    sequence.arrive(photo.id);
    Object.assign(state, { photo, selected: undefined, proposals: [], proposing: false });
    open(photo);
    show();
    if (!outbox.offline) Promise.all([refresh(true), sequence.prepare()]).catch(() => {}); // the review's poll reports it
  }

  // It shows at once, and the server's answer follows.
  async function perform(edit, expected) {
    const { id } = state.photo, change = ++changes;
    showError("");
    const sent = edits.perform([{ photo: id, ...edit }]);
    update({ photo: Object.assign(state.photo, expected), proposals: [] });
    try {
      const { photos: [photo] } = await sent;
      if (change === changes && !isBusy()) take(photo);
    } catch (error) {
      if (id === state.photo.id) await refresh(true);
      throw error;
    }
  }

  function put(old, changed, { select = false } = {}) {
    const made = changed && { difficult: false, ...changed, variant: changed.concept, score: 1, source: "person" };
    const { boxes, doubtful } = state.photo;
    state.selected = select ? made : undefined;
    return perform({ action: "put", old: old && named(old), new: made && named(made) }, {
      boxes: boxes.includes(old) ? boxes.flatMap((each) => (each === old ? made ?? [] : each)) : [...boxes, ...(made ? [made] : [])],
      doubtful: doubtful.filter((each) => !(made && isSame(each, made))),
    });
  }

  async function step(by) {
    if (moving) return;
    moving = true;
    const photo = await sequence.step(by).finally(() => (moving = false));
    if (photo) arrive(photo);
    else if (by > 0) finish();
  }

  async function travel(direction) {
    const change = ++changes, answer = await edits[direction]();
    const [photo, ...others] = answer?.photos ?? [];
    if (others.length) toast(`${direction === "undo" ? "Undone" : "Done again"} on several photos.`);
    if (photo && change === changes) (photo.id === state.photo.id ? take : arrive)(photo);
  }

  async function propose([x, y]) {
    const turn = ++asked;
    update({ selected: undefined, proposals: [], proposing: true });
    const { boxes } = await api(`${review.path}/photos/${state.photo.id}/propose`, { x, y, concept: state.concept })
      .finally(() => turn === asked && update({ proposing: false }));
    if (turn === asked) update({ proposals: boxes });
  }

  const commands = {
    step,
    propose,
    undo: () => travel("undo"),
    redo: () => travel("redo"),
    draw: (box, options) => put(undefined, { concept: state.concept, box }, options),
    change: (box) => (box && state.selected && String(box) !== String(state.selected.box) ? put(state.selected, { ...state.selected, box }, { select: true }) : show()),
    reject: () => (state.selected ? put(state.selected) : commands.select()),
    accept: () => (state.proposals.length ? put(undefined, state.proposals[0]) : state.selected && put(state.selected, state.selected, { select: true })),
    another: () => update({ proposals: [...state.proposals.slice(1), ...state.proposals.slice(0, 1)] }),
    select(selected) {
      asked++;
      update({ selected, proposals: [], proposing: false });
    },
    cycle(by) {
      const { boxes } = state.photo, place = boxes.indexOf(state.selected);
      commands.select(boxes.at(place < 0 ? Math.min(0, by) : (place + by) % boxes.length));
    },
    label(concept) {
      update({ concept, proposals: state.proposals.map((each) => ({ ...each, concept })) });
      return state.selected && state.selected.concept !== concept && put(state.selected, { ...state.selected, concept }, { select: true });
    },
    nudge(dx, dy, resizing) {
      const [x0, y0, x1, y1] = state.selected.box, { width, height } = state.photo;
      if (resizing) return commands.change(clipped([x0, y0, x1 + dx, y1 + dy], state.photo));
      const [across, down] = [Math.min(width - x1, Math.max(-x0, dx)), Math.min(height - y1, Math.max(-y0, dy))];
      return commands.change(clipped([x0 + across, y0 + down, x1 + across, y1 + down], state.photo));
    },
    // A second tap takes a proposal. On the selected box, it looks for an unboxed object within.
    tap(point, within) {
      const { photo, proposals: [proposal], selected } = state, hit = smallestAt(photo.boxes, point);
      if (proposal && contains(proposal, point)) return commands.accept();
      if (hit && hit !== selected && !within) return commands.select(hit);
      const inside = contains({ box: [0, 0, photo.width, photo.height] }, point);
      return inside && photo.readable && (hit || !selected) ? propose(point) : commands.select();
    },
    complete() {
      const { boxes, checked, pending, readable } = state.photo;
      if (moving) return;
      if (checked || !readable) return step(1);
      if (pending && !boxes.length) return toast("Its boxes are still being found.");
      const edit = { action: "complete", boxes: boxes.filter(({ source }) => source === "model").map(named) };
      return Promise.all([perform(edit, { checked: true }), step(1)]);
    },
    reopen: () => perform({ action: "reopen" }, { checked: false }),
    remove: () => perform({ action: state.photo.dropped === "excluded" ? "restore" : "remove" }),
  };
  review.watch((changed) => changed && Promise.all([refresh(false), sequence.prepare()]).catch(() => {}));
  return { state, edits, arrive, commands: Object.fromEntries(Object.entries(commands).map(([name, run]) => [name, reported(run)])) };
}
