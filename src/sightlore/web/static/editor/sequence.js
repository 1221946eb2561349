// The photos before and after the one in the editor, fetched ahead so that the next opens at once.
import { api } from "../api.js";

const KEPT_IMAGES = 8;

export function imageLoader(review) {
  const images = new Map();
  return function load(photo, size = "large") {
    const source = review.imageOf(photo, size);
    let loading = images.get(source);
    if (!loading) {
      const image = Object.assign(new Image(), { src: source });
      loading = new Promise((resolve) => Object.assign(image, { onload: () => resolve(image), onerror: () => resolve(void images.delete(source)) }));
    }
    images.delete(source); // so that it counts as the newest
    images.set(source, loading);
    if (images.size > KEPT_IMAGES) images.delete(images.keys().next().value);
    return loading;
  };
}

// In the order of `review`: those most worth checking first.
export function checkingSequence(review, load) {
  const visited = [];
  let place = -1, ahead = [], asked = 0;
  async function prepare() {
    const turn = ++asked, { photos } = await api(`${review.path}/next`, { skip: visited });
    if (turn !== asked) return;
    ahead = photos.filter(({ id }) => !visited.includes(id));
    ahead.slice(0, 2).forEach((photo) => load(photo));
  }
  return {
    prepare,
    position: () => "",
    arrive(id) {
      place = visited.includes(id) ? visited.indexOf(id) : visited.push(id) - 1;
      ahead = ahead.filter((photo) => photo.id !== id);
    },
    async step(by) {
      if (place + by < visited.length) return visited[place + by] && api(`${review.path}/photos/${visited[place + by]}`);
      if (!ahead.length) await prepare();
      return ahead[0];
    },
  };
}

// In the order of the grid, as it was when the editor opened.
export async function gridSequence(review, load, query) {
  const { ids } = await api(`${review.path}/photos?${query}&ids`);
  let place = -1, near = new Map();
  const fetchPhoto = (id) => api(`${review.path}/photos/${id}`);
  return {
    async prepare() {
      const photos = await Promise.all([ids[place + 1], ids[place - 1]].filter(Boolean).map(fetchPhoto));
      near = new Map(photos.map((photo) => [photo.id, photo]));
      photos.forEach((photo) => load(photo));
    },
    position: () => (place < 0 ? "" : `${(place + 1).toLocaleString("en")} of ${ids.length.toLocaleString("en")}`),
    arrive(id) {
      place = ids.indexOf(id);
      near.delete(id);
    },
    step: async (by) => ids[place + by] && (near.get(ids[place + by]) ?? fetchPhoto(ids[place + by])),
  };
}
