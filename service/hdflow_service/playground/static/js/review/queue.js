// A walk through a preset's review queue. What was saved or skipped stays behind, to be gone back to.

import * as api from "../api.js";

export class Queue {
  #view;
  #ids = new Set();
  #cursor = "";

  views = [];
  at = 0;

  /** `view` makes an item's view. */
  constructor(name, view) {
    [this.name, this.#view] = [name, view];
  }

  /** Moves to this place, or as near as there is. One past the last item is the end. */
  async goTo(place) {
    while (place >= this.views.length && this.#cursor !== null) {
      const { items, next } = await api.readReview(this.name, this.#cursor);
      for (const item of items.filter(({ id }) => !this.#ids.has(id))) {
        this.#ids.add(item.id);
        this.views.push(this.#view(item));
      }
      this.#cursor = next;
    }
    this.at = Math.max(0, Math.min(place, this.views.length));
  }
}
