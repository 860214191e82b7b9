// The edits that the server has not taken yet. Each is in localStorage from its first keystroke
// until it is saved, so a reload or a lost connection loses none. One that the server turns down is
// held there until the researcher decides.

const newId = () => [...crypto.getRandomValues(new Uint32Array(3))].map((n) => n.toString(36)).join("");
const sameField = (a, b) =>
  a.do === b.do && ["set", "rename"].includes(a.do) && JSON.stringify(a.path) === JSON.stringify(b.path);

export class Outbox {
  #prefix;
  #page = newId();
  #count = 0;
  #edits = [];
  // Whether all of them would outlast this page.
  #stored = true;

  constructor(prefix) {
    this.#prefix = prefix;
    try {
      const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix));
      // Another page may have sent them already, so they stay exactly as they are.
      this.#edits = keys.map((key) => ({ ...JSON.parse(localStorage[key]), tried: true }));
      this.#edits.sort((a, b) => a.at - b.at);
    } catch {
      this.#stored = false;
    }
  }

  get waiting() {
    return this.#edits.filter((edit) => !edit.held);
  }

  get held() {
    return this.#edits.filter((edit) => edit.held);
  }

  get wouldBeLost() {
    return this.#edits.some((edit) => edit.file || !this.#stored);
  }

  add(edit) {
    const last = this.waiting.at(-1);
    // It takes the place of one that the server has not acted on, and so starts from what that saw.
    for (const earlier of [...(last && !last.tried ? [last] : []), ...this.held]) {
      if (!sameField(earlier, edit)) continue;
      edit = { ...edit, seen: earlier.seen };
      this.drop(earlier);
    }
    const at = Math.max(Date.now(), ...this.#edits.map((each) => each.at + 1));
    this.#edits.push(this.#store({ ...edit, id: `${this.#page}-${++this.#count}`, at }));
  }

  hold(edit, held) {
    const later = this.waiting.find((each) => each !== edit && sameField(each, edit));
    if (!later) return this.#store(Object.assign(edit, { held }));
    this.#store(Object.assign(later, { seen: edit.seen }));
    this.drop(edit);
  }

  drop(edit) {
    this.#edits = this.#edits.filter((each) => each !== edit);
    try {
      localStorage.removeItem(this.#prefix + edit.id);
    } catch {
      this.#stored = false;
    }
  }

  #store(edit) {
    try {
      if (!edit.file) localStorage.setItem(this.#prefix + edit.id, JSON.stringify(edit));
    } catch {
      this.#stored = false;
    }
    return edit;
  }
}
