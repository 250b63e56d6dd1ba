"use strict";
// The editor's text and those that it replaced, kept in the browser.

class Draft {
  static KEY = "cohpipe-draft-1"; // a new format takes a new number, and reads the older ones
  static MOST_TEXTS = 20;
  static REGRET_SECONDS = 15; // after clearing; any longer, and the next person could undo it

  texts = [""]; // oldest first
  at = 0;
  kept = true; // whether the browser agreed to keep it
  #cleared = null;

  // Each tab has its own draft, and a new tab starts from the one that was last written.
  constructor() {
    try {
      const stored = JSON.parse(sessionStorage[Draft.KEY] ?? localStorage[Draft.KEY]);
      if (typeof stored.texts[stored.at] === "string") [this.texts, this.at] = [stored.texts, stored.at];
    } catch {} // there is none, or storage is switched off
  }

  get text() {
    return this.texts[this.at];
  }

  get canUndo() {
    return this.at > 0 || this.#cleared !== null;
  }

  get canRedo() {
    return this.at < this.texts.length - 1;
  }

  write(text) {
    this.texts[this.at] = text;
    this.#save();
  }

  // Nothing is dropped, not even what Redo would have brought back.
  replace(text) {
    const others = this.texts.filter((each) => each !== this.text);
    const earlier = [...others, this.text].filter((each) => each.trim() && each !== text);
    this.texts = [...earlier, text].slice(-Draft.MOST_TEXTS);
    this.at = this.texts.length - 1;
    this.#save();
  }

  undo() {
    if (this.at > 0) this.at -= 1;
    else if (this.#cleared) {
      const since = this.texts.filter((each) => each.trim());
      [this.texts, this.at] = [[...this.#cleared.texts, ...since], this.#cleared.at];
      this.#cleared = null;
    }
    this.#save();
  }

  redo() {
    this.at += this.canRedo;
    this.#save();
  }

  // Storage is emptied at once. `forgotten` is called when Undo can no longer bring it back.
  clear(forgotten) {
    if (this.texts.some(Boolean)) {
      const own = (this.#cleared = { texts: this.texts, at: this.at });
      setTimeout(() => {
        if (this.#cleared !== own) return;
        this.#cleared = null;
        forgotten();
      }, 1000 * Draft.REGRET_SECONDS);
    }
    [this.texts, this.at] = [[""], 0];
    this.#save();
  }

  #save() {
    try {
      for (const storage of [sessionStorage, localStorage]) {
        if (this.texts.some(Boolean)) storage[Draft.KEY] = JSON.stringify({ texts: this.texts, at: this.at });
        else storage.removeItem(Draft.KEY);
      }
      this.kept = true;
    } catch {
      this.kept = false;
    }
  }
}

// Where the words at [start, end) of an earlier text stand in the text as it is now, or -1.
// A repeat has copies. While their number holds, so does their order; else their neighbours tell.
function findAgain(earlier, start, end, now) {
  const words = earlier.slice(start, end);
  const copies = (text) => {
    const found = [];
    for (let at = -1; (at = text.indexOf(words, at + 1)) >= 0; ) found.push(at);
    return found;
  };
  const [before, after] = [copies(earlier), copies(now)];
  if (before.length === after.length) return after[before.indexOf(start)];
  const alike = (was, is) => {
    let [left, right] = [1, words.length];
    while (left < 200 && left <= was && earlier[was - left] === now[is - left]) left += 1;
    while (right < words.length + 200 && was + right < earlier.length && earlier[was + right] === now[is + right]) right += 1;
    return left + right;
  };
  const own = after.filter((is) => before.every((was) => was === start || alike(was, is) < alike(start, is)));
  return own.sort((a, b) => alike(start, b) - alike(start, a) || b - a)[0] ?? -1;
}
